# With a load balancer, the status page is offered at one host name. Without one, nothing can connect to a task.

resource "aws_lb_target_group" "page" {
  count = var.load_balancer == null ? 0 : 1

  name_prefix = "page-"
  vpc_id      = data.aws_subnet.first.vpc_id
  target_type = "ip"
  protocol    = "HTTP"
  port        = local.port
  # ECS waits this long before it tells a task to stop.
  deregistration_delay = 15

  # ECS replaces a task that fails this check, so it must not be /healthz, which fails while a slot is overdue.
  # Any answer shows that serve is alive, and the usual one is a request to sign in.
  health_check {
    path                = "/alive"
    matcher             = "200-499"
    interval            = 15
    healthy_threshold   = 2
    unhealthy_threshold = 4
  }

  lifecycle {
    create_before_destroy = true
  }
}

resource "aws_lb_listener_rule" "page" {
  count = length(aws_lb_target_group.page)

  listener_arn = var.load_balancer.listener_arn
  priority     = var.load_balancer.priority

  condition {
    host_header {
      values = [var.load_balancer.host]
    }
  }

  action {
    type             = "forward"
    target_group_arn = aws_lb_target_group.page[0].arn
  }
}

resource "aws_vpc_security_group_ingress_rule" "page" {
  count = length(aws_lb_target_group.page)

  description                  = "The status page, from the load balancer"
  security_group_id            = aws_security_group.tasks.id
  referenced_security_group_id = var.load_balancer.security_group_id
  ip_protocol                  = "tcp"
  from_port                    = local.port
  to_port                      = local.port
}

resource "aws_vpc_security_group_egress_rule" "load_balancer" {
  count = length(aws_lb_target_group.page)

  description                  = "The status page of despatch"
  security_group_id            = var.load_balancer.security_group_id
  referenced_security_group_id = aws_security_group.tasks.id
  ip_protocol                  = "tcp"
  from_port                    = local.port
  to_port                      = local.port
}
