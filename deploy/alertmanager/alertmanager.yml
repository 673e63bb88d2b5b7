route:
  receiver: on-call
  # A model that goes stale on a thousand series is one message.
  group_by: [job, alertname, model]
  group_wait: 30s
  group_interval: 15m
  repeat_interval: 24h
  routes:
    - matchers: ['severity="critical"']
      group_interval: 5m
      repeat_interval: 4h

receivers:
  # Alerts show in Alertmanager's own page until this has somewhere to send them, such as
  #   webhook_configs:
  #     - url: https://example.com/hook
  - name: on-call

# Each rule keeps the cause and mutes its symptom.
inhibit_rules:
  - source_matchers: ['alertname="ModelDegraded"']
    target_matchers: ['alertname="PersistentBias"']
    equal: [job, series, model]
  - source_matchers: ['alertname=~"MostActualsOverdue|ConsumerLag"']
    target_matchers: ['alertname="ActualsOverdue"']
    equal: [job]
  - source_matchers: ['alertname="WorkerDown"']
    target_matchers: ['alertname="FleetIncomplete"']
    equal: [job]
