# Left to Kubernetes' defaults, all agents would queue for the API server with every other
# ServiceAccount. A fleet that reconnects at once could then cost any controller its leader's Lease.
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: PriorityLevelConfiguration
metadata:
  name: capstan-agents
spec:
  type: Limited
  limited:
    nominalConcurrencyShares: 10
    lendablePercent: 0
    borrowingLimitPercent: 100
    limitResponse:
      type: Queue
      queuing:
        queues: 128
        handSize: 4
        queueLengthLimit: 100
---
# The hub keeps spec.rules: they match ServiceAccounts' requests in capstan-content and in each mailbox.
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata:
  name: capstan-agents
spec:
  matchingPrecedence: 8900
  priorityLevelConfiguration:
    name: capstan-agents
  distinguisherMethod:
    type: ByUser
---
# The hub works in the mailboxes too, and stays where other controllers are.
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata:
  name: capstan-hub
spec:
  matchingPrecedence: 8800
  priorityLevelConfiguration:
    name: workload-low
  distinguisherMethod:
    type: ByUser
  rules:
    - subjects:
        - kind: ServiceAccount
          serviceAccount:
            namespace: capstan-system
            name: capstan-hub
      resourceRules:
        - apiGroups: ["*"]
          resources: ["*"]
          verbs: ["*"]
          namespaces: ["*"]
---
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata:
  name: capstan-hub-election
spec:
  matchingPrecedence: 8700
  priorityLevelConfiguration:
    name: leader-election
  distinguisherMethod:
    type: ByUser
  rules:
    - subjects:
        - kind: ServiceAccount
          serviceAccount:
            namespace: capstan-system
            name: capstan-hub
      resourceRules:
        - apiGroups: [coordination.k8s.io]
          resources: [leases]
          verbs: [get, create, update]
          namespaces: [capstan-system]
