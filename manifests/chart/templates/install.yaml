{{- /* The objects are those of install.yaml, so that the chart cannot drift from "capstanctl init". */ -}}
{{- range .Files.Get "install.yaml" | required `this chart must be packaged by "make dist"` | splitList "\n---\n" }}
  {{- $object := fromYaml . }}
  {{- $edit := dict "object" $object "values" $.Values }}
  {{- if eq $object.kind "Deployment" }}
    {{- include "capstan.deployment" $edit }}
  {{- else if eq $object.kind "ConfigMap" }}
    {{- include "capstan.settings" $edit }}
  {{- else if has $object.kind (list "CustomResourceDefinition" "Namespace") }}
    {{- include "capstan.keep" $edit }}
  {{- end }}
  {{- /* Helm refuses a chart that holds the namespace of its own release. */}}
  {{- if not (and (eq $object.kind "Namespace") (eq $object.metadata.name $.Release.Namespace)) }}
---
{{ toYaml $object }}
  {{- end }}
{{- end }}
