apiVersion: v1
kind: ServiceAccount
metadata:
  name: capstan-agent
  namespace: capstan-system
---
# Add-ons bring CRDs, webhooks and roles of their own, so nothing less will do.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: capstan-agent
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: cluster-admin
subjects:
  - kind: ServiceAccount
    name: capstan-agent
    namespace: capstan-system
---
# Some managed clusters admit a critical pod only where a quota covers it.
apiVersion: v1
kind: ResourceQuota
metadata:
  name: capstan-agent
  namespace: capstan-system
spec:
  hard:
    pods: "100"
  scopeSelector:
    matchExpressions:
      - scopeName: PriorityClass
        operator: In
        values: [system-cluster-critical]
