# A Helm chart, with values that differ by cluster. The demo serves
# ../charts/ingress and puts that address in place of the example one.
apiVersion: config.projectsveltos.io/v1beta1
kind: ClusterProfile
metadata:
  name: ingress
spec:
  clusterSelector:
    matchLabels:
      ingress: enabled
  syncMode: ContinuousWithDriftDetection
  helmCharts:
  - repositoryURL: https://charts.example.com
    repositoryName: example
    chartName: example/ingress
    chartVersion: 1.0.0
    releaseName: ingress
    releaseNamespace: ingress
    # .ClusterValues is the cluster's spec.templateValues.
    values: |
      domain: {{ .ClusterValues.domain | quote }}
    valuesFrom:
    - {kind: ConfigMap, namespace: default, name: ingress-values}
    options:
      wait: true
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: ingress-values
  namespace: default
data:
  values.yaml: |
    replicas: 2
