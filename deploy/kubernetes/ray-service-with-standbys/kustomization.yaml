# ../ray-service with two standbys, through which its workers reach whichever server leads.
resources: [../ray-service, ../ray-standbys]
patches:
  - target: {kind: RayService}
    patch: |
      # The standbys follow one namespace, so KubeRay must not start a second cluster beside the first.
      - {op: add, path: /spec/upgradeStrategy, value: {type: None}}
      - {op: add, path: /spec/rayClusterConfig/gcsFaultToleranceOptions/externalStorageNamespace, value: ray}
      - {op: add, path: /spec/rayClusterConfig/workerGroupSpecs/0/rayStartParams/address, value: "gcsd:7379"}
      # RAY_ADDRESS is for drivers. A Service keeps the connections to a silent pod, so the other two
      # have Ray's processes find that out by themselves. Every pod needs them, or it would refuse
      # the others' pings.
      - op: add
        path: /spec/rayClusterConfig/workerGroupSpecs/0/template/spec/containers/0/env
        value:
          - {name: RAY_ADDRESS, value: "gcsd:7379"}
          - {name: RAY_grpc_client_keepalive_time_ms, value: "10000"}
          - {name: RAY_grpc_client_keepalive_timeout_ms, value: "10000"}
      - op: add
        path: /spec/rayClusterConfig/headGroupSpec/template/spec/containers/0/env/-
        value: {name: RAY_grpc_client_keepalive_time_ms, value: "10000"}
      - op: add
        path: /spec/rayClusterConfig/headGroupSpec/template/spec/containers/0/env/-
        value: {name: RAY_grpc_client_keepalive_timeout_ms, value: "10000"}
