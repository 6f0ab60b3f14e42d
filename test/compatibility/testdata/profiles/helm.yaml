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
  name: defaults
spec:
  clusterSelector:
    matchLabels: {env: prod}
  helmCharts:
  - repositoryURL: https://charts.example.com
    repositoryName: example
    chartName: example/web
    chartVersion: 1.0.0
    releaseName: web
    releaseNamespace: golden
---
apiVersion: config.projectsveltos.io/v1beta1
kind: ClusterProfile
metadata:
  name: default-options
spec:
  clusterSelector:
    matchLabels: {env: prod}
  helmCharts:
  - repositoryURL: https://charts.example.com
    repositoryName: example
    chartName: example/web
    chartVersion: 1.0.0
    releaseName: web
    releaseNamespace: golden
    options: {installOptions: {}, upgradeOptions: {}, uninstallOptions: {}}
---
apiVersion: config.projectsveltos.io/v1beta1
kind: ClusterProfile
metadata:
  name: values
spec:
  clusterSelector:
    matchLabels: {env: prod}
  helmCharts:
  - repositoryURL: https://charts.example.com
    repositoryName: example
    chartName: example/web
    chartVersion: 1.0.0
    releaseName: web
    releaseNamespace: golden
    values: |
      cluster: {{ .Cluster.metadata.name }}
      replicas: {{ .ClusterValues.replicas }}
      nested: {kept: 1.50, replaced: a, dropped: b, large: 9007199254740993}
    valuesFrom:
    - {kind: ConfigMap, namespace: fleet, name: values}
    - {kind: Secret, namespace: fleet, name: values}
    - {kind: ConfigMap, name: "values-{{ .Cluster.metadata.name }}", optional: true}
---
apiVersion: config.projectsveltos.io/v1beta1
kind: ClusterProfile
metadata:
  name: random
spec:
  clusterSelector:
    matchLabels: {env: prod}
  helmCharts:
  - repositoryURL: https://charts.example.com
    repositoryName: example
    chartName: example/web
    chartVersion: 1.0.0
    releaseName: web
    releaseNamespace: golden
    values: "password: {{ randAlphaNum 16 | quote }}"
---
apiVersion: config.projectsveltos.io/v1beta1
kind: ClusterProfile
metadata:
  name: options
spec:
  clusterSelector:
    matchLabels: {env: prod}
  helmChartOrder: Parallel
  extraLabels: {team: platform}
  extraAnnotations: {example.com/owner: platform}
  patches:
  - target: {kind: Deployment, name: web}
    patch: '[{"op": "add", "path": "/spec/replicas", "value": 2}]'
  helmCharts:
  - repositoryURL: https://charts.example.com
    repositoryName: example
    chartName: example/web
    chartVersion: 1.0.0
    releaseName: web
    releaseNamespace: golden
    registryCredentialsConfig:
      credentials: {namespace: fleet, name: login}
    options:
      wait: true
      waitForJobs: true
      atomic: true
      timeout: 90s
      skipCRDs: true
      skipSchemaValidation: true
      disableHooks: true
      dependencyUpdate: true
      runTests: true
      postRenderStrategy: separate
      labels: {cluster: "{{ .Cluster.metadata.name }}"}
      description: For {{ .Cluster.metadata.name }}
      installOptions: {createNamespace: false, replace: false, takeOwnership: true, recoverAfterConsecutiveFailures: 2}
      upgradeOptions: {maxHistory: 7, takeOwnership: true, upgradeCRDs: true, force: true, reuseValues: true, cleanupOnFail: true, subNotes: true}
      uninstallOptions: {keepHistory: true, deletionPropagation: foreground}
  - repositoryURL: https://charts.example.com
    repositoryName: example
    chartName: example/web
    chartVersion: 1.0.0
    releaseName: old
    releaseNamespace: golden
    helmChartAction: Uninstall
---
apiVersion: config.projectsveltos.io/v1beta1
kind: ClusterProfile
metadata:
  name: fetched
spec:
  clusterSelector:
    matchLabels: {env: prod}
  helmCharts:
  - repositoryURL: oci://registry.example.com/charts
    chartName: web
    chartVersion: 1.x
    releaseName: range
    releaseNamespace: golden
  - repositoryURL: https://{{ .Cluster.metadata.labels.region }}.example.com
    chartName: web
    chartVersion: 1.0.0
    releaseName: of-{{ .Cluster.metadata.name }}
    releaseNamespace: golden
  - git: {url: "https://git.example.com/fleet.git", branch: main, path: charts/web}
    releaseName: directory
    releaseNamespace: golden
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: values
  annotations: {projectsveltos.io/template: "true"}
data:
  a.yaml: |
    nested: {replaced: c, dropped: null}
  b.yaml: |
    region: {{ .Cluster.metadata.labels.region }}
---
apiVersion: v1
kind: Secret
metadata:
  name: values
type: addons.projectsveltos.io/cluster-profile
data:
  a.yaml: cGFzc3dvcmQ6IG5vdC1hLXJlYWwtcGFzc3dvcmQK
---
apiVersion: v1
kind: Secret
metadata:
  name: login
type: kubernetes.io/basic-auth
data:
  username: dXNlcg==
  password: bm90LWEtcmVhbC1wYXNzd29yZA==
