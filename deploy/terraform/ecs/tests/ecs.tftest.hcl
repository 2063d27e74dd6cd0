# Each run only plans, against a mocked provider. A run costs seconds, so each checks many things.

mock_provider "aws" {
  mock_data "aws_caller_identity" {
    defaults = { account_id = "123456789012" }
  }
  mock_data "aws_partition" {
    defaults = { partition = "aws" }
  }
  mock_data "aws_region" {
    defaults = { region = "eu-west-2" }
  }
  mock_data "aws_sqs_queue" {
    defaults = { arn = "arn:aws:sqs:eu-west-2:123456789012:old-dead" }
  }
  mock_resource "aws_sqs_queue" {
    defaults = { arn = "arn:aws:sqs:eu-west-2:123456789012:new-dead" }
  }
  mock_resource "aws_sns_topic" {
    defaults = { arn = "arn:aws:sns:eu-west-2:123456789012:alerts" }
  }
  mock_resource "aws_cloudwatch_log_group" {
    defaults = { arn = "arn:aws:logs:eu-west-2:123456789012:log-group:log" }
  }
  mock_resource "aws_iam_role" {
    defaults = { arn = "arn:aws:iam::123456789012:role/role" }
  }
  mock_resource "aws_ecs_cluster" {
    defaults = { arn = "arn:aws:ecs:eu-west-2:123456789012:cluster/despatch" }
  }
  mock_resource "aws_ecs_service" {
    defaults = { arn = "arn:aws:ecs:eu-west-2:123456789012:service/despatch/despatch" }
  }
  mock_resource "aws_lb_target_group" {
    defaults = { arn = "arn:aws:elasticloadbalancing:eu-west-2:123456789012:targetgroup/page/1" }
  }
  mock_resource "aws_sfn_state_machine" {
    defaults = { arn = "arn:aws:states:eu-west-2:123456789012:stateMachine:restart" }
  }
}

override_data {
  target = data.aws_sqs_queue.parcels
  values = {
    arn = "arn:aws:sqs:eu-west-2:123456789012:parcels"
    url = "https://sqs.eu-west-2.amazonaws.com/123456789012/parcels"
  }
}

variables {
  image      = "registry.example/despatch:1.0.0"
  queue_name = "parcels"
  subnet_ids = ["subnet-1"]
  secrets = {
    DESPATCH_LEDGER_PASSWORD      = "arn:aws:secretsmanager:eu-west-2:123456789012:secret:rds!db-1-AbCdEf:password::"
    DESPATCH_AMAZON_CLIENT_SECRET = "arn:aws:secretsmanager:eu-west-2:123456789012:secret:amazon-AbCdEf:client_secret::"
    DESPATCH_AMAZON_REFRESH_TOKEN = "arn:aws:secretsmanager:eu-west-2:123456789012:secret:amazon-AbCdEf:refresh_token::"
  }
  config = "ledger: postgres://despatch@db:5432/despatch\nqueue: {url: \"$${queue_url}\"}\nalerts: {sns_topic_arn: \"$${topic_arn}\"} # as typed\n"
}

