# An ingress controller, after the CNI. A patch sets what the chart has no value for,
# and an autoscaler is free to change the number of replicas.
apiVersion: config.projectsveltos.io/v1beta1
kind: ClusterProfile
metadata:
  name: ingress-controller
spec:
  clusterSelector:
    matchLabels:
      platform: enabled
  dependsOn: [cni]
  syncMode: ContinuousWithDriftDetection
  helmCharts:
  - repositoryURL: https://charts.example.com
    chartName: traefik
    chartVersion: 37.1.0
    releaseName: traefik
    releaseNamespace: traefik
    values: |
      deployment:
        replicas: {{ if eq (index .Cluster.metadata.labels "env") "prod" }}3{{ else }}1{{ end }}
  patches:
  - target: {kind: Deployment, name: traefik}
    patch: |
      - {op: add, path: /spec/progressDeadlineSeconds, value: 300}
  driftExclusions:
  - target: {kind: Deployment, name: traefik}
    paths: [/spec/replicas]
