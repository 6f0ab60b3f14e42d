# Items with deploymentType Local are applied as this ServiceAccount, unless
# their profile names another. To let them be of further kinds, give a
# ClusterRole the label capstan.dev/aggregate-to-local: "true".
apiVersion: v1
kind: ServiceAccount
metadata:
  name: capstan-local
  namespace: capstan-system
automountServiceAccountToken: false
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: capstan-local-aggregated
aggregationRule:
  clusterRoleSelectors:
    - matchLabels:
        capstan.dev/aggregate-to-local: "true"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: capstan-local-aggregated
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: capstan-local-aggregated
subjects:
  - kind: ServiceAccount
    name: capstan-local
    namespace: capstan-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: capstan-local
rules:
  - apiGroups: [""]
    resources: [configmaps, secrets]
    verbs: [get, list, watch, create, update, patch, delete]
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [get, list, watch, create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: capstan-local
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: capstan-local
subjects:
  - kind: ServiceAccount
    name: capstan-local
    namespace: capstan-system
