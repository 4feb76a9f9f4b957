# ../ray-cluster with two standbys, through which its workers reach whichever server leads.
resources: [../ray-cluster, ../ray-standbys]
patches:
  - target: {kind: RayCluster}
    patch: |
      - {op: add, path: /spec/gcsFaultToleranceOptions/externalStorageNamespace, value: ray}
      - {op: add, path: /spec/workerGroupSpecs/0/rayStartParams/address, value: "gcsd:7379"}
      # RAY_ADDRESS is for drivers. A Service keeps the connections to a silent pod, so the other two
      # have Ray's processes find that out by themselves. Every pod needs them, or it would refuse
      # the others' pings.
      - op: add
        path: /spec/workerGroupSpecs/0/template/spec/containers/0/env
        value:
          - {name: RAY_ADDRESS, value: "gcsd:7379"}
          - {name: RAY_grpc_client_keepalive_time_ms, value: "10000"}
          - {name: RAY_grpc_client_keepalive_timeout_ms, value: "10000"}
      - op: add
        path: /spec/headGroupSpec/template/spec/containers/0/env/-
        value: {name: RAY_grpc_client_keepalive_time_ms, value: "10000"}
      - op: add
        path: /spec/headGroupSpec/template/spec/containers/0/env/-
        value: {name: RAY_grpc_client_keepalive_timeout_ms, value: "10000"}
