# A RayService whose head runs gcsd on Redis.
#
#   kubectl create secret generic ray --from-literal=auth_token=... --from-literal=redis-password=...
apiVersion: ray.io/v1
kind: RayService
metadata:
  name: ray
spec:
  excludeHeadPodFromServeSvc: true
  serveConfigV2: |
    proxy_location: EveryNode
    applications:
      - name: app
        import_path: app:app
        deployments:
          - {name: App, num_replicas: 2, max_replicas_per_node: 1}
  rayClusterConfig:
    rayVersion: 2.61.0
    authOptions: {mode: token, secretName: ray}
    gcsFaultToleranceOptions:
      redisAddress: redis:6379
      redisPassword:
        valueFrom:
          secretKeyRef: {name: ray, key: redis-password}
    headGroupSpec:
      # Nothing that should outlive the head runs on it.
      rayStartParams: {num-cpus: "0"}
      template:
        spec:
          containers:
            - name: ray-head
              image: ray-gcsd:2.61.0  # From packaging/ray.Containerfile.
              env:
                - {name: GCS_HTTP, value: "0.0.0.0:7380"}
                # As for the standbys, if there are any. A server needs about three times that.
                - {name: GCS_MEMORY_QUOTA, value: "1073741824"}
              resources:
                limits: {cpu: "2", memory: 8Gi}
    workerGroupSpecs:
      - groupName: workers
        replicas: 2
        minReplicas: 2
        maxReplicas: 10
        rayStartParams: {resources: '"{\"worker\": 1}"'}
        template:
          spec:
            containers:
              - name: ray-worker
                image: ray-gcsd:2.61.0
                resources:
                  limits: {cpu: "2", memory: 4Gi}
