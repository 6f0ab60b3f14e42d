# For a hub that has the Prometheus Operator: kubectl apply -k manifests/monitoring
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: capstan-system
resources:
  - podmonitor.yaml
  - hub-alerts.yaml
  - agent-alerts.yaml
configMapGenerator:
  - name: capstan-dashboard
    files: [dashboard.json]
    options:
      disableNameSuffixHash: true
      # Grafana's sidecar loads the ConfigMaps with this label.
      labels: {grafana_dashboard: "1"}
