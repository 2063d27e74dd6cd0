# The module fills in the queue's URL and the topic's ARN. Keep secrets out of this file: they go in Secrets Manager.
timezone: Europe/London
ledger: postgres://despatch@shop.example.eu-west-2.rds.amazonaws.com/despatch?sslmode=verify-full&sslrootcert=/etc/ssl/rds.pem
queue:
  url: "${queue_url}"
amazon:
  seller_id: MERCHANT-TOKEN
  client_id: CLIENT-ID
warehouse:
  - file: s3://example-exports/despatches/{date}.csv
alerts:
  sns_topic_arn: "${topic_arn}"
listen: 0.0.0.0:8480
public_url: https://despatch.example.com
