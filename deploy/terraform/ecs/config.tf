# The permissions are worked out from despatch's own configuration, so that the two cannot disagree.

data "aws_caller_identity" "current" {}
data "aws_partition" "current" {}
data "aws_region" "current" {}

locals {
  account   = data.aws_caller_identity.current.account_id
  partition = data.aws_partition.current.partition
  region    = data.aws_region.current.region

  key_arn_pattern = "^arn:aws[a-z-]*:kms:[a-z0-9-]+:\\d{12}:key/[\\w-]+$"

  # despatch gets the text as it was written. Decoding and encoding it would change dates and lose the line numbers.
  config_text = replace(replace(trimprefix(var.config, "\uFEFF"), "$${queue_url}", data.aws_sqs_queue.parcels.url), "$${topic_arn}", aws_sns_topic.alerts.arn)
  settings    = try(yamldecode(trimprefix(var.config, "\uFEFF")), {})

  listen = try(regex("^(?P<host>.*):(?P<port>\\d+)$", local.settings.listen), { host = "127.0.0.1", port = "8480" })
  port   = tonumber(local.listen.port)

  # A shadow forwards nothing, so it is not allowed to.
  shadow = try(local.settings.shadow == true, false)

  payload_buckets = try([for bucket in local.settings.queue.payload_buckets : bucket], [])

  # An export's folder is the part of its key before any date or wildcard.
  export_files = try([for source in local.settings.warehouse : try(tostring(source.file), "")], [])
  exports = [
    for file in compact(local.export_files) : regex("^(?i:s3)://(?P<bucket>[^/]+)/?(?P<folder>(?:[^{*?\\[]*/)?)", file)
    if startswith(lower(file), "s3://")
  ]

  forward_urls   = compact(try([for account in values(local.settings.accounts) : try(tostring(account.queue_url), "")], []))
  forward_queues = [for url in local.forward_urls : try(regex("^https://sqs\\.([a-z0-9-]+)\\.[a-z.]+/(\\d{12})/([\\w-]+(?:\\.fifo)?)/?$", url), null)]
  forward_arns   = [for parts in local.forward_queues : "arn:${local.partition}:sqs:${join(":", parts)}" if parts != null]
}
