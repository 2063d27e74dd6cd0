# Replicas report the same ledger, so each rule takes the greatest and alerts once.
groups:
  - name: despatch
    rules:
      - alert: DespatchDown
        expr: absent(up{job="despatch"} == 1)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No despatch process answers.
          runbook: docs/runbook.md#missed_slot

      - alert: DespatchLedgerUnreadable
        expr: max(despatch_ledger_up) == 0
        for: 3m
        labels: {severity: critical}
        annotations:
          summary: No despatch process can read the ledger, so nothing is being confirmed.
          runbook: docs/runbook.md#cannot-work

      - alert: DespatchSlotOverdue
        expr: max(despatch_overdue_slots) > 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: A scheduled run or reconciliation is overdue.
          runbook: docs/runbook.md#missed_slot

      # The wait lets the reconciliation read back what it has just sent. Each account is held against its own nearest cut-off.
      - alert: DespatchUnconfirmedNearCutOff
        expr: >
          sum by (account) (max by (account, state) (despatch_account_parcels{state=~"owed|sent"})) > 0
          and on (account) (max by (account, marketplace) (despatch_account_cut_off_timestamp_seconds) - time() > 0 < 45 * 60)
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "The cut-off of {{ $labels.account }} is near, with parcels unconfirmed: {{ $value }}."
          runbook: docs/runbook.md#missing

      - alert: DespatchNeedsAPerson
        expr: max by (account, kind) (despatch_account_open_problems) > 0
        labels: {severity: warning}
        annotations:
          summary: "Open problems of the kind {{ $labels.kind }}{{ with $labels.account }} at {{ . }}{{ end }}: {{ $value }}."
          runbook: "docs/runbook.md#{{ $labels.kind }}"

      # A day can have 25 hours.
      - alert: DespatchNothingFinished
        expr: time() - (max by (kind) (despatch_last_finished_timestamp_seconds) > 0) > 26 * 3600
        labels: {severity: critical}
        annotations:
          summary: "No {{ $labels.kind }} has finished for over a day."
          runbook: docs/runbook.md#incomplete

      - alert: DespatchNeverFinished
        expr: max by (kind) (despatch_last_finished_timestamp_seconds) == 0
        for: 26h
        labels: {severity: critical}
        annotations:
          summary: "No {{ $labels.kind }} has ever finished."
          runbook: docs/runbook.md#incomplete

      # That is 3% at Amazon. An account with no limit, such as eBay's, never fires it.
      - alert: DespatchLateRateHigh
        expr: >
          max by (account, marketplace, window) (despatch_account_late_ratio)
          > on (account, marketplace) group_left 0.75 * max by (account, marketplace) (despatch_account_late_limit_ratio)
        labels: {severity: warning}
        annotations:
          summary: >-
            The late rate at {{ $labels.account }}{{ with $labels.marketplace }} {{ . }}{{ end }} over {{ $labels.window }}
            is {{ $value | humanizePercentage }}, which is past three quarters of its limit.
          runbook: docs/runbook.md#late_rate

      - alert: DespatchAlertsUndelivered
        expr: max(despatch_undelivered_alerts) > 0
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: despatch cannot deliver its own alerts. Run `despatch status` to see what is wrong.
