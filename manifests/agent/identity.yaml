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
