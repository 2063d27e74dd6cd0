variable "name" {
  description = "The name of the cluster and the service, and the start of every other name."
  type        = string
  default     = "despatch"
  nullable    = false

  validation {
    condition     = can(regex("^[a-z]([a-z0-9-]{0,30}[a-z0-9])?$", var.name))
    error_message = "Use up to 32 small letters, digits and hyphens. Begin with a letter, and do not end with a hyphen."
  }
}

variable "image" {
  description = "The image built from deploy/Dockerfile, in ECR or a public registry, with a tag or a digest."
  type        = string
  nullable    = false

  validation {
    condition     = can(regex("^\\S+:[\\w][\\w.-]*$", var.image)) && !endswith(var.image, ":latest")
    error_message = "Name a version, as in REGISTRY/despatch:1.0.0. With latest, a restart could upgrade the ledger unannounced."
  }
}

variable "config" {
  description = "The text of despatch.yaml. The module fills in $${queue_url} and $${topic_arn}, and grants access to the buckets and forward queues that the text names."
  type        = string
  nullable    = false

  validation {
    condition     = can(keys(yamldecode(trimprefix(var.config, "\uFEFF"))))
    error_message = "This must be the text of a YAML file of settings, as file(\"despatch.yaml\") gives it."
  }
}

variable "secrets" {
  description = "The Secrets Manager ARN for each of despatch's secret variables. For one key of a JSON secret, add :KEY:: to the ARN."
  type        = map(string)
  nullable    = false

  validation {
    condition     = alltrue([for arn in values(var.secrets) : can(regex("^arn:aws[a-z-]*:secretsmanager:[a-z0-9-]+:\\d{12}:secret:[\\w/+=.@!-]+-[A-Za-z0-9]{6}(:[^:]+::)?$", arn))])
    error_message = "Each value must be a secret's whole ARN, with the six characters that AWS adds, and optionally :KEY:: after it. Never give the secret itself."
  }

  validation {
    condition     = length(var.secrets) > 0 && alltrue([for name in keys(var.secrets) : can(regex("^[A-Z][A-Z0-9_]*$", name))])
    error_message = "Give the ledger's and each account's secrets, each under the name of its variable, such as DESPATCH_LEDGER_PASSWORD."
  }
}

variable "queue_name" {
  description = "The existing queue that the warehouse writes to, in this account and region."
  type        = string
  nullable    = false

  validation {
    condition     = can(regex("^[\\w-]+(\\.fifo)?$", var.queue_name))
    error_message = "Give the queue's name, not its URL or ARN."
  }
}

variable "dead_letter_queue_name" {
  description = "The queue's dead-letter queue, if it has one. Otherwise the module creates one."
  type        = string
  default     = null

  validation {
    condition     = var.dead_letter_queue_name == null || can(regex("^[\\w-]+(\\.fifo)?$", var.dead_letter_queue_name))
    error_message = "Give the dead-letter queue's name, not its URL or ARN."
  }

  validation {
    condition     = var.dead_letter_queue_name != var.queue_name
    error_message = "A queue cannot be its own dead-letter queue."
  }

  validation {
    condition     = var.fix_queue || var.dead_letter_queue_name != null
    error_message = "With fix_queue = false the module sets no redrive policy, so name the dead-letter queue that the queue already has."
  }
}

variable "fix_queue" {
  description = "Whether to set the queue's long polling, retention and redrive policy. Choose false if other code manages the queue."
  type        = bool
  default     = true
  nullable    = false
}

variable "subnet_ids" {
  description = "The subnets for the tasks, in one VPC and preferably in two zones. They must reach PostgreSQL and the internet."
  type        = list(string)
  nullable    = false

  validation {
    condition     = length(var.subnet_ids) > 0 && alltrue([for id in var.subnet_ids : startswith(id, "subnet-")])
    error_message = "Give at least one subnet's id, such as subnet-0123456789abcdef0."
  }
}

variable "assign_public_ip" {
  description = "Whether each task gets a public address, which it needs in a subnet with no NAT gateway."
  type        = bool
  default     = false
  nullable    = false
}

variable "outbound_ports" {
  description = "The TCP ports that the tasks may connect to. Add your warehouse database's."
  type        = set(number)
  default     = [443, 5432]
  nullable    = false

  validation {
    condition     = contains(var.outbound_ports, 443) && alltrue([for port in var.outbound_ports : port >= 1 && port <= 65535 && port == floor(port)])
    error_message = "Give ports from 1 to 65535. Keep 443, which AWS and the marketplaces need."
  }
}

