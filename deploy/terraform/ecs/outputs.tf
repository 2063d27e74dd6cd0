output "name" {
  description = "The name of both the cluster and the service, which despatch-task takes."
  value       = aws_ecs_service.despatch.name
}

output "security_group_id" {
  description = "The tasks' security group. Let it in to PostgreSQL, and to any warehouse database."
  value       = aws_security_group.tasks.id
}

output "task_role_arn" {
  description = "The role that despatch runs as. A queue, bucket or key in another account must allow it too."
  value       = aws_iam_role.task.arn
}

output "topic_arn" {
  description = "The topic that gets the alarms and despatch's own alerts."
  value       = aws_sns_topic.alerts.arn
}

output "dead_letter_queue_url" {
  description = "Where unreadable and refused messages go."
  value       = local.dead_letter_queue.url
}

output "log_group" {
  description = "The log of every task, for aws logs tail."
  value       = aws_cloudwatch_log_group.despatch.name
}

output "target_group_arn" {
  description = "The status page's target group, or null with no load balancer."
  value       = one(aws_lb_target_group.page[*].arn)
}