run "the_least_that_works" {
  command = plan

  assert {
    condition = toset(flatten([for s in jsondecode(aws_iam_role_policy.task.policy).Statement : [for pair in setproduct(s.Action, s.Resource) : join(" ", pair)]])) == toset([
      "sqs:GetQueueAttributes arn:aws:sqs:eu-west-2:123456789012:parcels",
      "sqs:ReceiveMessage arn:aws:sqs:eu-west-2:123456789012:parcels",
      "sqs:ChangeMessageVisibility arn:aws:sqs:eu-west-2:123456789012:parcels",
      "sqs:DeleteMessage arn:aws:sqs:eu-west-2:123456789012:parcels",
      "sqs:GetQueueUrl arn:aws:sqs:eu-west-2:123456789012:new-dead",
      "sqs:GetQueueAttributes arn:aws:sqs:eu-west-2:123456789012:new-dead",
      "sqs:SendMessage arn:aws:sqs:eu-west-2:123456789012:new-dead",
      "sns:GetTopicAttributes arn:aws:sns:eu-west-2:123456789012:alerts",
      "sns:Publish arn:aws:sns:eu-west-2:123456789012:alerts",
    ])
    error_message = "The task role must allow the two queues and the topic, and nothing else."
  }

  assert {
    condition = { for s in jsondecode(aws_iam_role_policy.execution.policy).Statement : join(" ", s.Action) => toset(s.Resource) } == {
      "logs:CreateLogStream logs:PutLogEvents" = toset(["arn:aws:logs:eu-west-2:123456789012:log-group:log:*"])
      "secretsmanager:GetSecretValue" = toset([
        "arn:aws:secretsmanager:eu-west-2:123456789012:secret:amazon-AbCdEf",
        "arn:aws:secretsmanager:eu-west-2:123456789012:secret:rds!db-1-AbCdEf",
      ])
    }
    error_message = "The execution role must allow the log and the two secrets, and nothing else."
  }

  assert {
    condition = jsondecode(aws_ecs_task_definition.despatch.container_definitions)[0].environment == [{
      name  = "DESPATCH_CONFIG_YAML"
      value = "ledger: postgres://despatch@db:5432/despatch\nqueue: {url: \"https://sqs.eu-west-2.amazonaws.com/123456789012/parcels\"}\nalerts: {sns_topic_arn: \"arn:aws:sns:eu-west-2:123456789012:alerts\"} # as typed\n"
    }]
    error_message = "The configuration must arrive as it was typed, with the queue and the topic filled in."
  }

  assert {
    condition = alltrue([for c in jsondecode(aws_ecs_task_definition.despatch.container_definitions) : (
      c.healthCheck.command == ["CMD", "/usr/local/bin/despatch", "health"] && c.stopTimeout == 120 &&
      c.readonlyRootFilesystem && c.mountPoints[0].containerPath == "/tmp" && !c.mountPoints[0].readOnly &&
      { for s in c.secrets : s.name => s.valueFrom } == { for name, arn in var.secrets : name => arn }
    )])
    error_message = "The container needs a health check with no shell, time to stop, a /tmp that it can write, and its secrets."
  }

  assert {
    condition = (
      aws_ecs_service.despatch.desired_count == 2 && aws_ecs_service.despatch.deployment_circuit_breaker[0].rollback &&
      aws_ecs_service.despatch.deployment_minimum_healthy_percent == 100 && aws_ecs_service.despatch.deployment_maximum_percent == 200
    )
    error_message = "A deployment must keep the old tasks until the new ones are healthy."
  }

  assert {
    condition = (
      jsondecode(aws_sqs_queue_redrive_policy.parcels[0].redrive_policy) == { deadLetterTargetArn = "arn:aws:sqs:eu-west-2:123456789012:new-dead", maxReceiveCount = 250 } &&
      endswith(terraform_data.queue_attributes[0].triggers_replace.command, "/123456789012/parcels --attributes ReceiveMessageWaitTimeSeconds=20,MessageRetentionPeriod=1209600")
    )
    error_message = "The queue must long-poll, keep messages for 14 days, and have a redrive policy."
  }

  assert {
    condition     = toset(jsondecode(aws_cloudwatch_event_rule.secret_changed.event_pattern).resources) == toset([for arn in values(var.secrets) : regex("^.*-AbCdEf", arn)])
    error_message = "A change to any secret must be noticed."
  }

  assert {
    condition = (
      jsondecode(aws_sfn_state_machine.restart.definition).States.ReplaceTasks.Parameters.ForceNewDeployment &&
      jsondecode(aws_iam_role_policy.restart.policy).Statement[1].Resource == ["arn:aws:ecs:eu-west-2:123456789012:service/despatch/despatch"]
    )
    error_message = "A changed secret must replace this service's tasks, and no other's."
  }

  assert {
    condition = (
      [for q in aws_cloudwatch_metric_alarm.age.metric_query : q.id if q.return_data] == ["gated"] &&
      contains(aws_cloudwatch_metric_alarm.age.metric_query[*].expression, "(HOUR(age) - 22) * 60 + MINUTE(age) - 30 + summer") &&
      aws_cloudwatch_metric_alarm.age.datapoints_to_alarm == 1 && aws_cloudwatch_metric_alarm.unpolled.treat_missing_data == "breaching" &&
      aws_cloudwatch_metric_alarm.dead_letters.dimensions.QueueName == "despatch-dead-letters"
    )
    error_message = "The alarms must watch the gated age, silence and the new dead-letter queue."
  }

  assert {
    condition     = length(aws_vpc_security_group_ingress_rule.page) == 0 && length(aws_ecs_service.despatch.load_balancer) == 0
    error_message = "With no load balancer, nothing may connect to a task."
  }
}

