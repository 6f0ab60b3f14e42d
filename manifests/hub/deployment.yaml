apiVersion: apps/v1
kind: Deployment
metadata:
  name: capstan-hub
  namespace: capstan-system
  labels:
    app.kubernetes.io/name: capstan-hub
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: capstan-hub
  template:
    metadata:
      labels:
        app.kubernetes.io/name: capstan-hub
    spec:
      serviceAccountName: capstan-hub
      nodeSelector:
        kubernetes.io/os: linux
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: hub
          # A placeholder, replaced by the --image of "capstanctl init".
          image: registry.invalid/capstan:unset
          command: [/capstan-hub]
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
          # There is no limit. One that you add must leave room for the worker processes: see docs/guarantees.md.
          resources:
            requests:
              cpu: 100m
              memory: 512Mi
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
