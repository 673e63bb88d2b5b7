# Only a broken pipeline is critical. A forecast that got worse can wait for working hours.
#
# An alert about one series ignores a worker that is catching up, and one about a model reads fleet
# values, which are absent until the state is whole. `keep_firing_for` bridges those gaps, so that
# a restart neither resolves an alert nor announces it again.
groups:
  - name: stream-eval-forecasts
    rules:
      # The detectors bring their own minimum sample and confirm a drift first, so there is no `for`.
      - alert: PredictabilityDrift
        expr: |
          max by (job, series, kind) (
            stream_eval_alarm{kind="predictability"}
              unless on (job, instance) stream_eval_catching_up == 1
          )
        keep_firing_for: 10m
        labels:
          severity: info
        annotations:
          summary: "{{ $labels.series }}: the data got harder to predict"
          description: >-
            SCP went
            {{- $alarm := printf "{job=%q,series=%q,kind='predictability'}" $labels.job $labels.series }}
            {{- with print "stream_eval_alarm_before" $alarm | query }} from {{ first . | value | printf "%.2f" }}{{ end }}
            {{- with print "stream_eval_alarm_after" $alarm | query }} to {{ first . | value | printf "%.2f" }}{{ end }}.
            Retraining alone is unlikely to help.
          runbook_url: docs/runbook.md#predictabilitydrift

      - alert: ModelDegraded
        expr: |
          max by (job, series, model, kind) (
            stream_eval_alarm{kind="model"} unless on (job, instance) stream_eval_catching_up == 1
          )
        keep_firing_for: 10m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.series }}: model {{ $labels.model }} got worse than the data explains"
          description: >-
            MSE over its lower bound went
            {{- $alarm := printf "{job=%q,series=%q,model=%q}" $labels.job $labels.series $labels.model }}
            {{- with print "stream_eval_alarm_before" $alarm | query }} from {{ first . | value | printf "%.2f" }}{{ end }}
            {{- with print "stream_eval_alarm_after" $alarm | query }} to {{ first . | value | printf "%.2f" }}{{ end }}.
            Check the model's inputs, or retrain it.
          runbook_url: docs/runbook.md#modeldegraded

      # Errors of one target at many horizons move together, so samples are counted at one horizon.
      - alert: PersistentBias
        expr: |
          max by (job, series, model, window) (
            stream_eval_series_bias / stream_eval_series_mae
              and abs(stream_eval_series_bias) > 0.8 * stream_eval_series_mae
              and ignoring (horizon) stream_eval_series_horizon_n >= 100
              unless on (job, instance) stream_eval_catching_up == 1
          )
        for: 1h
        keep_firing_for: 10m
        labels:
          severity: info
        annotations:
          summary: >-
            {{ $labels.series }}: model {{ $labels.model }} keeps forecasting too
            {{ if gt $value 0.0 }}high{{ else }}low{{ end }}
          description: The bias is {{ humanizePercentage $value }} of the MAE in window {{ $labels.window }}.
          runbook_url: docs/runbook.md#persistentbias

      - alert: WorseThanBaseline
        expr: |
          model:stream_eval_skill < -0.05
            and ignoring (horizon)
          sum by (job, model, horizon, step, window) (stream_eval_part_seasonal_n) >= 100
        for: 1h
        keep_firing_for: 10m
        labels:
          severity: warning
        annotations:
          summary: Model {{ $labels.model }} is worse than repeating the last season
          description: Its skill is {{ humanizePercentage $value }} in window {{ $labels.window }}.
          runbook_url: docs/runbook.md#worsethanbaseline

      # Fires when twice as many actuals fall outside as promised, but never for a shortfall under
      # 3 points and always for one over 10.
      - alert: IntervalsTooNarrow
        expr: |
          model:stream_eval_coverage
            < on (job, interval) group_left ()
          max by (job, interval) (
            stream_eval_coverage_nominal - clamp(1 - stream_eval_coverage_nominal, 0.03, 0.1)
          )
            and ignoring (horizon)
          sum by (job, model, horizon, step, window, interval) (stream_eval_part_intervals) >= 100
        for: 1h
        keep_firing_for: 10m
        labels:
          severity: info
        annotations:
          summary: >-
            Model {{ $labels.model }}: the {{ humanizePercentage $labels.interval }} interval is too narrow
          description: It holds {{ humanizePercentage $value }} of the actuals in window {{ $labels.window }}.
          runbook_url: docs/runbook.md#intervalstoonarrow

  - name: stream-eval-pipeline
    rules:
      - alert: ActualsOverdue
        expr: |
          max by (job, series) (
            stream_eval_series_overdue unless on (job, instance) stream_eval_catching_up == 1
          )
        for: 10m
        keep_firing_for: 10m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.series }}: its actuals have stopped"
          description: Its scores and alarms stand still until they resume.
          runbook_url: docs/runbook.md#actualsoverdue

      # Fires before the single series do, so that Alertmanager can mute them all.
      - alert: MostActualsOverdue
        expr: |
          sum by (job) (stream_eval_overdue_series)
            / (sum by (job) (stream_eval_tracked_series) >= 10) > 0.5
            and on (job) fleet:stream_eval_complete
        for: 5m
        keep_firing_for: 10m
        labels:
          severity: critical
        annotations:
          summary: Actuals have stopped for {{ humanizePercentage $value }} of the series
          description: The feed is the likely cause, not the single meters.
          runbook_url: docs/runbook.md#mostactualsoverdue

      - alert: RecordsRejected
        expr: |
          (sum by (job, kind, reason) (increase(stream_eval_records_total{outcome="rejected"}[15m])) >= 10)
            / on (job, kind) group_left ()
          sum by (job, kind) (increase(stream_eval_records_total[15m])) > 0.01
        for: 5m
        # Producers that send once an hour would otherwise raise it anew each time.
        keep_firing_for: 1h
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.kind }} are being rejected: {{ $labels.reason }}"
          description: That is {{ humanizePercentage $value }} of those received in 15 minutes.
          runbook_url: docs/runbook.md#recordsrejected

      # More is waiting than was read in five minutes, which suits any traffic and a stalled reader.
      - alert: ConsumerLag
        expr: |
          sum by (job) (stream_eval_consumer_lag) >= 100
            > sum by (job) (increase(stream_eval_records_total[5m]))
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: The workers are {{ humanize $value }} Kafka messages behind
          description: At the current rate that is more than five minutes of work.
          runbook_url: docs/runbook.md#consumerlag

      - alert: WorkerDown
        expr: up{job="stream-eval"} == 0 or absent(up{job="stream-eval"})
        for: 3m
        labels:
          severity: critical
        annotations:
          summary: "{{ with $labels.instance }}Worker {{ . }} does not answer{{ else }}No worker is running{{ end }}"
          description: Series that no other worker takes over are not being scored.
          runbook_url: docs/runbook.md#workerdown

      # A worker that drops out of DNS is not "down", and alerts that are muted must not stay so unseen.
      - alert: FleetIncomplete
        expr: group by (job) (stream_eval_catching_up) unless on (job) fleet:stream_eval_complete
        for: 15m
        labels:
          severity: critical
        annotations:
          summary: Part of the state is missing or still being restored
          description: Fleet values, and the alerts that need them, are off until it is whole.
          runbook_url: docs/runbook.md#fleetincomplete
