# Plain manifests, for every cluster.
apiVersion: config.projectsveltos.io/v1beta1
kind: ClusterProfile
metadata:
  name: baseline
spec:
  # An empty selector matches nothing. This one matches every cluster that has not opted out.
  clusterSelector:
    matchExpressions:
    - {key: skip-baseline, operator: DoesNotExist}
  syncMode: ContinuousWithDriftDetection
  policyRefs:
  - {kind: ConfigMap, namespace: default, name: baseline}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: baseline
  namespace: default
  annotations:
    # The data is expanded as a Go template, once for each cluster.
    projectsveltos.io/template: "true"
data:
  platform.yaml: |
    apiVersion: v1
    kind: Namespace
    metadata:
      name: platform
    ---
    apiVersion: v1
    kind: ConfigMap
    metadata:
      name: cluster-info
      namespace: platform
    data:
      name: {{ .Cluster.metadata.name | quote }}
    ---
    apiVersion: networking.k8s.io/v1
    kind: NetworkPolicy
    metadata:
      name: deny-ingress
      namespace: platform
    spec:
      podSelector: {}
      policyTypes: [Ingress]
