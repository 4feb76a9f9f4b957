workspace(name = "gcs")

load("//tools:offline.bzl", "gcs_offline_rules")

gcs_offline_rules()
