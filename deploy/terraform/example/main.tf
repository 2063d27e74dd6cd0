# A whole deployment. Put in your own values, here and in despatch.yaml, and follow docs/ecs.md.

terraform {
  required_providers {
    aws = {
      source  = "hashicorp/aws"
      version = "~> 6.0"
    }
  }
}

provider "aws" {
  region = "eu-west-2"

  default_tags {
    tags = { Application = "despatch" }
  }
}

# Only the secrets' ARNs are read, so their values stay out of the state file.
data "aws_secretsmanager_secret" "despatch" {
  name = "despatch"
}

module "despatch" {
  source = "../ecs"

  image  = "123456789012.dkr.ecr.eu-west-2.amazonaws.com/despatch:1.0.0"
  config = file("${path.module}/despatch.yaml")

  # Nothing reads the queue until this is raised to 2. Do that once doctor passes and any old job has stopped.
  tasks = 0

  queue_name   = "despatches"
  subnet_ids   = ["subnet-0123456789abcdef0", "subnet-0123456789abcdef1"]
  alert_emails = ["ops@example.com"]

  secrets = {
    DESPATCH_LEDGER_PASSWORD      = "${data.aws_secretsmanager_secret.despatch.arn}:ledger_password::"
    DESPATCH_LISTEN_PASSWORD      = "${data.aws_secretsmanager_secret.despatch.arn}:listen_password::"
    DESPATCH_AMAZON_CLIENT_SECRET = "${data.aws_secretsmanager_secret.despatch.arn}:amazon_client_secret::"
    DESPATCH_AMAZON_REFRESH_TOKEN = "${data.aws_secretsmanager_secret.despatch.arn}:amazon_refresh_token::"
  }

  # Leave this out to have no status page.
  load_balancer = {
    listener_arn      = "arn:aws:elasticloadbalancing:eu-west-2:123456789012:listener/app/office/0123456789abcdef/0123456789abcdef"
    security_group_id = "sg-0123456789abcdef0"
    host              = "despatch.example.com"
  }
}

resource "aws_vpc_security_group_ingress_rule" "postgres" {
  description                  = "The ledger of despatch"
  security_group_id            = "sg-0123456789abcdef1" # the database's group
  referenced_security_group_id = module.despatch.security_group_id
  ip_protocol                  = "tcp"
  from_port                    = 5432
  to_port                      = 5432
}

output "despatch" {
  value = module.despatch
}
