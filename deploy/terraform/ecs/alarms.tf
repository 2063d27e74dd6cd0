# These are the alarms of the CloudFormation template. A Go test holds the gate's expressions to that file's.

# Not encrypted, since CloudWatch cannot publish under the key that AWS manages for SNS.
resource "aws_sns_topic" "alerts" {
  name = "${var.name}-alerts"
}

resource "aws_sns_topic_subscription" "email" {
  for_each = var.alert_emails

  topic_arn = aws_sns_topic.alerts.arn
  protocol  = "email"
  endpoint  = each.value
}

locals {
  gate = {
    # Metric math knows only UTC. This is the latest Sunday, written so that 25 March is 325.
    sunday = "MONTH(age) * 100 + DATE(age) - IF(DAY(age) == 7, 0, DAY(age))"
    # The clocks change on the last Sundays of March and October, which fall on the 25th or later.
    summer = "IF((sunday >= 325) AND (sunday < 1025), ${var.age_alarm.summer_shift}, 0)"
    # Minutes since the gate opened today; negative before then.
    since = "(HOUR(age) - ${var.age_alarm.hour}) * 60 + MINUTE(age) - ${var.age_alarm.minute} + summer"
    # It closes before a parcel that just missed the last reconciliation is three hours old.
    gated = "IF(IF(since < 0, since + 1440, since) < 180, age, 0)"
  }
}

# It sends no all-clear, since the gate's closing would pass for one.
resource "aws_cloudwatch_metric_alarm" "age" {
  alarm_name        = "${var.name}-old-message"
  alarm_description = "A message has waited three hours. Run `despatch catch-up`. See docs/runbook.md#old_message."

  metric_query {
    id          = "age"
    return_data = !var.age_alarm.gated
    metric {
      namespace   = "AWS/SQS"
      metric_name = "ApproximateAgeOfOldestMessage"
      dimensions  = { QueueName = var.queue_name }
      stat        = "Maximum"
      period      = 300
    }
  }

  dynamic "metric_query" {
    for_each = { for id, expression in local.gate : id => expression if var.age_alarm.gated }
    content {
      id          = metric_query.key
      expression  = metric_query.value
      return_data = metric_query.key == "gated"
    }
  }

  comparison_operator = "GreaterThanThreshold"
  threshold           = 10800
  # The gate reads a datapoint that is late as 0, so any one of the last three periods is enough.
  evaluation_periods  = 3
  datapoints_to_alarm = 1
  treat_missing_data  = "notBreaching" # an empty queue reports no age
  alarm_actions       = [aws_sns_topic.alerts.arn]
}

resource "aws_cloudwatch_metric_alarm" "dead_letters" {
  alarm_name        = "${var.name}-dead-letters"
  alarm_description = "A message is in the dead-letter queue, so its parcel may be unconfirmed. See docs/runbook.md#the-dead-letter-queue."

  namespace           = "AWS/SQS"
  metric_name         = "ApproximateNumberOfMessagesVisible" # SQS's own moves do not count as sends
  dimensions          = { QueueName = local.dead_letter_queue.name }
  statistic           = "Maximum"
  period              = 300
  comparison_operator = "GreaterThanThreshold"
  threshold           = 0
  evaluation_periods  = 1
  treat_missing_data  = "notBreaching"
  alarm_actions       = [aws_sns_topic.alerts.arn]
}

# Every drain ends on empty polls, even on a day with no parcels.
resource "aws_cloudwatch_metric_alarm" "unpolled" {
  alarm_name        = "${var.name}-unpolled"
  alarm_description = "Nothing has drained the queue for a day. Is despatch running? See docs/runbook.md#missed_slot."

  namespace           = "AWS/SQS"
  metric_name         = "NumberOfEmptyReceives"
  dimensions          = { QueueName = var.queue_name }
  statistic           = "Sum"
  period              = 3600
  comparison_operator = "LessThanThreshold"
  threshold           = 1
  evaluation_periods  = 24
  treat_missing_data  = "breaching" # an idle queue reports nothing
  alarm_actions       = [aws_sns_topic.alerts.arn]
  ok_actions          = [aws_sns_topic.alerts.arn]
}
