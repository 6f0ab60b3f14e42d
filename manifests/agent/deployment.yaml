apiVersion: apps/v1
kind: Deployment
metadata:
  name: capstan-agent
  namespace: capstan-system
  labels:
    app.kubernetes.io/name: capstan-agent
spec:
  replicas: 1
  # Two agents must never apply at once.
  strategy:
    type: Recreate
  selector:
    matchLabels:
      app.kubernetes.io/name: capstan-agent
  template:
    metadata:
      labels:
        app.kubernetes.io/name: capstan-agent
    spec:
      serviceAccountName: capstan-agent
      nodeSelector:
        kubernetes.io/os: linux
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: agent
          # A placeholder, replaced by the --image of "capstanctl init".
          image: registry.invalid/capstan:unset
          command: [/capstan-agent]
          args:
            - --metrics-bind-address=:8080
            - --health-probe-bind-address=:8081
          ports:
            - name: metrics
              containerPort: 8080
            - name: probes
              containerPort: 8081
          livenessProbe:
            httpGet:
              path: /healthz
              port: probes
            initialDelaySeconds: 15
            periodSeconds: 20
            timeoutSeconds: 5
          readinessProbe:
            httpGet:
              path: /readyz
              port: probes
            timeoutSeconds: 5
          resources:
            requests:
              cpu: 50m
              memory: 128Mi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - name: tmp
              mountPath: /tmp
      volumes:
        - name: tmp
          emptyDir: {}
