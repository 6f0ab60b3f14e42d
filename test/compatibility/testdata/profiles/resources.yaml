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
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: capi
  namespace: fleet
  labels: {env: prod, region: us}
  annotations:
    capstan.dev/template-values: "{zone: b, replicas: 1}"
spec:
  clusterNetwork:
    pods: {cidrBlocks: [192.0.2.0/24]}
---
apiVersion: config.projectsveltos.io/v1beta1
kind: ClusterProfile
metadata:
  name: plain
spec:
  clusterSelector:
    matchLabels: {env: prod}
  policyRefs:
  - {kind: ConfigMap, namespace: fleet, name: plain}
  - {kind: Secret, namespace: fleet, name: confidential}
  - {kind: ConfigMap, namespace: fleet, name: absent, optional: true}
---
apiVersion: config.projectsveltos.io/v1beta1
kind: ClusterProfile
metadata:
  name: templated
spec:
  clusterSelector:
    matchLabels: {env: prod}
  templateResourceRefs:
  - identifier: Token
    resource: {apiVersion: v1, kind: Secret, namespace: fleet, name: token}
  policyRefs:
  - {kind: ConfigMap, namespace: fleet, name: templated}
  - {kind: ConfigMap, namespace: fleet, name: lua}
  - {kind: ConfigMap, name: "region-{{ .Cluster.metadata.labels.region }}", optional: true}
---
apiVersion: config.projectsveltos.io/v1beta1
kind: ClusterProfile
metadata:
  name: random
spec:
  clusterSelector:
    matchLabels: {env: prod}
  policyRefs:
  - {kind: ConfigMap, namespace: fleet, name: random}
---
apiVersion: config.projectsveltos.io/v1beta1
kind: ClusterProfile
metadata:
  name: settings
spec:
  clusterSelector:
    matchLabels: {env: prod}
  syncMode: ContinuousWithDriftDetection
  driftPolicy: Report
  tier: 50
  continueOnConflict: true
  continueOnError: true
  maxConsecutiveFailures: 3
  reloader: true
  dependsOn: [plain]
  driftExclusions:
  - paths: [/spec/replicas]
    target: {kind: Deployment}
  extraLabels: {team: platform}
  extraAnnotations: {example.com/owner: platform}
  patches:
  - target: {group: apps, kind: Deployment}
    patch: '[{"op": "add", "path": "/spec/replicas", "value": 2}]'
  patchesFrom:
  - {kind: ConfigMap, namespace: fleet, name: patches}
  preDeployChecks:
  - {name: before, featureID: Resources, group: "", version: v1, kind: Namespace}
  validateHealths:
  - name: up
    featureID: Resources
    group: apps
    version: v1
    kind: Deployment
    namespace: golden
    labelFilters:
    - {key: app, operation: Equal, value: plain}
    script: "function evaluate() return {healthy = true} end"
  preDeleteChecks:
  - {name: drained, featureID: Resources, group: "", version: v1, kind: Pod}
  postDeleteChecks:
  - {name: gone, featureID: Resources, group: "", version: v1, kind: Pod}
  policyRefs:
  - {kind: ConfigMap, namespace: fleet, name: plain, tier: 10, force: true, skipNamespaceCreation: true}
  - {kind: ConfigMap, namespace: fleet, name: scaled}
  - {kind: ConfigMap, namespace: fleet, name: templated-locally, deploymentType: Local}
---
apiVersion: config.projectsveltos.io/v1beta1
kind: Profile
metadata:
  name: tenant
  labels:
    projectsveltos.io/serviceaccount-name: deployer
    projectsveltos.io/serviceaccount-namespace: fleet
spec:
  clusterSelector:
    matchLabels: {env: prod}
  syncMode: OneTime
  policyRefs:
  - {kind: ConfigMap, name: plain}
---
apiVersion: config.projectsveltos.io/v1beta1
kind: ClusterProfile
metadata:
  name: fetched
