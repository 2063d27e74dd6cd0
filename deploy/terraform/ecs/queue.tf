# The queue is only looked up. It is in no state file, so no plan can replace or destroy it.
data "aws_sqs_queue" "parcels" {
  name = var.queue_name
}

data "aws_sqs_queue" "dead_letters" {
  count = var.dead_letter_queue_name == null ? 0 : 1
  name  = var.dead_letter_queue_name
}

locals {
  fifo = endswith(var.queue_name, ".fifo")
  dead_letter_queue = {
    name = one(concat(data.aws_sqs_queue.dead_letters[*].name, aws_sqs_queue.dead_letters[*].name))
    arn  = one(concat(data.aws_sqs_queue.dead_letters[*].arn, aws_sqs_queue.dead_letters[*].arn))
    url  = one(concat(data.aws_sqs_queue.dead_letters[*].url, aws_sqs_queue.dead_letters[*].url))
  }

  # This is the longest that SQS allows, so setting it can never expire a message.
  retention_seconds = 14 * 24 * 60 * 60
}

resource "aws_sqs_queue" "dead_letters" {
  count = var.dead_letter_queue_name == null ? 1 : 0

  name                      = "${var.name}-dead-letters${local.fifo ? ".fifo" : ""}"
  fifo_queue                = local.fifo
  message_retention_seconds = local.retention_seconds
  receive_wait_time_seconds = 20
  sqs_managed_sse_enabled   = true

  # Each message here may be a parcel that nobody has confirmed.
  lifecycle {
    prevent_destroy = true
  }
}

resource "aws_sqs_queue_redrive_policy" "parcels" {
  count = var.fix_queue ? 1 : 0

  queue_url = data.aws_sqs_queue.parcels.url
  redrive_policy = jsonencode({
    deadLetterTargetArn = local.dead_letter_queue.arn
    # Retries of an unfinished run can receive about 30 times a day. This outlasts a week of them.
    maxReceiveCount = 250
  })
}

# The provider can set these two only on a queue that it owns, and could therefore destroy. So the AWS CLI sets them.
resource "terraform_data" "queue_attributes" {
  count = var.fix_queue ? 1 : 0

  triggers_replace = {
    command = join(" ", [
      "aws sqs set-queue-attributes --region ${local.region} --queue-url ${data.aws_sqs_queue.parcels.url}",
      "--attributes ReceiveMessageWaitTimeSeconds=20,MessageRetentionPeriod=${local.retention_seconds}",
    ])
  }

  provisioner "local-exec" {
    command = self.triggers_replace.command
  }
}
