# A CNI, with values in the shape that Cilium's chart takes. A mistake here takes a cluster's
# network away, so a change goes to one cluster at a time, and nothing uninstalls it.
apiVersion: config.projectsveltos.io/v1beta1
kind: ClusterProfile
metadata:
  name: cni
spec:
  clusterSelector:
    matchLabels:
      platform: enabled
  syncMode: ContinuousWithDriftDetection
  stopMatchingBehavior: LeavePolicies
  maxUpdate: 1
  rollout:
    rollback: {deadline: 15m}
  helmCharts:
  - repositoryURL: https://charts.example.com
    chartName: cilium
    chartVersion: 1.18.2
    releaseName: cilium
    releaseNamespace: kube-system
    # A Cluster API cluster states its pod network. Any other gets the default.
    values: |
      cluster:
        name: {{ .Cluster.metadata.name | quote }}
      ipam:
        operator:
          clusterPoolIPv4PodCIDRList: {{ dig "spec" "clusterNetwork" "pods" "cidrBlocks" (list "10.244.0.0/16") .Cluster | toJson }}
    options:
      wait: true
      timeout: 10m
