# The URL at which agents reach the hub's API server. Required.
hubURL: ""

# The PEM of the authorities that agents trust there (--set-file hubCA=ca.pem), or "" for the public ones.
# Unset, it is looked up in the cluster, which "helm template" cannot do.
hubCA: null

# The image that holds /capstan-hub and /capstan-agent. Empty means the one that the chart was packaged with.
image: ""

# One replica works at a time, and the others stand by.
replicas: 1

# Further flags of capstan-hub, such as --require-profile-identity.
flags: []

# Further kinds that the hub may read for templates, such as {apiGroups: [example.com], resources: [sites]}.
readableKinds: []

# Each of these, if set, replaces that field of the hub's container or pod. An AgentConfig does the same for agents.
resources: {}
nodeSelector: {}
tolerations: []
affinity: {}
topologySpreadConstraints: []
imagePullSecrets: []
priorityClassName: ""
