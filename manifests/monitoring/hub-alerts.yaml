# Each rule drops the labels of the pod, so that a new leader does not start an alert afresh.
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: capstan-hub
  namespace: capstan-system
spec:
  groups:
    - name: capstan-hub
      rules:
        - alert: CapstanHubDown
          expr: absent(capstan_hub_leader == 1)
          for: 5m
          labels: {severity: critical}
          annotations:
            summary: No Capstan hub is at work.
            description: Add-ons keep running, but no change is delivered. Run "capstanctl doctor".
        - alert: CapstanManyClustersSilent
          expr: sum(capstan_hub_clusters{state="Silent"}) > 2 and sum(capstan_hub_clusters{state="Silent"}) / sum(capstan_hub_clusters) > 0.25
          for: 5m
          labels: {severity: critical}
          annotations:
            summary: "{{ $value }} clusters are silent, which is over a quarter of the fleet."
            description: The cause is most likely the hub's URL, its certificate or the route to it. Run "capstanctl doctor".
        - alert: CapstanClusterSilent
          expr: max by (managed_cluster) (capstan_hub_cluster_not_ready{state="Silent"})
          for: 10m
          labels: {severity: warning}
          annotations:
            summary: Cluster {{ $labels.managed_cluster }} is silent.
            description: It keeps its add-ons, and gets no change. Its agent's log says why.
        - alert: CapstanClusterNotReady
          expr: max by (managed_cluster, state) (capstan_hub_cluster_not_ready{state!="Silent"})
          for: 30m
          labels: {severity: warning}
          annotations:
            summary: Cluster {{ $labels.managed_cluster }} is not ready ({{ $labels.state }}).
            description: Run "capstanctl doctor" for the cause and the next step.
        - alert: CapstanProfileTroubled
          expr: max by (profile, trouble) (capstan_hub_profile_troubled_clusters{trouble=~"Failed|Unhealthy"})
          for: 15m
          labels: {severity: warning}
          annotations:
            summary: "{{ $labels.profile }} is {{ $labels.trouble }} on {{ $value }} of its clusters."
            description: Run "capstanctl status" for the causes.
        - alert: CapstanProfileStalled
          expr: max by (profile, state) (capstan_hub_profile_not_ready{state=~"InvalidSpec|Unsupported|InvalidDependency|SetUnavailable|RolledBack|RemovalHeld"})
          for: 5m
          labels: {severity: warning}
          annotations:
            summary: "{{ $labels.profile }} waits for a person ({{ $labels.state }})."
            description: Run "capstanctl describe profile" for what it needs.
        - alert: CapstanProfileUnfinished
          expr: max by (profile, state) (capstan_hub_profile_not_ready{state=~"Provisioning|Removing"})
          for: 2h
          labels: {severity: warning}
          annotations:
            summary: "{{ $labels.profile }} has been {{ $labels.state }} for two hours."
            description: Run "capstanctl describe profile" for what it waits on.
        - alert: CapstanDriftOutstanding
          expr: max by (profile) (capstan_hub_profile_troubled_clusters{trouble="Drifted"})
          for: 1h
          labels: {severity: info}
          annotations:
            summary: Objects of {{ $labels.profile }} differ from what was applied, on {{ $value }} of its clusters.
            description: Run "capstanctl describe profile" for the objects, and who changes them.
        - alert: CapstanSourcesStale
          expr: max by (profile) (capstan_hub_profile_sources_stale)
          for: 30m
          labels: {severity: warning}
          annotations:
            summary: The hub cannot poll a source of {{ $labels.profile }}.
            description: Its last content is used. The profile's SourcesCurrent condition has the cause.
        - alert: CapstanAgentUpdateFailed
          expr: sum(capstan_hub_agent_updates{state="UpdateFailed"}) > 0
          for: 10m
          labels: {severity: warning}
          annotations:
            summary: "Agents that could not take their new settings: {{ $value }}."
            description: They keep the old ones, and hold up the others. Run "capstanctl doctor".
