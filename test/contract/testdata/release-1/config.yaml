# Every configuration key of this release, each with a value of its type. The test only loads it, and calls nothing.
timezone: Europe/London
ledger: postgres://despatch@127.0.0.1:1/despatch
ledger_password_file: secrets/ledger
listen: 127.0.0.1:8480
listen_password_file: secrets/listen
queue:
  url: http://127.0.0.1:1/123456789012/despatches
  dead_letter_url: http://127.0.0.1:1/123456789012/dead
  wait: 10s
  empty_polls: 3
  visibility: 4m
  max_drain: 6m
  payload_buckets: [payloads]
message:
  fields:
    order_number: sale.code
    carrier: "attribute:Courier"
    tracking_number: labels.0.barcode
    service: sale.service
    despatched_at: sale.left
    warehouse: sale.depot
    replaces: sale.corrects
    items: sale.lines
    item_id: product.id
    sku: product.code
    quantity: product.count
  keep: {channel: amazon}
amazon:
  seller_id: A1SELLER
  marketplace_id: A1F83G8C2ARO7P
  client_id: amzn1.application-oa2-client.test
  endpoint: http://127.0.0.1:1
  token_url: http://127.0.0.1:1/token
  client_secret_file: secrets/client-secret
  refresh_token_file: secrets/refresh-token
carriers:
  our van: {code: Other, name: Our van, service: Same day, untracked: true}
feed:
  wait: 30m
  poll: 20s
  settle: 5m
warehouse:
  - name: Leeds
    file: exports/{date}.xlsx
    sheet: Despatches
    columns:
      order_number: A
      carrier: B
      carrier_name: C
      service: D
      tracking_number: E
      despatched_at: F
      despatched_time: G
      warehouse: H
      item_id: I
      sku: J
      quantity: K
      replaces: L
      status: M
      void: N
      return: O
    date_order: MDY
    timezone: America/New_York
    keep: {Channel: Amazon}
    days: [mon, tue, wed, thu, fri, sat, sun]
    closed_dates: [2026-12-25]
  - name: Derby
    sql: postgres://despatch@127.0.0.1:1/wms
    query: SELECT * FROM shipment WHERE shipped_at >= $1 AND shipped_at < $2
    password_env: WMS_PASSWORD
    password_file: secrets/wms
reconcile:
  lookback_days: 4
  cut_off: "23:30"
schedule:
  runs: ["30 17 * * *", "@every 30m"]
  reconcile: ["0 22 * * *"]
alerts:
  webhook_url: http://127.0.0.1:1/webhook
  webhook_url_file: secrets/webhook
  sns_topic_arn: arn:aws:sns:eu-west-2:123456789012:alerts
  heartbeat_url: http://127.0.0.1:1/heartbeat
  heartbeat_url_file: secrets/heartbeat
history:
  keep_days: 365
