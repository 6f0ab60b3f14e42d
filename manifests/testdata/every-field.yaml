apiVersion: config.projectsveltos.io/v1beta1
kind: ClusterProfile
metadata:
  name: every-field
spec:
  clusterSelector:
    matchLabels: {env: prod}
    matchExpressions: [{key: zone, operator: In, values: [eu]}]
  clusterRefs: [{apiVersion: lib.projectsveltos.io/v1beta1, kind: SveltosCluster, namespace: fleet, name: edge-1}]
  setRefs: [active]
  syncMode: ContinuousWithDriftDetection
  driftPolicy: Report
  tier: 50
  continueOnConflict: true
  continueOnError: true
  maxUpdate: 30%
  stopMatchingBehavior: LeavePolicies
  reloader: true
  maxConsecutiveFailures: 0
  dependsOn: [cni]
  templateResourceRefs:
    - identifier: Zone
      resource: {kind: ConfigMap, name: "{{ .ClusterName }}-zone"}
      optional: true
      ignoreStatusChanges: true
      watchFields: [data.zone]
  helmChartOrder: Parallel
  helmCharts:
    - {repositoryURL: "ocirepository://flux/charts/web", releaseName: flux, releaseNamespace: web}
    - repositoryURL: "{{ .Cluster.spec.data.repository }}"
      repositoryName: acme
      chartName: acme/web
      chartVersion: "{{ .Cluster.metadata.labels.version }}"
      releaseName: "web-{{ .Cluster.metadata.name }}"
      releaseNamespace: "{{ .Cluster.metadata.namespace }}"
      values: "replicas: 2"
      valuesFrom: [{kind: Secret, name: web, namespace: fleet, optional: true}]
      helmChartAction: Install
      registryCredentialsConfig:
        credentials: {name: login, namespace: fleet}
        key: config.json
        ca: {name: ca, namespace: fleet}
        insecureSkipTLSVerify: true
        plainHTTP: true
      signatureVerification:
        provider: Keyless
        secretRef: {name: cosign}
        matchOIDCIdentity: [{issuer: ".*", subject: ".*@example.com"}]
      provenanceVerification:
        keyringSecretRef: {name: keyring}
      options:
        wait: true
        waitForJobs: true
        atomic: true
        timeout: 1m30s
        skipCRDs: true
        skipSchemaValidation: true
        disableOpenAPIValidation: true
        disableHooks: true
        dependencyUpdate: true
        enableClientCache: true
        passCredentialsAll: true
        labels: {team: web}
        description: The shop
        runTests: true
        postRenderStrategy: nohooks
        installOptions: {createNamespace: false, replace: false, disableHooks: true, takeOwnership: true, recoverAfterConsecutiveFailures: 3}
        upgradeOptions:
          maxHistory: 0
          disableHooks: true
          takeOwnership: true
          upgradeCRDs: true
          force: true
          resetValues: true
          reuseValues: true
          resetThenReuseValues: true
          cleanupOnFail: true
          subNotes: true
          recreate: true
        uninstallOptions: {keepHistory: true, deletionPropagation: orphan, disableHooks: true}
  policyRefs:
    - kind: GitRepository
      name: "{{ .ClusterName }}"
      namespace: "{{ .ClusterNamespace }}"
      path: manifests
      deploymentType: Local
      optional: true
      tier: 10
      skipNamespaceCreation: true
      force: true
    - remoteURL:
        url: oci://registry.example.com/policies:v1
        interval: 10s
        secretRef: {name: login, namespace: fleet}
        template: true
        insecureSkipTLSVerify: true
        plainHTTP: true
  kustomizationRefs:
    - kind: ConfigMap
      name: tree
      namespace: fleet
      path: "overlays/{{ .Cluster.metadata.labels.env }}"
      components: [../../components/tls]
      targetNamespace: web
      values: {Zone: eu}
      valuesFrom: [{kind: ConfigMap, name: variables}]
      deploymentType: Remote
      optional: true
      tier: 10
      skipNamespaceCreation: true
      force: true
    - remoteURL: {url: "https://files.example.com/tree.tar.gz"}
  patches:
    - patch: '[{"op": "remove", "path": "/spec/replicas"}]'
      target: {group: apps, version: v1, kind: Deployment, namespace: web, name: "web-.*", labelSelector: a=b, annotationSelector: c=d}
  patchesFrom: [{kind: ConfigMap, name: patches}]
  driftExclusions: [{paths: [/spec/replicas], target: {kind: Deployment}}]
  preDeployChecks:
    - name: metrics
      featureID: Helm
      metricSource: {url: "https://metrics.example.com", path: api/v1/query, secretRef: {name: login, namespace: web}}
      metricQueries: [{name: errors, query: sum(errors)}]
  validateHealths:
    - name: ready
      featureID: Resources
      group: apps
      version: v1
      kind: Deployment
      namespace: web
      labelFilters: [{key: app, operation: Equal, value: web}]
      script: "function evaluate() return {healthy = true} end"
      evaluateCEL: [{name: ready, rule: resource.status.readyReplicas > 0}]
  preDeleteChecks:
    - name: backup
      featureID: Kustomize
      jobCheck: {jobRef: {kind: ConfigMap, namespace: fleet, name: backup}, timeout: 2m0s}
  postDeleteChecks: [{name: gone, featureID: Helm, version: v1, kind: Pod}]
  extraLabels: {owner: platform}
  extraAnnotations: {contact: platform@example.com}
