apiVersion: apps/v1
kind: Deployment
metadata:
  name: capstan-agent
  namespace: capstan-system
  labels:
    app.kubernetes.io/name: capstan-agent
    app.kubernetes.io/part-of: capstan
spec:
  replicas: 1
  # The old pod stays until the new one has reached the hub. A Lease keeps them from applying at once.
  strategy:
    type: RollingUpdate
    rollingUpdate:
      maxUnavailable: 0
      maxSurge: 1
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
          command: [/capstan-agent, --ready-file=/tmp/ready]
          args:
            - --metrics-bind-address=:8080
            - --health-probe-bind-address=:8081
          env:
            - name: POD_NAME
              valueFrom:
                fieldRef:
                  fieldPath: metadata.name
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
          # Ready means that it has reached the hub. This probe needs no port.
          readinessProbe:
            exec:
              command: [/capstan-agent, --check-ready=/tmp/ready]
            periodSeconds: 10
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
