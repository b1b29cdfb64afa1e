groups:
  - name: svmtree-service
    rules:
      - alert: SvmtreeDown
        expr: up{job="svmtree"} == 0 or absent(up{job="svmtree"})
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: 'Prometheus cannot reach {{ or $labels.instance "any server" }}.'
          action: Read the end of its log. A server that refuses to start says why.

      - alert: SvmtreeNotServing
        # A replica that is gone leaves discovery, so SvmtreeDown is quiet while a worker is up.
        expr: max(svmtree_serving{job="svmtree"}) == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No replica is ready to answer calls.
          action: Start the serving replicas, or read in their logs why they are not ready.

      - alert: SvmtreeErrors
        # The other codes are the caller's mistakes.
        expr: |
          sum(rate(grpc_server_handled_total{job="svmtree", grpc_service!~"grpc.*", grpc_code=~"Unknown|Internal|Unavailable|DataLoss|DeadlineExceeded"}[5m]))
            / sum(rate(grpc_server_handled_total{job="svmtree", grpc_service!~"grpc.*"}[5m])) > 0.01
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $value | humanizePercentage }} of calls fail on the server's side."
          action: If svmtree_shed_total is rising, add replicas. Otherwise read the errors in the log.

      - alert: SvmtreeSlow
        expr: |
          histogram_quantile(0.99, sum by (model, version, le) (rate(svmtree_classify_duration_seconds_bucket{batch="1"}[5m]))) > 0.01
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "One-row calls to {{ $labels.model }}@{{ $labels.version }} take {{ $value | humanizeDuration }} at the 99th percentile."
          action: Look for a lack of CPU. Move training to a worker with --role train, or add replicas.

      - alert: SvmtreeJobFailed
        expr: sum(increase(svmtree_jobs_finished_total{state="failed"}[30m])) > 0
        labels: {severity: warning}
        annotations:
          summary: A training job failed in the last half hour. The models in service are unchanged.
          action: Run "svmtree jobs list" for the reason, fix it, and train again.

      - alert: SvmtreeStoreUnreachable
        expr: svmtree_store_up == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot reach its store. It serves loaded models, and nothing else."
          action: Restore the database or its disk. Do not restart the servers, which reconnect by themselves.

      - alert: SvmtreeModelNotLoaded
        expr: svmtree_models_failed > 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} could not load {{ $value }} model versions or files in --import-dir."
          action: Find the cause in the log. Move aliases off a damaged version and delete it, or replace the file and restart.

  - name: svmtree-drift
    rules:
      # Only calls with the usual band count: hard routing or another width says nothing about drift.
      - record: model:svmtree_root_rows:increase15m
        expr: sum by (model, version) (increase(svmtree_root_rows_total[15m]))

      - record: model:svmtree_root_band:ratio15m
        expr: |
          sum by (model, version) (increase(svmtree_root_rows_total{band="inside"}[15m]))
            / model:svmtree_root_rows:increase15m

      - record: model:svmtree_expected_band:ratio
        expr: max by (model, version) (svmtree_expected_band_ratio)

      # How far the live share may stray: 0.02, plus a quarter of the expected
      # share, plus three standard errors for the training rows and the live rows.
      - record: model:svmtree_band_tolerance:ratio
        expr: |
          0.02 + model:svmtree_expected_band:ratio / 4 + 3 * sqrt(
            model:svmtree_expected_band:ratio * (1 - model:svmtree_expected_band:ratio)
              * (1 / max by (model, version) (svmtree_training_rows) + 1 / model:svmtree_root_rows:increase15m))

      - alert: SvmtreeBandDrift
        expr: |
          abs(model:svmtree_root_band:ratio15m - model:svmtree_expected_band:ratio) > model:svmtree_band_tolerance:ratio
            and model:svmtree_root_rows:increase15m >= 200
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The share of rows inside the root's band of {{ $labels.model }}@{{ $labels.version }} is off by {{ $value | humanizePercentage }} of all rows."
          action: Label some recent rows and run "svmtree evaluate". If accuracy has fallen, train on newer data.

      - alert: SvmtreeRowsOutOfRange
        expr: |
          sum by (model, version) (increase(svmtree_out_of_range_rows_total[15m]))
            / (sum by (model, version) (increase(svmtree_rows_total[15m])) >= 200) > 0.02
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $value | humanizePercentage }} of rows sent to {{ $labels.model }}@{{ $labels.version }} lie far outside its training range."
          action: Check the callers' units and column order. If those are right, train on newer data.
