# The servers of ../gcsd as standbys of a Ray head, with its token and in its Redis namespace.
resources: [../gcsd]
replicas:
  - {name: gcsd, count: 2}
patches:
  - target: {kind: StatefulSet}
    patch: |
      - {op: replace, path: /spec/template/spec/containers/0/args/3, value: "--store=redis://redis:6379?namespace=ray"}
      - {op: replace, path: /spec/template/spec/containers/0/args/6, value: --token-file=/etc/gcsd/auth_token}
      - {op: replace, path: /spec/template/spec/volumes/0/secret/secretName, value: ray}
      # The head founds the cluster, with Ray's settings.
      - {op: add, path: /spec/template/spec/containers/0/args/-, value: --only-join}
