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
#  other_marketplaces: [DE]
# Further accounts, as examples. Remove the # from the lines that you need.
#accounts:
#  ebay:
#    kind: ebay
#    client_id: EBAY-CLIENT-ID
#    client_secret_file: secrets/ebay-client-secret
#    refresh_token_file: secrets/ebay-refresh-token
#  bq:
#    kind: mirakl
#    channels: ["B&Q"]
#    endpoint: https://marketplace.kingfisher.com
#    api_key_file: secrets/bq-api-key
#  shop:
#    kind: forward
#    channels: [Shopify]
#    queue_url: https://sqs.eu-west-2.amazonaws.com/123456789012/shopify-despatches
warehouse:
  - file: /srv/exports/despatches-{date}.csv
alerts:
  sns_topic_arn: arn:aws:sns:eu-west-2:123456789012:despatches-alerts
  # heartbeat_url_file: secrets/heartbeat-url
