apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: capstan
  namespace: capstan-system
spec:
  selector:
    matchExpressions:
      - {key: app.kubernetes.io/name, operator: In, values: [capstan-hub, capstan-agent]}
  podMetricsEndpoints:
    - port: metrics
