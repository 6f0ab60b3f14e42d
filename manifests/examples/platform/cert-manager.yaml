# cert-manager, and an issuer that has to wait for its webhook. The first profile
# has no selector: it is deployed wherever a profile that depends on it is.
apiVersion: config.projectsveltos.io/v1beta1
kind: ClusterProfile
metadata:
  name: cert-manager
spec:
  dependsOn: [cni]
  helmCharts:
  - repositoryURL: https://charts.example.com
    chartName: cert-manager
    chartVersion: v1.19.1
    releaseName: cert-manager
    releaseNamespace: cert-manager
    values: |
      crds:
        enabled: true
  validateHealths:
  - name: webhook
    featureID: Helm
    group: apps
    version: v1
    kind: Deployment
    namespace: cert-manager
    labelFilters:
    - {key: app.kubernetes.io/component, operation: Equal, value: webhook}
    script: |
      function evaluate()
        local available = obj.status and obj.status.availableReplicas or 0
        return {healthy = available > 0, message = "no replica is available"}
      end
---
apiVersion: config.projectsveltos.io/v1beta1
kind: ClusterProfile
metadata:
  name: cluster-issuer
spec:
  clusterSelector:
    matchLabels:
      platform: enabled
  dependsOn: [cert-manager]
  # The DNS provider's token is kept once, on the hub:
  #
  #   kubectl create secret generic dns-token --namespace default --from-file token
  templateResourceRefs:
  - identifier: DNSToken
    resource: {apiVersion: v1, kind: Secret, namespace: default, name: dns-token}
  policyRefs:
  - {kind: ConfigMap, namespace: default, name: cluster-issuer}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: cluster-issuer
  namespace: default
  annotations:
    projectsveltos.io/template: "true"
data:
  issuer.yaml: |
    apiVersion: v1
    kind: Secret
    metadata:
      name: dns-token
      namespace: cert-manager
    data:
      token: {{ (getResource "DNSToken").data.token }}
    ---
    apiVersion: cert-manager.io/v1
    kind: ClusterIssuer
    metadata:
      name: acme
    spec:
      acme:
        server: https://acme.example.com/directory
        email: platform@example.com
        privateKeySecretRef:
          name: acme-account
        solvers:
        - selector:
            dnsZones: ["{{ .Cluster.metadata.name }}.example.com"]
          dns01:
            cloudflare:
              apiTokenSecretRef: {name: dns-token, key: token}
