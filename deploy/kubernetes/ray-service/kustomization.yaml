resources: [ray-service.yaml]
