rule_files: [rules.yaml]
evaluation_interval: 1m

tests:
  - name: a healthy first evening raises nothing, even with a replica down
    interval: 1m
    input_series:
      - {series: 'up{job="despatch", instance="a"}', values: 1x120}
      - {series: 'up{job="despatch", instance="b"}', values: 0x120}
      - {series: 'despatch_ledger_up{instance="a"}', values: 1x120}
      - {series: despatch_overdue_slots, values: 0x120}
      - {series: 'despatch_account_cut_off_timestamp_seconds{account="amazon", marketplace="UK"}', values: 7200x120}
      # Sent by the run two hours before the cut-off, and by the last call 20 minutes before it.
      - {series: 'despatch_account_parcels{account="amazon", state="sent"}', values: 400x44 0x54 3x4 0x15}
      - {series: 'despatch_account_open_problems{account="amazon", kind="refused"}', values: 0x120}
      - {series: 'despatch_last_finished_timestamp_seconds{kind="run"}', values: 60x120}
      - {series: 'despatch_last_finished_timestamp_seconds{kind="reconcile"}', values: 0x120}
      - {series: 'despatch_account_late_ratio{account="amazon", marketplace="UK", window="10d"}', values: 0.01x120}
      - {series: 'despatch_account_late_limit_ratio{account="amazon", marketplace="UK"}', values: 0.04x120}
      - {series: despatch_undelivered_alerts, values: 0x50 1x2 0x66}
    promql_expr_test:
      - {expr: 'count_over_time(ALERTS{alertstate="firing"}[2h])', eval_time: 2h, exp_samples: []}

  - name: a process that vanishes is missed
    interval: 1m
    input_series:
      - {series: 'up{job="despatch"}', values: 1x10 stale}
    alert_rule_test:
      - {alertname: DespatchDown, eval_time: 15m, exp_alerts: []}
      - alertname: DespatchDown
        eval_time: 16m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: No despatch process answers., runbook: "docs/runbook.md#missed_slot"}

  - name: the ledger is unreadable only when no replica can read it
    interval: 1m
    input_series:
      - {series: 'despatch_ledger_up{instance="a"}', values: 0x20}
      - {series: 'despatch_ledger_up{instance="b"}', values: 1x10 0x9}
    alert_rule_test:
      - {alertname: DespatchLedgerUnreadable, eval_time: 10m, exp_alerts: []}
      - alertname: DespatchLedgerUnreadable
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: No despatch process can read the ledger, so nothing is being confirmed.
              runbook: docs/runbook.md#cannot-work

  - name: parcels left unconfirmed are told of 35 minutes ahead, counted once, and only near their own cut-off
    interval: 1m
    input_series:
      - {series: 'despatch_account_cut_off_timestamp_seconds{account="amazon", marketplace="UK"}', values: 7200x130}
      - {series: 'despatch_account_parcels{account="amazon", state="owed", instance="a"}', values: 5x130}
      - {series: 'despatch_account_parcels{account="amazon", state="owed", instance="b"}', values: 5x130}
      - {series: 'despatch_account_parcels{account="amazon", state="sent", instance="a"}', values: 2x130}
      - {series: 'despatch_account_parcels{account="amazon", state="refused", instance="a"}', values: 9x130}
      - {series: 'despatch_account_cut_off_timestamp_seconds{account="amazon", marketplace="IE"}', values: 7200x130}
      - {series: 'despatch_account_cut_off_timestamp_seconds{account="ebay"}', values: 36000x130}
      - {series: 'despatch_account_parcels{account="ebay", state="owed"}', values: 4x130}
    alert_rule_test:
      - {alertname: DespatchUnconfirmedNearCutOff, eval_time: 80m, exp_alerts: []}
      - alertname: DespatchUnconfirmedNearCutOff
        eval_time: 86m
        exp_alerts:
          - exp_labels: {severity: critical, account: amazon}
            exp_annotations: {summary: "The cut-off of amazon is near, with parcels unconfirmed: 7.", runbook: "docs/runbook.md#missing"}
      - {alertname: DespatchUnconfirmedNearCutOff, eval_time: 125m, exp_alerts: []}

  - name: each trouble names its place in the runbook
    interval: 1m
    input_series:
      - {series: despatch_overdue_slots, values: 1x15}
      - {series: 'despatch_account_open_problems{account="amazon", kind="refused", instance="a"}', values: 2x15}
      - {series: 'despatch_account_open_problems{account="amazon", kind="refused", instance="b"}', values: 2x15}
      - {series: 'despatch_account_late_ratio{account="amazon", marketplace="UK", window="10d"}', values: 0.035x15}
      - {series: 'despatch_account_late_ratio{account="amazon", marketplace="UK", window="30d"}', values: 0.02x15}
      - {series: 'despatch_account_late_limit_ratio{account="amazon", marketplace="UK"}', values: 0.04x15}
      - {series: 'despatch_account_late_ratio{account="ebay", window="10d"}', values: 0.5x15}
      - {series: 'despatch_account_late_ratio{account="bq", window="10d"}', values: 0.08x15}
      - {series: 'despatch_account_late_ratio{account="bq", window="30d"}', values: 0.07x15}
      - {series: 'despatch_account_late_limit_ratio{account="bq"}', values: 0.1x15}
      - {series: 'despatch_account_open_problems{kind="outage"}', values: 1x15}
      - {series: despatch_undelivered_alerts, values: 1x15}
    alert_rule_test:
      - alertname: DespatchSlotOverdue
        eval_time: 2m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: A scheduled run or reconciliation is overdue., runbook: "docs/runbook.md#missed_slot"}
      - alertname: DespatchNeedsAPerson
        eval_time: 1m
        exp_alerts:
          - exp_labels: {severity: warning, account: amazon, kind: refused}
            exp_annotations: {summary: "Open problems of the kind refused at amazon: 2.", runbook: "docs/runbook.md#refused"}
          - exp_labels: {severity: warning, kind: outage}
            exp_annotations: {summary: "Open problems of the kind outage: 1.", runbook: "docs/runbook.md#outage"}
      - alertname: DespatchLateRateHigh
        eval_time: 1m
        exp_alerts:
          - exp_labels: {severity: warning, account: amazon, marketplace: UK, window: 10d}
            exp_annotations:
              summary: The late rate at amazon UK over 10d is 3.5%, which is past three quarters of its limit.
              runbook: docs/runbook.md#late_rate
          - exp_labels: {severity: warning, account: bq, window: 10d}
            exp_annotations:
              summary: The late rate at bq over 10d is 8%, which is past three quarters of its limit.
              runbook: docs/runbook.md#late_rate
      - alertname: DespatchAlertsUndelivered
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: "despatch cannot deliver its own alerts. Run `despatch status` to see what is wrong."}

  - name: a day without finished work is told of, whether or not any ever finished
    interval: 4m
    input_series:
      - {series: 'despatch_last_finished_timestamp_seconds{kind="run"}', values: 60x410}
      - {series: 'despatch_last_finished_timestamp_seconds{kind="reconcile"}', values: 0x410}
    alert_rule_test:
      - {alertname: DespatchNothingFinished, eval_time: 25h, exp_alerts: []}
      - {alertname: DespatchNeverFinished, eval_time: 25h, exp_alerts: []}
      - alertname: DespatchNothingFinished
        eval_time: 27h
        exp_alerts:
          - exp_labels: {severity: critical, kind: run}
            exp_annotations: {summary: No run has finished for over a day., runbook: "docs/runbook.md#incomplete"}
      - alertname: DespatchNeverFinished
        eval_time: 27h
        exp_alerts:
          - exp_labels: {severity: critical, kind: reconcile}
            exp_annotations: {summary: No reconcile has ever finished., runbook: "docs/runbook.md#incomplete"}
