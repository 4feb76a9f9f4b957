"""What KubeRay 1.8 gives the head of deploy/kubernetes/ray-cluster, as test_kubernetes checks."""

HEAD_FLAGS = [
    "--head",
    "--block",
    "--dashboard-agent-listen-port=52365",
    "--dashboard-host=0.0.0.0",
    "--memory=8589934592",
    "--metrics-export-port=8080",
    "--num-cpus=0",
    "--redis-password=$REDIS_PASSWORD",
]
HEAD_ENV = {
    "GCS_HTTP": "0.0.0.0:7380",
    "GCS_MEMORY_QUOTA": "1073741824",
    "RAY_ADDRESS": "127.0.0.1:6379",
    "RAY_AUTH_MODE": "token",
    "RAY_DASHBOARD_ENABLE_K8S_DISK_USAGE": "1",
    "RAY_PORT": "6379",
    "RAY_USAGE_STATS_EXTRA_TAGS": "kuberay_version=v1.8.0;kuberay_crd=RayCluster",
    "RAY_USAGE_STATS_KUBERAY_IN_USE": "1",
}
# Their values are each cluster's own.
OWN_ENV = {
    "KUBERAY_GEN_RAY_START_CMD",
    "RAY_AUTH_TOKEN",
    "RAY_CLOUD_INSTANCE_ID",
    "RAY_CLUSTER_NAME",
    "RAY_CLUSTER_NAMESPACE",
    "RAY_NODE_TYPE_NAME",
    "RAY_REDIS_ADDRESS",
    "RAY_external_storage_namespace",
    "REDIS_PASSWORD",
}
# For liveness and readiness, on the head and on workers.
PROBE = {"path": "/api/healthz", "port": 52365, "scheme": "HTTP"}
# The arguments that the clean-up job gives to cleanup_redis_storage.
CLEAN_UP = ["host", "port", "password", "use_ssl", "storage_namespace"]
