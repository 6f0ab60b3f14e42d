apiVersion: v1
kind: ServiceAccount
metadata:
  name: capstan-hub
  namespace: capstan-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: capstan-hub
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: capstan-hub
subjects:
  - kind: ServiceAccount
    name: capstan-hub
    namespace: capstan-system
