{{/* Each of these changes .object in place, as .values say. */}}

{{- define "capstan.deployment" }}
  {{- $pod := .object.spec.template.spec }}
  {{- $hub := first $pod.containers }}
  {{- $_ := set .object.spec "replicas" .values.replicas }}
  {{- $_ = set $hub "args" (concat $hub.args .values.flags) }}
  {{- range $field, $value := pick .values "image" "resources" }}
    {{- if $value }}{{ $_ = set $hub $field $value }}{{ end }}
  {{- end }}
  {{- range $field, $value := pick .values "nodeSelector" "tolerations" "affinity" "topologySpreadConstraints" "imagePullSecrets" "priorityClassName" }}
    {{- if $value }}{{ $_ = set $pod $field $value }}{{ end }}
  {{- end }}
{{- end }}

{{- define "capstan.settings" }}
  {{- $data := .object.data }}
  {{- $_ := set $data "hub-url" (required "set hubURL: the URL at which agents reach the hub's API server" .values.hubURL) }}
  {{- $_ = set $data "image" (.values.image | default $data.image) }}
  {{- if contains "registry.invalid/" $data.image }}
    {{- fail `set image: "make push IMAGE=..." puts one in your registry` }}
  {{- end }}
  {{- $ca := .values.hubCA }}
  {{- if kindIs "invalid" $ca }}
    {{- $ca = lookup "v1" "ConfigMap" "default" "kube-root-ca.crt" | dig "data" "ca.crt" "" | required `set hubCA: the cluster's own CA could not be looked up` }}
  {{- end }}
  {{- if contains "PRIVATE KEY" $ca }}
    {{- fail "hubCA holds a private key, and is given to every agent: keep only its certificates" }}
  {{- end }}
  {{- $_ = set $data "ca.crt" $ca }}
{{- end }}

{{- /* Uninstalling leaves the profiles and what the hub has stored, so that no add-on is touched. */}}
{{- define "capstan.keep" }}
  {{- $_ := set .object.metadata "annotations" (merge (dict "helm.sh/resource-policy" "keep") (.object.metadata.annotations | default dict)) }}
{{- end }}
