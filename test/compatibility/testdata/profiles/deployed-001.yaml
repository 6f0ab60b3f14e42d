apiVersion: lib.projectsveltos.io/v1beta1
kind: SveltosCluster
metadata:
  name: edge
  labels: {env: prod, region: eu}
  annotations:
    capstan.dev/template-values: "{zone: a}"
spec:
  templateValues: {replicas: 3}
---
apiVersion: config.projectsveltos.io/v1beta1
kind: ClusterProfile
metadata:
  name: web
spec:
  clusterSelector:
    matchLabels: {env: prod}
  syncMode: ContinuousWithDriftDetection
  reloader: true
  extraLabels: {team: platform}
  patches:
  - target: {kind: Deployment}
    patch: "spec: {replicas: 2}"
  policyRefs:
  - {kind: ConfigMap, namespace: fleet, name: plain}
  kustomizationRefs:
  - {kind: ConfigMap, namespace: fleet, name: tree, path: overlay, targetNamespace: golden}
  helmCharts:
  - repositoryURL: https://charts.example.com
    repositoryName: example
    chartName: example/web
    chartVersion: 1.0.0
    releaseName: web
    releaseNamespace: golden
    values: "greeting: hello {{ .Cluster.metadata.name }}"
---
apiVersion: config.projectsveltos.io/v1beta1
kind: ClusterProfile
metadata:
  name: unwatched
spec:
  clusterSelector:
    matchLabels: {env: prod}
  helmCharts:
  - repositoryURL: https://charts.example.com
    repositoryName: example
    chartName: example/web
    chartVersion: 1.0.0
    releaseName: web
    releaseNamespace: golden-unwatched
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: plain
data:
  a.yaml: |
    apiVersion: v1
    kind: Namespace
    metadata: {name: golden}
    ---
    apiVersion: v1
    kind: ConfigMap
    metadata: {name: plain, namespace: golden}
    data: {level: info}
    ---
    apiVersion: v1
    kind: Secret
    metadata: {name: plain, namespace: golden}
    stringData: {password: not-a-real-password}
    ---
    apiVersion: apps/v1
    kind: Deployment
    metadata:
      name: plain
      namespace: golden
    spec:
      selector:
        matchLabels: {app: plain}
      template:
        metadata:
          labels: {app: plain}
        spec:
          containers:
          - name: main
            image: registry.example.com/plain:1
            envFrom:
            - configMapRef: {name: plain}
            resources:
              requests: {cpu: "0.5"}
---
# It holds base/, overlay/ and extra/ of ../archives/tree.tar.gz.
apiVersion: v1
kind: ConfigMap
metadata:
  name: tree
binaryData:
  kustomize.tar.gz: H4sIAAAAAAACA+2XTY/aMBCGOedXWHvZSwkkwG4VqadW7aWVqlXVQ1cchjCwFnHs2obCovz3jqMQKNqKHha0q85zwGbir4Df+ZiAw94UTaE3Cksfb0AVnWemT9wMh3VLHLf90Wjfr+1JcpsOOqLfuQBL58HS9p3/EzDyO1ondZkJMMb1Vkm0kOU0Ex/aSxEp9DAFD1kkRAkKMzFZysJHzmAebA4LzL22oS+EAp8/fIYJFi4TW1q0GV7RU4/KFOCxGXmwbqB4ehJt0GwUyHXpQZZ06J2l2xxKkbkxCSEVzMlmcS6dt5sY10BbY5xr1atXzpJ2LJarj1arrDV0wy4zOf8C5g5ndKCDt67aURadXtoc3X5iMP5covPhLXKzzMRVPx5dVdFL/f8nQf8LEoFW8hE83YPndwGn9J8MjvWfDkcj1v8l2N9hcX8UBsZRK4JPSHqDWuHdPzwAaVZ6ehRUe1/gCot3spzpcdRhXgW49hZ69edZYv8/6Z/EfhT/E2pY/xeO/23of7/T/RORv74q0c4WwmuYer3diviu/iKq6pqePOoSG/sP6tZWltsL1f95E4CT+k+P9Z/e3Kas/0vrf3cLQpIcHEC8eOtiqakkgMI8wN47KEOKprrgMHnYhxAO/q8IvUJbwOasHuCU/tP+cf4/SFPW/8Xz/zjuhXJwHIVI/9XiTK4zYayedqO6mnYh+29K4b/X1W9Eib++wZxK35QK36amp5kGpA1lMf3goTIPC1fsKhiGYRiGYRiGYRiGYRiGYc7Eb2hipgEAKAAA
