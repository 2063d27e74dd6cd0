# The task role is what despatch itself may do. A Go test holds the actions in this file to the calls in the binary.

locals {
  ecs_trust_policy = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Effect    = "Allow"
      Action    = "sts:AssumeRole"
      Principal = { Service = "ecs-tasks.amazonaws.com" }
      Condition = { StringEquals = { "aws:SourceAccount" = local.account } }
    }]
  })

  task_statements = [
    {
      Action   = ["sqs:GetQueueAttributes", "sqs:ReceiveMessage", "sqs:ChangeMessageVisibility", "sqs:DeleteMessage"]
      Resource = [data.aws_sqs_queue.parcels.arn]
    },
    {
      Action   = ["sqs:GetQueueUrl", "sqs:GetQueueAttributes", "sqs:SendMessage"]
      Resource = [local.dead_letter_queue.arn]
    },
    {
      Action   = ["sqs:GetQueueAttributes"]
      Resource = distinct(local.forward_arns)
    },
    {
      Action   = ["sqs:SendMessage"]
      Resource = distinct([for arn in local.forward_arns : arn if !local.shadow])
    },
    {
      Action   = ["sns:Publish", "sns:GetTopicAttributes"]
      Resource = [aws_sns_topic.alerts.arn]
    },
    {
      # Without this, S3 answers 403 for an object that is gone, and despatch cannot tell that from a refusal.
      Action   = ["s3:ListBucket"]
      Resource = distinct([for bucket in concat(local.payload_buckets, local.exports[*].bucket) : "arn:${local.partition}:s3:::${bucket}"])
    },
    {
      Action = ["s3:GetObject"]
      Resource = distinct(concat(
        [for bucket in local.payload_buckets : "arn:${local.partition}:s3:::${bucket}/*"],
        [for export in local.exports : "arn:${local.partition}:s3:::${export.bucket}/${export.folder}*"],
      ))
    },
    {
      Action    = ["kms:Decrypt", "kms:GenerateDataKey"]
      Resource  = var.queue_key_arns
      Condition = { StringLike = { "kms:ViaService" = "sqs.*.amazonaws.com" } }
    },
    {
      Action    = ["kms:Decrypt"]
      Resource  = var.bucket_key_arns
      Condition = { StringLike = { "kms:ViaService" = "s3.*.amazonaws.com" } }
    },
  ]
}

resource "aws_iam_role" "task" {
  name               = "${var.name}-task-${local.region}"
  assume_role_policy = local.ecs_trust_policy
}

resource "aws_iam_role_policy" "task" {
  name = "despatch"
  role = aws_iam_role.task.name
  policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [for s in local.task_statements : merge({ Effect = "Allow" }, s) if length(s.Resource) > 0]
  })

  lifecycle {
    precondition {
      condition     = length(local.forward_arns) == length(local.forward_urls)
      error_message = "In config, each forward account's queue_url must have the form https://sqs.REGION.amazonaws.com/ACCOUNT/NAME."
    }
  }
}
