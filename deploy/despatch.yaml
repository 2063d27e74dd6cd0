# /etc/despatch/despatch.yaml, for one server. Put in your own values, then run `despatch doctor`.
timezone: Europe/London
ledger: /var/lib/despatch/despatch.db
queue:
  url: https://sqs.eu-west-2.amazonaws.com/123456789012/despatches
amazon:
  seller_id: MERCHANT-TOKEN
  client_id: CLIENT-ID
  client_secret_file: secrets/client-secret
  refresh_token_file: secrets/refresh-token
warehouse:
  - file: /srv/exports/despatches-{date}.csv
alerts:
  sns_topic_arn: arn:aws:sns:eu-west-2:123456789012:despatches-alerts
  # heartbeat_url_file: secrets/heartbeat-url
