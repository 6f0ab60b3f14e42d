apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels:
      app.kubernetes.io/instance: {{ .Release.Name }}
  template:
    metadata:
      labels:
        app.kubernetes.io/instance: {{ .Release.Name }}
    spec:
      containers:
      - name: controller
        image: registry.example.com/ingress:{{ .Chart.AppVersion }}
        args:
        - --domain={{ required "a domain is required" .Values.domain }}
        ports:
        - {name: https, containerPort: 8443}
