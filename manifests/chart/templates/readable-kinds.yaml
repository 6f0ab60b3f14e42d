{{- with .Values.readableKinds }}
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: capstan-hub-readable-kinds
  labels:
    app.kubernetes.io/part-of: capstan
    capstan.dev/aggregate-to-hub: "true"
rules:
  {{- range . }}
  - apiGroups: {{ toJson .apiGroups }}
    resources: {{ toJson .resources }}
    verbs: [get, list, watch]
  {{- end }}
{{- end }}