run "every_option" {
  command = plan

  variables {
    image                  = "210987654321.dkr.ecr.eu-west-1.amazonaws.com/shop/despatch@sha256:0123abcd"
    dead_letter_queue_name = "old-dead"
    fix_queue              = false
    queue_key_arns         = ["arn:aws:kms:eu-west-2:123456789012:key/queue"]
    bucket_key_arns        = ["arn:aws:kms:eu-west-2:123456789012:key/bucket"]
    secret_key_arns        = ["arn:aws:kms:eu-west-2:123456789012:key/secret"]
    age_alarm              = { gated = false }
    alert_emails           = ["ops@example.com"]
    load_balancer = {
      listener_arn      = "arn:aws:elasticloadbalancing:eu-west-2:123456789012:listener/app/office/1/2"
      security_group_id = "sg-1"
      host              = "despatch.example.com"
    }
    config = <<-YAML
      ledger: postgres://despatch@db/despatch
      listen: ":9000"
      queue: {url: "$${queue_url}", payload_buckets: [payloads]}
      warehouse:
        - file: s3://exports/daily/{date}/*.csv
        - file: s3://flat/despatches-{date}.csv
        - {database: "postgres://reader@wms/wms", query: SELECT 1}
      accounts:
        ebay: {kind: ebay, consent_date: 2026-03-25}
        shop: {kind: forward, queue_url: "https://sqs.us-east-2.amazonaws.com/210987654321/shop.fifo"}
    YAML
  }

  assert {
    condition = toset(flatten([for s in jsondecode(aws_iam_role_policy.task.policy).Statement : [
      for pair in setproduct(s.Action, s.Resource) : join(" ", concat(pair, try([s.Condition.StringLike["kms:ViaService"]], []))) if !strcontains(pair[1], ":parcels") && !strcontains(pair[1], ":alerts")
      ]])) == toset([
      "sqs:GetQueueUrl arn:aws:sqs:eu-west-2:123456789012:old-dead",
      "sqs:GetQueueAttributes arn:aws:sqs:eu-west-2:123456789012:old-dead",
      "sqs:SendMessage arn:aws:sqs:eu-west-2:123456789012:old-dead",
      "sqs:GetQueueAttributes arn:aws:sqs:us-east-2:210987654321:shop.fifo",
      "sqs:SendMessage arn:aws:sqs:us-east-2:210987654321:shop.fifo",
      "s3:ListBucket arn:aws:s3:::payloads",
      "s3:ListBucket arn:aws:s3:::exports",
      "s3:ListBucket arn:aws:s3:::flat",
      "s3:GetObject arn:aws:s3:::payloads/*",
      "s3:GetObject arn:aws:s3:::exports/daily/*",
      "s3:GetObject arn:aws:s3:::flat/*",
      "kms:Decrypt arn:aws:kms:eu-west-2:123456789012:key/queue sqs.*.amazonaws.com",
      "kms:GenerateDataKey arn:aws:kms:eu-west-2:123456789012:key/queue sqs.*.amazonaws.com",
      "kms:Decrypt arn:aws:kms:eu-west-2:123456789012:key/bucket s3.*.amazonaws.com",
    ])
    error_message = "The task role must allow just the buckets, queues and keys that were named."
  }

  assert {
    condition = toset(flatten([for s in jsondecode(aws_iam_role_policy.execution.policy).Statement : s.Resource if can(regex("^(ecr|kms):", s.Action[0]))])) == toset([
      "*", "arn:aws:ecr:eu-west-1:210987654321:repository/shop/despatch", "arn:aws:kms:eu-west-2:123456789012:key/secret",
    ])
    error_message = "The execution role must allow the image's repository and the secrets' key."
  }

  assert {
    condition     = length(aws_sqs_queue.dead_letters) + length(aws_sqs_queue_redrive_policy.parcels) + length(terraform_data.queue_attributes) == 0
    error_message = "With fix_queue = false, no queue may be made or changed."
  }

  assert {
    condition = (
      one(aws_ecs_service.despatch.load_balancer).container_port == 9000 && aws_vpc_security_group_ingress_rule.page[0].from_port == 9000 &&
      aws_vpc_security_group_ingress_rule.page[0].referenced_security_group_id == "sg-1" && aws_lb_target_group.page[0].health_check[0].path != "/healthz"
    )
    error_message = "Only the load balancer may reach the configured port, and an overdue slot must not make it replace a task."
  }

  assert {
    condition     = one(aws_cloudwatch_metric_alarm.age.metric_query).return_data && aws_sns_topic_subscription.email["ops@example.com"].protocol == "email"
    error_message = "A plain alarm must watch the age itself, and the address must be subscribed."
  }
}

