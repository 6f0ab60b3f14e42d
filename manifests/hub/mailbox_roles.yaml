# All that an agent may do on the hub. These roles are only ever bound inside
# one namespace: the first two in the agent's mailbox, the last in capstan-content.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: capstan-mailbox-join
rules:
  - apiGroups: [""]
    resources: [serviceaccounts/token]
    resourceNames: [agent]
    verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: capstan-mailbox-agent
rules:
  - apiGroups: [""]
    resources: [secrets]
    verbs: [get, list, watch]
  - apiGroups: [capstan.dev]
    resources: [reports]
    resourceNames: [report, holdings, predictions]
    verbs: [get, patch]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [heartbeat]
    verbs: [get, patch]
---
# Without list or watch, an agent finds only the content that its Plan names.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: capstan-content-reader
rules:
  - apiGroups: [""]
    resources: [secrets]
    verbs: [get]
