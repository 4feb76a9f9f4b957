# Prometheus alert rules. They take the servers of one `job` for one cluster.
groups:
  - name: gcs
    rules:
      - alert: GcsHasNoLeader
        expr: max by (job) (gcs_leader * gcs_ready or 0 * last_over_time(gcs_leader[1d])) == 0
        for: 30s
        labels: {severity: critical}
        annotations:
          summary: "No server of {{ $labels.job }} is answering calls."
      - alert: GcsStorageIsUnhealthy
        expr: gcs_storage_healthy == 0 and gcs_leader == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot store writes. `gcsctl status` says why."
      - alert: GcsHasLostItsStandbys
        expr: gcs_leader == 1 and gcs_standbys == 0 and on (job) max_over_time(gcs_standbys[1d]) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Nobody would take over from {{ $labels.instance }}."
      - alert: GcsHasLostItsSpareHead
        expr: gcs_leader == 1 and gcs_ray_spare_heads == 0 and on (job) max_over_time(gcs_ray_spare_heads[1d]) > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "No spare would replace the Ray head of {{ $labels.job }}."
      - alert: GcsIsNearItsQuota
        expr: gcs_memory_used_bytes > 0.85 * gcs_memory_quota_bytes
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} will soon refuse new data. Raise --memory-quota."
      - alert: GcsCommitsAreSlow
        expr: histogram_quantile(0.99, rate(gcs_commit_duration_seconds_bucket[5m])) > 0.25
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The store of {{ $labels.instance }} takes {{ $value | humanizeDuration }} to commit."
      - alert: GcsCallsAreFailing
        expr: |
          sum by (job) (rate(gcs_requests_total{code=~"INTERNAL|UNAVAILABLE|RESOURCE_EXHAUSTED|DATA_LOSS"}[5m]))
            > 0.01 * sum by (job) (rate(gcs_requests_total[5m]))
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Over 1% of the calls to {{ $labels.job }} fail for a reason of the server's."
      - alert: GcsSubscriberLags
        expr: gcs_subscriber_lag_changes > 100000
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "A subscriber of {{ $labels.instance }} is far behind. `gcsctl status` names it."
      - alert: GcsCheckpointsAreFailing
        expr: gcs_checkpoint_failing == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} cannot write a checkpoint. `gcsctl status` says why."
      - alert: GcsCheckpointIsOld
        expr: gcs_checkpoint_age_seconds > 86400 and changes(gcs_revision[1d] offset 1h) > 0
        labels: {severity: warning}
        annotations:
          summary: "The last checkpoint of {{ $labels.instance }} is over a day old."
      - alert: GcsHistoryIsBehind
        expr: gcs_history_failing == 1 or gcs_history_lag_seconds > 30
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} cannot keep its history up. `gcsctl status` says why."
      - alert: GcsHistoryHasAGap
        expr: increase(gcs_history_gaps_total[1h]) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has left changes out of its history. `gcsctl history` says when."
