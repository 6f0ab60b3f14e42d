# What templates may read of Cluster API's providers. To add to it, give a
# ClusterRole the label capstan.dev/aggregate-to-hub: "true".
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: capstan-hub-aggregated
aggregationRule:
  clusterRoleSelectors:
    - matchLabels:
        capstan.dev/aggregate-to-hub: "true"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: capstan-hub-aggregated
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: capstan-hub-aggregated
subjects:
  - kind: ServiceAccount
    name: capstan-hub
    namespace: capstan-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: capstan-hub-providers
  labels:
    capstan.dev/aggregate-to-hub: "true"
rules:
  - apiGroups: [infrastructure.cluster.x-k8s.io, controlplane.cluster.x-k8s.io]
    resources: ["*"]
    verbs: [get, list, watch]
---
# Bound directly too, since an API server with no controller manager aggregates nothing.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: capstan-hub-providers
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: capstan-hub-providers
subjects:
  - kind: ServiceAccount
    name: capstan-hub
    namespace: capstan-system
