resource "aws_ecs_cluster" "despatch" {
  name = var.name
}

resource "aws_cloudwatch_log_group" "despatch" {
  name              = "/ecs/${var.name}"
  retention_in_days = var.log_retention_days
}

resource "aws_ecs_task_definition" "despatch" {
  family                   = var.name
  requires_compatibilities = ["FARGATE"]
  network_mode             = "awsvpc"
  cpu                      = var.cpu
  memory                   = var.memory
  task_role_arn            = aws_iam_role.task.arn
  execution_role_arn       = aws_iam_role.execution.arn
  # ECS cannot roll back to a revision that has been deregistered.
  skip_destroy = true

  runtime_platform {
    operating_system_family = "LINUX"
    cpu_architecture        = var.architecture
  }

  # despatch writes only temporary files. The image's VOLUME line makes this volume its user's own.
  volume {
    name = "tmp"
  }

  container_definitions = jsonencode([{
    name      = "despatch"
    image     = var.image
    command   = ["serve"]
    essential = true

    environment  = [{ name = "DESPATCH_CONFIG_YAML", value = local.config_text }]
    secrets      = [for name, arn in var.secrets : { name = name, valueFrom = arn }]
    portMappings = [{ containerPort = local.port, hostPort = local.port, protocol = "tcp" }]

    # This passes whenever serve answers. A restart would not mend an overdue slot or a ledger that is down.
    healthCheck = {
      command     = ["CMD", "/usr/local/bin/despatch", "health"]
      interval    = 15
      timeout     = 10
      retries     = 4
      startPeriod = 60
    }
    # A stop finishes its open polls and hands the messages back, which can take about 90 s. Fargate allows at most 120.
    stopTimeout = 120

    readonlyRootFilesystem = true
    mountPoints            = [{ sourceVolume = "tmp", containerPath = "/tmp", readOnly = false }]
    linuxParameters        = { capabilities = { drop = ["ALL"] } }

    logConfiguration = {
      logDriver = "awslogs"
      options = {
        awslogs-group         = aws_cloudwatch_log_group.despatch.name
        awslogs-region        = local.region
        awslogs-stream-prefix = "despatch"
        # An outage of CloudWatch Logs must not hold up a run.
        mode            = "non-blocking"
        max-buffer-size = "25m"
      }
    }
  }])

  lifecycle {
    precondition {
      condition     = can(regex("^postgres(ql)?://", local.settings.ledger))
      error_message = "In config, set ledger to postgres://USER@HOST/DATABASE. A task's disk is lost when it stops, and an SQLite ledger with it."
    }
    precondition {
      condition     = !can(regex("^[^/]*//[^/@]*:[^/]*@|[?&]password=", local.settings.ledger))
      error_message = "In config, take the password out of ledger, where anyone who can read the task definition would see it. Give DESPATCH_LEDGER_PASSWORD in secrets."
    }
    precondition {
      condition     = contains(["$${queue_url}", data.aws_sqs_queue.parcels.url], try(local.settings.queue.url, ""))
      error_message = "In config, set queue.url to \"$${queue_url}\". The tasks may read only the queue in queue_name."
    }
    precondition {
      condition     = try(local.settings.queue.dead_letter_url, null) == null
      error_message = "In config, remove queue.dead_letter_url, and give that queue's name as dead_letter_queue_name. despatch finds it in the redrive policy."
    }
    precondition {
      condition     = try(coalesce(local.settings.alerts.sns_topic_arn), "$${topic_arn}") == "$${topic_arn}"
      error_message = "In config, set alerts.sns_topic_arn to \"$${topic_arn}\". The tasks may publish only to the module's topic."
    }
    precondition {
      condition     = var.load_balancer == null || contains(["", "0.0.0.0", "[::]"], local.listen.host)
      error_message = "In config, set listen to 0.0.0.0:8480, or the load balancer cannot reach the page."
    }
  }
}

resource "aws_ecs_service" "despatch" {
  name            = var.name
  cluster         = aws_ecs_cluster.despatch.arn
  task_definition = aws_ecs_task_definition.despatch.arn
  launch_type     = "FARGATE"
  desired_count   = var.tasks
  propagate_tags  = "SERVICE"

  # An old task stops only once a new one is healthy. The ledger's lock keeps the two from working at once.
  deployment_minimum_healthy_percent = 100
  deployment_maximum_percent         = 200
  wait_for_steady_state              = true
  health_check_grace_period_seconds  = 60

  deployment_circuit_breaker {
    enable   = true
    rollback = true
  }

  network_configuration {
    subnets          = var.subnet_ids
    security_groups  = [aws_security_group.tasks.id]
    assign_public_ip = var.assign_public_ip
  }

  dynamic "load_balancer" {
    for_each = aws_lb_target_group.page
    content {
      target_group_arn = load_balancer.value.arn
      container_name   = "despatch"
      container_port   = local.port
    }
  }

  # serve does a run as soon as it starts, so all that it needs must be there first.
  depends_on = [
    aws_iam_role_policy.task,
    aws_iam_role_policy.execution,
    aws_vpc_security_group_egress_rule.tasks,
    aws_vpc_security_group_ingress_rule.page,
    aws_sqs_queue_redrive_policy.parcels,
    aws_lb_listener_rule.page,
  ]
}
