# For a managed cluster's own Prometheus. These still fire when the hub is away.
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: capstan-agent
  namespace: capstan-system
spec:
  groups:
    - name: capstan-agent
      rules:
        - alert: CapstanAgentCutOff
          expr: capstan_agent_hub_connected == 0
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: The Capstan agent cannot reach its hub.
            description: It keeps the last add-ons in repair. Its log says what to check.
        - alert: CapstanAgentPlanHeld
          expr: capstan_agent_plan_held == 1
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: The Capstan agent is not following its hub.
            description: It keeps the cluster as it is. Run "capstanctl doctor" against the hub.
        - alert: CapstanAgentFeaturesFailed
          expr: capstan_agent_features{state="Failed"} > 0
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: "Features of profiles that have failed in this cluster: {{ $value }}."
            description: The agent's log has each cause, under the message "Failed".