spec:
  clusterSelector:
    matchLabels: {env: prod}
  policyRefs:
  - git: {url: "https://git.example.com/fleet.git", branch: main, paths: [plain]}
  - git: {url: "https://git.example.com/fleet.git", tag: v1, paths: [templated], template: true}
  - {kind: GitRepository, namespace: fleet, name: flux, path: plain}
  - remoteURL: {url: "https://files.example.com/tree.tar.gz"}
    path: plain
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: plain
data:
  b.yaml: |
    apiVersion: apps/v1
    kind: Deployment
    metadata:
      name: plain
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
    apiVersion: v1
    kind: Namespace
    metadata: {name: golden}
  a.yaml: |
    apiVersion: example.com/v1
    kind: Widget
    metadata: {name: scalars}
    spec:
      large: 9007199254740993
      fraction: 1.50
      octal: 0644
      word: yes
      date: 2026-01-02
      nothing: null
      text: "<a & b> é"
      anchored: &list [1, 2]
      again: *list
---
apiVersion: v1
kind: Secret
metadata:
  name: confidential
type: addons.projectsveltos.io/cluster-profile
data:
  a.yaml: YXBpVmVyc2lvbjogdjEKa2luZDogU2VjcmV0Cm1ldGFkYXRhOiB7bmFtZTogY29uZmlkZW50aWFsfQpzdHJpbmdEYXRhOiB7cGFzc3dvcmQ6IG5vdC1hLXJlYWwtcGFzc3dvcmR9Cg==
---
apiVersion: v1
kind: Secret
metadata:
  name: token
type: addons.projectsveltos.io/cluster-profile
data:
  token: bm90LWEtcmVhbC10b2tlbg==
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: templated
  annotations: {projectsveltos.io/template: "true"}
data:
  a.yaml: |
    apiVersion: v1
    kind: ConfigMap
    metadata: {name: templated, namespace: golden}
    data:
      name: {{ .Cluster.metadata.name | upper | quote }}
      labels: {{ .Cluster.metadata.labels | toJson | quote }}
      values: {{ .ClusterValues | toYaml | quote }}
      digest: {{ .Cluster.kind | sha256sum | trunc 8 | quote }}
      token: {{ (getResource "Token").data.token | b64dec | quote }}
      {{- range $key, $value := .Cluster.metadata.labels }}
      label-{{ $key }}: {{ $value }}
      {{- end }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: lua
  annotations: {projectsveltos.io/lua: "true"}
data:
  a.lua: |
    function evaluate()
      return {resources = "{apiVersion: v1, kind: ConfigMap, metadata: {name: from-lua}}"}
    end
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: region-eu
data:
  a.yaml: |
    apiVersion: v1
    kind: ConfigMap
    metadata: {name: eu, namespace: golden}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: random
  annotations: {projectsveltos.io/template: "true"}
data:
  a.yaml: |
    apiVersion: v1
    kind: ConfigMap
    metadata: {name: random, namespace: golden}
    data:
      password: {{ randAlphaNum 16 | quote }}
      cluster: {{ .Cluster.metadata.name }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: scaled
  annotations: {projectsveltos.io/subresources: status}
data:
  a.yaml: |
    apiVersion: apps/v1
    kind: Deployment
    metadata:
      name: scaled
    spec:
      selector:
        matchLabels: {app: scaled}
      template:
        metadata:
          labels: {app: scaled}
        spec:
          containers:
          - name: main
            image: registry.example.com/scaled:1
            envFrom:
            - configMapRef: {name: scaled}
            resources:
              requests: {cpu: "0.5"}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: templated-locally
  annotations: {projectsveltos.io/template: "true"}
data:
  a.yaml: |
    apiVersion: v1
    kind: ConfigMap
    metadata: {name: "for-{{ .Cluster.metadata.name }}", namespace: golden}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: patches
data:
  tolerate: |
    target: {kind: Deployment}
    patch: |
      spec:
        template:
          spec:
            tolerations:
            - {key: CriticalAddonsOnly, operator: Exists}
---
apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata: {name: flux, namespace: fleet}
status:
  artifact: {url: "http://flux.example.com/tree.tar.gz", digest: "sha256:0123"}
