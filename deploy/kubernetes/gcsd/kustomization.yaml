resources: [gcsd.yaml]
