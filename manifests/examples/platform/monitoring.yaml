# Prometheus, with every series labelled by its cluster. One more key in
# the ConfigMap of patches is all it takes to change another of the chart's objects.
apiVersion: config.projectsveltos.io/v1beta1
kind: ClusterProfile
metadata:
  name: prometheus
spec:
  clusterSelector:
    matchLabels:
      platform: enabled
  dependsOn: [cni]
  helmCharts:
  - repositoryURL: https://charts.example.com
    chartName: kube-prometheus-stack
    chartVersion: 78.x
    releaseName: prometheus
    releaseNamespace: prometheus
    values: |
      prometheus:
        prometheusSpec:
          externalLabels:
            cluster: {{ .Cluster.metadata.name | quote }}
          remoteWrite:
          - url: https://metrics.example.com/api/v1/write
    options:
      upgradeOptions:
        upgradeCRDs: true
  patchesFrom:
  - {kind: ConfigMap, namespace: default, name: prometheus-patches}
  extraLabels:
    example.com/team: observability
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: prometheus-patches
  namespace: default
data:
  tolerate-system-nodes: |
    target: {kind: Deployment}
    patch: |
      spec:
        template:
          spec:
            tolerations:
            - {key: CriticalAddonsOnly, operator: Exists}
