data "aws_subnet" "first" {
  id = var.subnet_ids[0]
}

resource "aws_security_group" "tasks" {
  name_prefix = "${var.name}-"
  description = "The tasks of despatch"
  vpc_id      = data.aws_subnet.first.vpc_id

  lifecycle {
    create_before_destroy = true
  }
}

# The marketplaces publish no fixed addresses, so only the ports are limited.
resource "aws_vpc_security_group_egress_rule" "tasks" {
  for_each = { for port in var.outbound_ports : tostring(port) => port }

  security_group_id = aws_security_group.tasks.id
  cidr_ipv4         = "0.0.0.0/0"
  ip_protocol       = "tcp"
  from_port         = each.value
  to_port           = each.value
}
