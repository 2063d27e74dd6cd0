# The execution role is what ECS may do to start a task: pull the image, read the secrets and write the log.

locals {
  # A value in var.secrets may go on to name a key inside the secret.
  secret_arns = distinct([for value in values(var.secrets) : join(":", slice(split(":", value), 0, 7))])

  repository_arns = [
    for image in regexall("^(?P<account>\\d{12})\\.dkr\\.ecr(?:-fips)?\\.(?P<region>[a-z0-9-]+)\\.[a-z.]+/(?P<name>[^:@]+)", var.image) :
    "arn:${local.partition}:ecr:${image.region}:${image.account}:repository/${image.name}"
  ]

  execution_statements = [
    {
      Action   = ["logs:CreateLogStream", "logs:PutLogEvents"]
      Resource = ["${aws_cloudwatch_log_group.despatch.arn}:*"]
    },
    {
      # This action cannot be limited to a repository.
      Action   = ["ecr:GetAuthorizationToken"]
      Resource = [for _ in local.repository_arns : "*"]
    },
    {
      Action   = ["ecr:BatchCheckLayerAvailability", "ecr:BatchGetImage", "ecr:GetDownloadUrlForLayer"]
      Resource = local.repository_arns
    },
    {
      Action   = ["secretsmanager:GetSecretValue"]
      Resource = local.secret_arns
    },
    {
      Action    = ["kms:Decrypt"]
      Resource  = var.secret_key_arns
      Condition = { StringLike = { "kms:ViaService" = "secretsmanager.*.amazonaws.com" } }
    },
  ]
}

resource "aws_iam_role" "execution" {
  name               = "${var.name}-execution-${local.region}"
  assume_role_policy = local.ecs_trust_policy
}

resource "aws_iam_role_policy" "execution" {
  name = "despatch"
  role = aws_iam_role.execution.name
  policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [for s in local.execution_statements : merge({ Effect = "Allow" }, s) if length(s.Resource) > 0]
  })
}