run "a_fifo_queue_and_a_file_saved_on_windows" {
  command = plan

  variables {
    queue_name = "parcels.fifo"
    config     = "\uFEFFledger: postgres://despatch@db/despatch\r\nqueue:\r\n  url: $${queue_url}\r\nalerts:\r\nwarehouse:\r\naccounts:\r\n"
  }

  assert {
    condition     = aws_sqs_queue.dead_letters[0].fifo_queue && aws_sqs_queue.dead_letters[0].name == "despatch-dead-letters.fifo"
    error_message = "A FIFO queue's dead-letter queue must be FIFO too."
  }
}

run "a_shadow_may_not_send_to_a_forward_queue" {
  command = plan

  variables {
    config = <<-YAML
      shadow: true
      ledger: postgres://despatch@db/despatch
      queue: {url: "$${queue_url}"}
      accounts:
        shop: {kind: forward, queue_url: "https://sqs.eu-west-2.amazonaws.com/123456789012/shop"}
    YAML
  }

  assert {
    condition     = flatten([for s in jsondecode(aws_iam_role_policy.task.policy).Statement : s.Action if endswith(s.Resource[0], ":shop")]) == ["sqs:GetQueueAttributes"]
    error_message = "A shadow may only read a forward queue's attributes, which doctor does."
  }
}

run "wrong_variables_are_refused" {
  command = plan

  variables {
    name            = "Despatch"
    image           = "registry.example/despatch:latest"
    config          = "despatch.yaml"
    secrets         = { DESPATCH_LEDGER_PASSWORD = "the password itself" }
    queue_name      = "https://sqs.eu-west-2.amazonaws.com/123456789012/parcels"
    subnet_ids      = ["vpc-1"]
    outbound_ports  = [5432]
    queue_key_arns  = ["arn:aws:kms:eu-west-2:123456789012:alias/queue"]
    bucket_key_arns = ["*"]
    secret_key_arns = ["1234abcd"]
    alert_emails    = ["a@example.com, b@example.com"]
    age_alarm       = { hour = 24 }
    tasks           = -1
    memory          = 512
    architecture    = "amd64"
  }

  expect_failures = [
    var.name, var.image, var.config, var.secrets, var.queue_name, var.subnet_ids, var.outbound_ports, var.queue_key_arns,
    var.bucket_key_arns, var.secret_key_arns, var.alert_emails, var.age_alarm, var.tasks, var.memory, var.architecture,
  ]
}

run "an_sqlite_ledger_and_a_forward_queue_with_no_arn_are_refused" {
  command = plan

  variables {
    config = "ledger: despatch.db\nqueue: {url: \"$${queue_url}\"}\naccounts: {shop: {kind: forward, queue_url: shop}}"
  }

  expect_failures = [aws_ecs_task_definition.despatch, aws_iam_role_policy.task]
}

run "a_password_in_the_ledgers_url_is_refused" {
  command = plan

  variables {
    config = "ledger: postgres://despatch:secret@db/despatch\nqueue: {url: \"$${queue_url}\"}"
  }

  expect_failures = [aws_ecs_task_definition.despatch]
}

run "another_queue_is_refused" {
  command = plan

  variables {
    config = "ledger: postgres://despatch@db/despatch\nqueue: {url: \"https://sqs.eu-west-2.amazonaws.com/123456789012/other\"}"
  }

  expect_failures = [aws_ecs_task_definition.despatch]
}
