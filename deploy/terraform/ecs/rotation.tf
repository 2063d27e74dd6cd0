# ECS reads a secret only when a task starts. So when one gets a new value, the tasks are replaced.
# EventBridge cannot update a service itself, and a state machine of one step does it with no code to maintain.

resource "aws_cloudwatch_event_rule" "secret_changed" {
  name        = "${var.name}-secret-changed"
  description = "One of despatch's secrets has a new value."
  event_pattern = jsonencode({
    source      = ["aws.secretsmanager"]
    detail-type = ["Secret Label Updated"]
    resources   = local.secret_arns
    detail      = { labelUpdated = ["AWSCURRENT"] }
  })
}

resource "aws_cloudwatch_event_target" "restart" {
  rule     = aws_cloudwatch_event_rule.secret_changed.name
  arn      = aws_sfn_state_machine.restart.arn
  role_arn = aws_iam_role.restart.arn
}

resource "aws_sfn_state_machine" "restart" {
  name     = "${var.name}-restart"
  role_arn = aws_iam_role.restart.arn
  definition = jsonencode({
    StartAt = "ReplaceTasks"
    States = {
      ReplaceTasks = {
        Type       = "Task"
        Resource   = "arn:${local.partition}:states:::aws-sdk:ecs:updateService"
        Parameters = { Cluster = aws_ecs_cluster.despatch.arn, Service = aws_ecs_service.despatch.name, ForceNewDeployment = true }
        Retry      = [{ ErrorEquals = ["States.ALL"], IntervalSeconds = 10, MaxAttempts = 6 }]
        End        = true
      }
    }
  })
}

resource "aws_iam_role" "restart" {
  name = "${var.name}-restart-${local.region}"
  assume_role_policy = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Effect    = "Allow"
      Action    = "sts:AssumeRole"
      Principal = { Service = ["events.amazonaws.com", "states.amazonaws.com"] }
    }]
  })
}

resource "aws_iam_role_policy" "restart" {
  name = "despatch"
  role = aws_iam_role.restart.name
  policy = jsonencode({
    Version = "2012-10-17"
    Statement = [
      { Effect = "Allow", Action = ["states:StartExecution"], Resource = [aws_sfn_state_machine.restart.arn] },
      { Effect = "Allow", Action = ["ecs:UpdateService"], Resource = [aws_ecs_service.despatch.arn] },
    ]
  })
}
