resources: [ray-cluster.yaml]
