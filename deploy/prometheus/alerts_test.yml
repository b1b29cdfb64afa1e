# promtool test rules alerts_test.yml
#
# Each case has series that must fire beside series that must not, and lists
# every alert that is firing.
rule_files: [alerts.yml]
evaluation_interval: 1m

tests:
  - name: a server stops answering, then none is found
    interval: 1m
    input_series:
      - {series: 'up{job="svmtree", instance="a"}', values: 1x5 0x5 stale}
      - {series: 'up{job="svmtree", instance="b"}', values: 1x8 0 1 1 stale}
    promql_expr_test:
      - expr: &firing count without (alertstate, severity, job) (ALERTS{alertstate="firing"})
        eval_time: 10m
        exp_samples: [{labels: '{alertname="SvmtreeDown", instance="a"}', value: 1}]
      - expr: *firing
        eval_time: 15m
        exp_samples: [{labels: '{alertname="SvmtreeDown"}', value: 1}]

  - name: the replicas go one after the other, and the worker stays
    interval: 1m
    input_series:
      - {series: 'up{job="svmtree", instance="worker"}', values: 1x20}
      - {series: 'svmtree_serving{job="svmtree", instance="worker"}', values: 0x20}
      - {series: 'svmtree_serving{job="svmtree", instance="a"}', values: 1x3 stale}
      - {series: 'svmtree_serving{job="svmtree", instance="b"}', values: 1x10 stale}
    promql_expr_test:
      - {expr: *firing, eval_time: 10m, exp_samples: []}
      - expr: *firing
        eval_time: 14m
        exp_samples: [{labels: '{alertname="SvmtreeNotServing"}', value: 1}]

  - name: the server's errors count, and the callers' do not
    interval: 1m
    input_series:
      - &up {series: 'up{job="svmtree"}', values: 1x60}
      - {series: 'grpc_server_handled_total{job="svmtree", grpc_service="svmtree", grpc_code="OK"}', values: 0+100x40}
      - {series: 'grpc_server_handled_total{job="svmtree", grpc_service="svmtree", grpc_code="InvalidArgument"}', values: 0+100x40}
      - {series: 'grpc_server_handled_total{job="svmtree", grpc_service="svmtree", grpc_code="Unavailable"}', values: 0x20 0+10x20}
      - {series: 'grpc_server_handled_total{job="other", grpc_service="other", grpc_code="Internal"}', values: 0+100x40}
    promql_expr_test:
      - {expr: *firing, eval_time: 20m, exp_samples: []}
      - expr: *firing
        eval_time: 35m
        exp_samples: [{labels: '{alertname="SvmtreeErrors"}', value: 1}]

  - name: slow single rows count, and slow batches do not
    interval: 1m
    input_series:
      - *up
      - {series: 'svmtree_classify_duration_seconds_bucket{model="slow", batch="1", le="0.001"}', values: 0+90x20}
      - {series: 'svmtree_classify_duration_seconds_bucket{model="slow", batch="1", le="0.1"}', values: 0+100x20}
      - {series: 'svmtree_classify_duration_seconds_bucket{model="slow", batch="1", le="+Inf"}', values: 0+100x20}
      - {series: 'svmtree_classify_duration_seconds_bucket{model="bulk", batch="1025+", le="0.1"}', values: 0x20}
      - {series: 'svmtree_classify_duration_seconds_bucket{model="bulk", batch="1025+", le="+Inf"}', values: 0+100x20}
    promql_expr_test:
      - expr: *firing
        eval_time: 20m
        exp_samples: [{labels: '{alertname="SvmtreeSlow", model="slow"}', value: 1}]

  - name: one failed job fires for half an hour
    interval: 1m
    input_series:
      - *up
      - {series: 'svmtree_jobs_finished_total{state="failed"}', values: 0x10 1x50}
      - {series: 'svmtree_jobs_finished_total{state="cancelled"}', values: 0+1x60}
    promql_expr_test:
      - {expr: *firing, eval_time: 10m, exp_samples: []}
      - expr: *firing
        eval_time: 12m
        exp_samples: [{labels: '{alertname="SvmtreeJobFailed"}', value: 1}]
      - {expr: *firing, eval_time: 45m, exp_samples: []}

  - name: a store that stays away counts, and a blip does not
    interval: 1m
    input_series:
      - *up
      - {series: 'svmtree_store_up{instance="a"}', values: 1 1 0 0 0}
      - {series: 'svmtree_store_up{instance="b"}', values: 1 1 1 1 0}
    promql_expr_test:
      - expr: *firing
        eval_time: 4m
        exp_samples: [{labels: '{alertname="SvmtreeStoreUnreachable", instance="a"}', value: 1}]

  - name: a version fails to load
    interval: 1m
    input_series:
      - *up
      - {series: 'svmtree_models_failed{instance="a"}', values: 0 1 1 1}
      - {series: 'svmtree_models_failed{instance="b"}', values: 0x3}
    promql_expr_test:
      - expr: *firing
        eval_time: 3m
        exp_samples: [{labels: '{alertname="SvmtreeModelNotLoaded", instance="a"}', value: 1}]

  - name: the band share departs either way, given enough rows
    interval: 1m
    input_series:
      - *up
      - {series: 'svmtree_expected_band_ratio{model="steady"}', values: 0.11x40}
      - {series: 'svmtree_training_rows{model="steady"}', values: 4000x40}
      - {series: 'svmtree_root_rows_total{model="steady", band="outside"}', values: 0+86x40}
      - {series: 'svmtree_root_rows_total{model="steady", band="inside"}', values: 0+14x40}
      - {series: 'svmtree_expected_band_ratio{model="risen"}', values: 0.11x40}
      - {series: 'svmtree_training_rows{model="risen"}', values: 4000x40}
      - {series: 'svmtree_root_rows_total{model="risen", band="outside"}', values: 0+75x40}
      - {series: 'svmtree_root_rows_total{model="risen", band="inside"}', values: 0+25x40}
      - {series: 'svmtree_expected_band_ratio{model="fallen"}', values: 0.11x40}
      - {series: 'svmtree_training_rows{model="fallen"}', values: 4000x40}
      - {series: 'svmtree_root_rows_total{model="fallen", band="outside"}', values: 0+99x40}
      - {series: 'svmtree_root_rows_total{model="fallen", band="inside"}', values: 0+1x40}
      - {series: 'svmtree_expected_band_ratio{model="quiet"}', values: 0.11x40}
      - {series: 'svmtree_training_rows{model="quiet"}', values: 4000x40}
      - {series: 'svmtree_root_rows_total{model="quiet", band="inside"}', values: 0+5x40}
    promql_expr_test:
      - expr: *firing
        eval_time: 40m
        exp_samples:
          - {labels: '{alertname="SvmtreeBandDrift", model="risen"}', value: 1}
          - {labels: '{alertname="SvmtreeBandDrift", model="fallen"}', value: 1}

  - name: many rows out of range count, and a few outliers do not
    interval: 1m
    input_series:
      - *up
      - {series: 'svmtree_rows_total{model="shifted"}', values: 0+100x40}
      - {series: 'svmtree_out_of_range_rows_total{model="shifted"}', values: 0+10x40}
      - {series: 'svmtree_rows_total{model="outliers"}', values: 0+100x40}
      - {series: 'svmtree_out_of_range_rows_total{model="outliers"}', values: 0+1x40}
      - {series: 'svmtree_rows_total{model="quiet"}', values: 0+1x40}
      - {series: 'svmtree_out_of_range_rows_total{model="quiet"}', values: 0+1x40}
    promql_expr_test:
      - expr: *firing
        eval_time: 40m
        exp_samples: [{labels: '{alertname="SvmtreeRowsOutOfRange", model="shifted"}', value: 1}]
