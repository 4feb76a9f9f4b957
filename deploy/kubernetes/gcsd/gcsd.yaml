# Three gcsd on one Redis: a leader and two standbys. Clients use gcsd:7379.
#
#   kubectl create secret generic gcsd --from-literal=token=... --from-literal=redis-password=...
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: gcsd
spec:
  serviceName: gcsd-peers
  replicas: 3
  # No server is ready while the store is down, and that must not keep the others from starting.
  podManagementPolicy: Parallel
  minReadySeconds: 5
  selector:
    matchLabels: {app.kubernetes.io/name: gcsd}
  template:
    metadata:
      labels: {app.kubernetes.io/name: gcsd}
    spec:
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65534
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: DoNotSchedule
          nodeTaintsPolicy: Honor
          labelSelector:
            matchLabels: {app.kubernetes.io/name: gcsd}
      containers:
        - name: gcsd
          image: gcsd:0.1.0  # From packaging/gcsd.Containerfile.
          command: [gcsd]
          args:
            - --listen=0.0.0.0:7379
            - --http=0.0.0.0:7380
            - --advertise=$(POD_IP)
            - --store=redis://redis:6379
            - --wait-for-store=24h
            - --redis-password-file=/etc/gcsd/redis-password
            - --token-file=/etc/gcsd/token
            - --memory-quota=1073741824
            - --log-format=json
          env:
            - name: POD_IP
              valueFrom:
                fieldRef: {fieldPath: status.podIP}
          ports:
            - {name: grpc, containerPort: 7379}
            - {name: http, containerPort: 7380}
          # Liveness asks only whether the process works. If it asked about the store, an outage would
          # kill every copy of the data that could repair it.
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 10
            timeoutSeconds: 6
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 1
            failureThreshold: 3
          resources:
            requests: {cpu: "1", memory: 3Gi}
            limits: {memory: 3Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: secrets, mountPath: /etc/gcsd, readOnly: true}
      volumes:
        - name: secrets
          secret: {secretName: gcsd}
---
apiVersion: v1
kind: Service
metadata:
  name: gcsd
spec:
  selector: {app.kubernetes.io/name: gcsd}
  ports:
    - {name: grpc, port: 7379, targetPort: grpc}
---
# Every server, ready or not, for Prometheus and for `gcsctl --server=gcsd-0.gcsd-peers:7379 status`.
apiVersion: v1
kind: Service
metadata:
  name: gcsd-peers
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {app.kubernetes.io/name: gcsd}
  ports:
    - {name: grpc, port: 7379}
    - {name: http, port: 7380}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: gcsd
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: gcsd}