variable "load_balancer" {
  description = "An existing Application Load Balancer's HTTPS listener and security group, and the host name at which it is to offer the status page."
  type = object({
    listener_arn      = string
    security_group_id = string
    host              = string
    priority          = optional(number)
  })
  default = null

  validation {
    condition     = var.load_balancer == null || can(regex("^arn:aws[a-z-]*:elasticloadbalancing:.+:listener/app/", var.load_balancer.listener_arn))
    error_message = "listener_arn must be the ARN of an Application Load Balancer's listener, not of the load balancer itself."
  }

  validation {
    condition     = var.load_balancer == null || can(regex("^[A-Za-z0-9.-]+$", var.load_balancer.host))
    error_message = "host must be a name such as despatch.example.com, with no https:// and no path."
  }
}

variable "queue_key_arns" {
  description = "The KMS keys of your own that encrypt the queue, its dead-letter queue or a forward account's queue."
  type        = list(string)
  default     = []
  nullable    = false

  validation {
    condition     = alltrue([for arn in var.queue_key_arns : can(regex(local.key_arn_pattern, arn))])
    error_message = "Give each key's ARN, not its id or alias."
  }
}

variable "bucket_key_arns" {
  description = "The KMS keys of your own that encrypt the exports or the payloads."
  type        = list(string)
  default     = []
  nullable    = false

  validation {
    condition     = alltrue([for arn in var.bucket_key_arns : can(regex(local.key_arn_pattern, arn))])
    error_message = "Give each key's ARN, not its id or alias."
  }
}

variable "secret_key_arns" {
  description = "The KMS keys of your own that encrypt the secrets."
  type        = list(string)
  default     = []
  nullable    = false

  validation {
    condition     = alltrue([for arn in var.secret_key_arns : can(regex(local.key_arn_pattern, arn))])
    error_message = "Give each key's ARN, not its id or alias."
  }
}

variable "alert_emails" {
  description = "Who hears of alarms and of despatch's own alerts. AWS sends each a link that must be followed first."
  type        = set(string)
  default     = []
  nullable    = false

  validation {
    condition     = alltrue([for address in var.alert_emails : can(regex("^[^@\\s,]+@[^@\\s,]+$", address))])
    error_message = "Give one address in each entry, such as ops@example.com."
  }
}

variable "age_alarm" {
  description = "When an old message sounds the alarm. A gated alarm watches for three hours from hour:minute, in UTC in winter; summer_shift is 60 to follow European summer time, or 0. Otherwise it watches all day."
  type = object({
    gated        = optional(bool, true)
    hour         = optional(number, 22)
    minute       = optional(number, 30)
    summer_shift = optional(number, 60)
  })
  default  = {}
  nullable = false

  validation {
    condition     = contains(range(24), var.age_alarm.hour) && contains(range(60), var.age_alarm.minute) && contains([0, 60], var.age_alarm.summer_shift)
    error_message = "hour must be 0 to 23, minute 0 to 59, and summer_shift 0 or 60."
  }
}

variable "tasks" {
  description = "How many copies of serve to keep running. With 0, everything is set up and nothing reads the queue."
  type        = number
  default     = 2
  nullable    = false

  validation {
    condition     = contains(range(11), var.tasks)
    error_message = "Give a whole number from 0 to 10. One task does the work at a time, so more than 2 adds little."
  }
}

variable "cpu" {
  description = "Each task's share of a processor, where 1024 is a whole one."
  type        = number
  default     = 512
  nullable    = false

  validation {
    condition     = contains([256, 512, 1024, 2048, 4096], var.cpu)
    error_message = "Give 256, 512, 1024, 2048 or 4096."
  }
}

variable "memory" {
  description = "Each task's memory, in MiB."
  type        = number
  default     = 1024
  nullable    = false

  validation {
    condition     = (var.memory == 512 || var.memory % 1024 == 0) && var.memory >= 2 * var.cpu && var.memory <= min(8 * var.cpu, 30720)
    error_message = "Fargate takes 512 or a multiple of 1024, from 2 to 8 times cpu and at most 30720."
  }
}

variable "architecture" {
  description = "The processor that the image was built for."
  type        = string
  default     = "X86_64"
  nullable    = false

  validation {
    condition     = contains(["X86_64", "ARM64"], var.architecture)
    error_message = "Give X86_64 or ARM64."
  }
}

variable "log_retention_days" {
  description = "How long the logs are kept. It must be one of the periods that CloudWatch Logs offers."
  type        = number
  default     = 90
  nullable    = false
}
