# For `promtool test rules`. Each case holds one thing that must fire and its near misses.
rule_files:
  - ../../deploy/prometheus/recording.rules.yml
  - ../../deploy/prometheus/alerts.rules.yml
evaluation_interval: 1m
group_eval_order: [stream-eval-fleet, stream-eval-forecasts, stream-eval-pipeline]

tests:
  - name: drift alarms name the series and the cause, unless their worker is catching up
    interval: 1m
    input_series:
      - {series: 'stream_eval_catching_up{job="j", instance="a"}', values: 0x30}
      - {series: 'stream_eval_catching_up{job="j", instance="b"}', values: 1x30}
      - {series: 'stream_eval_alarm{job="j", instance="a", series="a \"b\" \\", kind="predictability"}', values: _ _ 1x3 stale}
      - {series: 'stream_eval_alarm_before{job="j", instance="a", series="a \"b\" \\", kind="predictability"}', values: _ _ 0.8x3 stale}
      - {series: 'stream_eval_alarm_after{job="j", instance="a", series="a \"b\" \\", kind="predictability"}', values: _ _ 0.5x3 stale}
      - {series: 'stream_eval_alarm{job="j", instance="a", series="north", model="m", kind="model"}', values: _ _ 1x3 stale}
      - {series: 'stream_eval_alarm_before{job="j", instance="a", series="north", model="m", kind="model"}', values: _ _ 1.1x3 stale}
      - {series: 'stream_eval_alarm_after{job="j", instance="a", series="north", model="m", kind="model"}', values: _ _ 3x3 stale}
      - {series: 'stream_eval_alarm{job="j", instance="b", series="restoring", kind="predictability"}', values: 1x30}
      - {series: 'stream_eval_alarm{job="j", instance="b", series="restoring", model="m", kind="model"}', values: 1x30}
    alert_rule_test:
      - {eval_time: 1m, alertname: PredictabilityDrift}
      - {eval_time: 1m, alertname: ModelDegraded}
      - eval_time: 2m
        alertname: PredictabilityDrift
        exp_alerts:
          - exp_labels: {job: j, series: 'a "b" \', kind: predictability, severity: info}
            exp_annotations:
              summary: 'a "b" \: the data got harder to predict'
              description: SCP went from 0.80 to 0.50. Retraining alone is unlikely to help.
              runbook_url: docs/runbook.md#predictabilitydrift
      # The alarm has been gone for a few minutes, as in a restart.
      - eval_time: 10m
        alertname: ModelDegraded
        exp_alerts:
          - exp_labels: {job: j, series: north, model: m, kind: model, severity: warning}
            exp_annotations:
              summary: "north: model m got worse than the data explains"
              description: MSE over its lower bound went from 1.10 to 3.00. Check the model's inputs, or retrain it.
              runbook_url: docs/runbook.md#modeldegraded
      - {eval_time: 20m, alertname: PredictabilityDrift}
      - {eval_time: 20m, alertname: ModelDegraded}

  - name: bias must be large, lasting and seen at enough targets
    interval: 1m
    input_series:
      - {series: 'stream_eval_series_bias{job="j", series="low", model="m", window="168"}', values: -9x70}
      - {series: 'stream_eval_series_mae{job="j", series="low", model="m", window="168"}', values: 10x70}
      - {series: 'stream_eval_series_horizon_n{job="j", series="low", model="m", window="168", horizon="1"}', values: 168x70}
      - {series: 'stream_eval_series_bias{job="j", series="slight", model="m", window="168"}', values: 7x70}
      - {series: 'stream_eval_series_mae{job="j", series="slight", model="m", window="168"}', values: 10x70}
      - {series: 'stream_eval_series_horizon_n{job="j", series="slight", model="m", window="168", horizon="1"}', values: 168x70}
      - {series: 'stream_eval_series_bias{job="j", series="young", model="m", window="168"}', values: 9x70}
      - {series: 'stream_eval_series_mae{job="j", series="young", model="m", window="168"}', values: 10x70}
      - {series: 'stream_eval_series_horizon_n{job="j", series="young", model="m", window="168", horizon="1"}', values: 60x70}
      - {series: 'stream_eval_series_horizon_n{job="j", series="young", model="m", window="168", horizon="2"}', values: 60x70}
      - {series: 'stream_eval_series_bias{job="j", series="perfect", model="m", window="168"}', values: 0x70}
      - {series: 'stream_eval_series_mae{job="j", series="perfect", model="m", window="168"}', values: 0x70}
      - {series: 'stream_eval_series_horizon_n{job="j", series="perfect", model="m", window="168", horizon="1"}', values: 168x70}
    alert_rule_test:
      - {eval_time: 59m, alertname: PersistentBias}
      - eval_time: 61m
        alertname: PersistentBias
        exp_alerts:
          - exp_labels: {job: j, series: low, model: m, window: "168", severity: info}
            exp_annotations:
              summary: "low: model m keeps forecasting too low"
              description: The bias is -90% of the MAE in window 168.
              runbook_url: docs/runbook.md#persistentbias

  - name: a model is judged on the whole fleet, with enough pairs
    interval: 1m
    input_series:
      - {series: 'stream_eval_partitions{job="j", instance="a"}', values: 0x70}
      - {series: 'stream_eval_partitions{job="restoring"}', values: 0x70}
      - {series: 'stream_eval_catching_up{job="restoring"}', values: 1x70}
      # `bad` wins on one worker and loses overall; `good` the reverse.
      - {series: 'stream_eval_part_seasonal_n{job="j", instance="a", model="bad", horizon="1", window="168"}', values: 60x70}
      - {series: 'stream_eval_part_seasonal_n{job="j", instance="b", model="bad", horizon="1", window="168"}', values: 60x70}
      - {series: 'stream_eval_part_seasonal_model_error{job="j", instance="a", model="bad", horizon="1", window="168"}', values: 1x70}
      - {series: 'stream_eval_part_seasonal_model_error{job="j", instance="b", model="bad", horizon="1", window="168"}', values: 119x70}
      - {series: 'stream_eval_part_seasonal_error{job="j", instance="a", model="bad", horizon="1", window="168"}', values: 10x70}
      - {series: 'stream_eval_part_seasonal_error{job="j", instance="b", model="bad", horizon="1", window="168"}', values: 90x70}
      - {series: 'stream_eval_part_seasonal_n{job="j", instance="a", model="good", horizon="1", window="168"}', values: 500x70}
      - {series: 'stream_eval_part_seasonal_model_error{job="j", instance="a", model="good", horizon="1", window="168"}', values: 30x70}
      - {series: 'stream_eval_part_seasonal_model_error{job="j", instance="b", model="good", horizon="1", window="168"}', values: 50x70}
      - {series: 'stream_eval_part_seasonal_error{job="j", instance="a", model="good", horizon="1", window="168"}', values: 10x70}
      - {series: 'stream_eval_part_seasonal_error{job="j", instance="b", model="good", horizon="1", window="168"}', values: 90x70}
      - {series: 'stream_eval_part_seasonal_n{job="j", model="young", horizon="1", window="168"}', values: 99x70}
      - {series: 'stream_eval_part_seasonal_model_error{job="j", model="young", horizon="1", window="168"}', values: 200x70}
      - {series: 'stream_eval_part_seasonal_error{job="j", model="young", horizon="1", window="168"}', values: 100x70}
      - {series: 'stream_eval_part_seasonal_n{job="j", model="undefined", horizon="1", window="168"}', values: 500x70}
      - {series: 'stream_eval_part_seasonal_model_error{job="j", model="undefined", horizon="1", window="168"}', values: 200x70}
      - {series: 'stream_eval_part_seasonal_error{job="j", model="undefined", horizon="1", window="168"}', values: 0x70}
      - {series: 'stream_eval_part_seasonal_n{job="restoring", model="bad", horizon="1", window="168"}', values: 500x70}
      - {series: 'stream_eval_part_seasonal_model_error{job="restoring", model="bad", horizon="1", window="168"}', values: 200x70}
      - {series: 'stream_eval_part_seasonal_error{job="restoring", model="bad", horizon="1", window="168"}', values: 100x70}
    alert_rule_test:
      - {eval_time: 59m, alertname: WorseThanBaseline}
      - eval_time: 65m
        alertname: WorseThanBaseline
        exp_alerts:
          - exp_labels: {job: j, model: bad, window: "168", severity: warning}
            exp_annotations:
              summary: Model bad is worse than repeating the last season
              description: Its skill is -20% in window 168.
              runbook_url: docs/runbook.md#worsethanbaseline

  - name: an interval is judged against its own width
    interval: 1m
    input_series:
      - {series: 'stream_eval_partitions{job="j"}', values: 0x70}
      - {series: 'stream_eval_coverage_nominal{job="j", interval="0.5"}', values: 0.5x70}
      - {series: 'stream_eval_coverage_nominal{job="j", interval="0.95"}', values: 0.95x70}
      - {series: 'stream_eval_part_intervals{job="j", model="m", horizon="1", interval="0.5", window="168"}', values: 100x70}
      - {series: 'stream_eval_part_covered{job="j", model="m", horizon="1", interval="0.5", window="168"}', values: 43x70}
      - {series: 'stream_eval_part_intervals{job="j", model="m", horizon="1", interval="0.95", window="168"}', values: 100x70}
      - {series: 'stream_eval_part_covered{job="j", model="m", horizon="1", interval="0.95", window="168"}', values: 88x70}
      - {series: 'stream_eval_part_intervals{job="j", model="young", horizon="1", interval="0.95", window="168"}', values: 99x70}
      - {series: 'stream_eval_part_covered{job="j", model="young", horizon="1", interval="0.95", window="168"}', values: 9x70}
    alert_rule_test:
      - {eval_time: 59m, alertname: IntervalsTooNarrow}
      - eval_time: 65m
        alertname: IntervalsTooNarrow
        exp_alerts:
          - exp_labels: {job: j, model: m, interval: "0.95", window: "168", severity: info}
            exp_annotations:
              summary: "Model m: the 95% interval is too narrow"
              description: It holds 88% of the actuals in window 168.
              runbook_url: docs/runbook.md#intervalstoonarrow

  - name: overdue actuals, of one series and of most
    interval: 1m
    input_series:
      - {series: 'stream_eval_catching_up{job="j", instance="b"}', values: 1x20}
      - {series: 'stream_eval_series_overdue{job="j", instance="a", series="north"}', values: 1x20}
      - {series: 'stream_eval_series_overdue{job="j", instance="a", series="brief"}', values: 1x5 stale}
      - {series: 'stream_eval_series_overdue{job="j", instance="b", series="restoring"}', values: 1x20}
      - {series: 'stream_eval_partitions{job="large"}', values: 0x20}
      - {series: 'stream_eval_tracked_series{job="large"}', values: 100x20}
      - {series: 'stream_eval_overdue_series{job="large"}', values: 40x9 80x10}
      - {series: 'stream_eval_partitions{job="small"}', values: 0x20}
      - {series: 'stream_eval_tracked_series{job="small"}', values: 3x20}
      - {series: 'stream_eval_overdue_series{job="small"}', values: 2x20}
    alert_rule_test:
      - {eval_time: 9m, alertname: ActualsOverdue}
      - {eval_time: 9m, alertname: MostActualsOverdue}
      - eval_time: 11m
        alertname: ActualsOverdue
        exp_alerts:
          - exp_labels: {job: j, series: north, severity: warning}
            exp_annotations:
              summary: "north: its actuals have stopped"
              description: Its scores and alarms stand still until they resume.
              runbook_url: docs/runbook.md#actualsoverdue
      - eval_time: 18m
        alertname: MostActualsOverdue
        exp_alerts:
          - exp_labels: {job: large, severity: critical}
            exp_annotations:
              summary: Actuals have stopped for 80% of the series
              description: The feed is the likely cause, not the single meters.
              runbook_url: docs/runbook.md#mostactualsoverdue

  - name: rejections must be many, both in number and as a share
    interval: 1m
    input_series:
      - {series: 'stream_eval_records_total{job="j", kind="actuals", outcome="accepted", reason="on_time"}', values: 0+90x20}
      - {series: 'stream_eval_records_total{job="j", kind="actuals", outcome="rejected", reason="future"}', values: 0+10x20}
      - {series: 'stream_eval_records_total{job="j", kind="predictions", outcome="accepted", reason="on_time"}', values: 0+9000x20}
      - {series: 'stream_eval_records_total{job="j", kind="predictions", outcome="rejected", reason="conflict"}', values: 0+10x20}
      - {series: 'stream_eval_records_total{job="quiet", kind="actuals", outcome="rejected", reason="future"}', values: 0 3x19}
    alert_rule_test:
      - {eval_time: 4m, alertname: RecordsRejected}
      - eval_time: 20m
        alertname: RecordsRejected
        exp_alerts:
          - exp_labels: {job: j, kind: actuals, reason: future, severity: warning}
            exp_annotations:
              summary: "actuals are being rejected: future"
              description: That is 10% of those received in 15 minutes.
              runbook_url: docs/runbook.md#recordsrejected

  - name: lag is measured against the rate of work
    interval: 1m
    input_series:
      - {series: 'stream_eval_consumer_lag{job="stalled"}', values: 500x20}
      - {series: 'stream_eval_records_total{job="stalled"}', values: 7x20}
      - {series: 'stream_eval_consumer_lag{job="busy"}', values: 50000x20}
      - {series: 'stream_eval_records_total{job="busy"}', values: 0+1000000x20}
      - {series: 'stream_eval_consumer_lag{job="quiet"}', values: 3x20}
      - {series: 'stream_eval_records_total{job="quiet"}', values: 7x20}
    alert_rule_test:
      - {eval_time: 14m, alertname: ConsumerLag}
      - eval_time: 18m
        alertname: ConsumerLag
        exp_alerts:
          - exp_labels: {job: stalled, severity: warning}
            exp_annotations:
              summary: The workers are 500 Kafka messages behind
              description: At the current rate that is more than five minutes of work.
              runbook_url: docs/runbook.md#consumerlag

  - name: a worker restarts, stops answering, and then none is left
    interval: 1m
    input_series:
      - {series: 'up{job="stream-eval", instance="a"}', values: 1 0 0 1 1 0x4 stale}
    alert_rule_test:
      - {eval_time: 2m, alertname: WorkerDown}
      - eval_time: 9m
        alertname: WorkerDown
        exp_alerts:
          - exp_labels: {job: stream-eval, instance: a, severity: critical}
            exp_annotations:
              summary: Worker a does not answer
              description: Series that no other worker takes over are not being scored.
              runbook_url: docs/runbook.md#workerdown
      - eval_time: 14m
        alertname: WorkerDown
        exp_alerts:
          - exp_labels: {job: stream-eval, severity: critical}
            exp_annotations:
              summary: No worker is running
              description: Series that no other worker takes over are not being scored.
              runbook_url: docs/runbook.md#workerdown

  - name: fleet values exist only while each partition has one owner that has caught up
    interval: 1m
    input_series:
      # By minute: whole, catching up, owned twice, whole, and from then on unowned.
      - {series: 'stream_eval_partitions{job="j", instance="a"}', values: 2x25}
      - {series: 'stream_eval_catching_up{job="j", instance="a"}', values: 0 1 0x23}
      - {series: 'stream_eval_partition_owned{job="j", instance="a", partition="0"}', values: 1x25}
      - {series: 'stream_eval_partition_owned{job="j", instance="a", partition="1"}', values: _ _ 1 stale}
      - {series: 'stream_eval_partition_owned{job="j", instance="b", partition="1"}', values: 1x3 stale}
      - {series: 'stream_eval_n{job="j", instance="a"}', values: 1x25}
      - {series: 'stream_eval_n{job="j", instance="b"}', values: 3x3 stale}
      - {series: 'stream_eval_part_abs_error{job="j", instance="a"}', values: 9x25}
      - {series: 'stream_eval_part_abs_error{job="j", instance="b"}', values: 3x3 stale}
      # Without Kafka, nobody takes over from a worker that is down.
      - {series: 'stream_eval_partitions{job="http", instance="a"}', values: 0x25}
      - {series: 'stream_eval_n{job="http", instance="a"}', values: 1x25}
      - {series: 'stream_eval_part_abs_error{job="http", instance="a"}', values: 1x25}
      - {series: 'up{job="http", instance="b"}', values: 0x25}
    promql_expr_test:
      - {eval_time: 0m, expr: "fleet:stream_eval_mae", exp_samples: [{labels: 'fleet:stream_eval_mae{job="j"}', value: 3}]}
      - {eval_time: 1m, expr: "fleet:stream_eval_mae"}
      - {eval_time: 2m, expr: "fleet:stream_eval_mae"}
      - {eval_time: 3m, expr: "fleet:stream_eval_mae", exp_samples: [{labels: 'fleet:stream_eval_mae{job="j"}', value: 3}]}
      - {eval_time: 4m, expr: "fleet:stream_eval_mae"}
    alert_rule_test:
      - {eval_time: 17m, alertname: FleetIncomplete}
      - eval_time: 22m
        alertname: FleetIncomplete
        exp_alerts:
          - exp_labels: {job: j, severity: critical}
            exp_annotations:
              summary: Part of the state is missing or still being restored
              description: Fleet values, and the alerts that need them, are off until it is whole.
              runbook_url: docs/runbook.md#fleetincomplete
