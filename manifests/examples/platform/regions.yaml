# Values in three layers, weakest first: the fleet's, the region's, and a cluster's own if it has any.
# A cluster whose region has no ConfigMap fails alone, and keeps what it runs.
apiVersion: config.projectsveltos.io/v1beta1
kind: ClusterProfile
metadata:
  name: external-dns
spec:
  clusterSelector:
    matchLabels:
      platform: enabled
    matchExpressions:
    - {key: region, operator: Exists}
  helmCharts:
  - repositoryURL: https://charts.example.com
    chartName: external-dns
    chartVersion: 1.19.0
    releaseName: external-dns
    releaseNamespace: external-dns
    values: |
      interval: 1m
      txtOwnerId: {{ .Cluster.metadata.name | quote }}
    valuesFrom:
    - kind: ConfigMap
      namespace: default
      name: external-dns-{{ .Cluster.metadata.labels.region }}
    # Without a namespace, it is looked for beside the cluster.
    - kind: ConfigMap
      name: external-dns-{{ .Cluster.metadata.name }}
      optional: true
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: external-dns-eu-north
  namespace: default
data:
  values.yaml: |
    domainFilters: [eu.example.com]
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: external-dns-us-east
  namespace: default
data:
  values.yaml: |
    domainFilters: [us.example.com]
    interval: 5m
