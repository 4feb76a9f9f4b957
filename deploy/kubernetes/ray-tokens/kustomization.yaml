# ../ray-cluster with tokens that Kubernetes judges, in place of a shared one.
resources: [../ray-cluster, access.yaml]
# The binding for reviews names the account's namespace, so set yours here.
namespace: default
patches:
  - target: {kind: RayCluster}
    patch: |
      - {op: replace, path: /spec/authOptions, value: {mode: token, enableK8sTokenAuth: true}}
      - {op: add, path: /spec/headGroupSpec/template/spec/serviceAccountName, value: ray}
      - {op: add, path: /spec/workerGroupSpecs/0/template/spec/serviceAccountName, value: ray}
