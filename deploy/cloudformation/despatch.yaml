AWSTemplateFormatVersion: "2010-09-09"
Description: The queue that despatch drains, its alarms, and the permissions that despatch needs.

Metadata:
  cfn-lint:
    config:
      ignore_checks:
        - E3035 # older releases do not know RetainExceptOnCreate
        # Newer releases object to the parameters' empty defaults, which the conditions keep from being used.
        - W1030
        - W1031

Parameters:
  AlertEmail:
    Description: Who hears of alarms and of despatch's own alerts. AWS sends a link that must be followed first.
    Type: String
    Default: ""
  ExistingQueueName:
    Description: A queue in this account and region to guard as it is. Leave empty to create one, named after the stack.
    Type: String
    Default: ""
    AllowedPattern: '^([\w-]+(\.fifo)?)?$'
    ConstraintDescription: must be the queue's name, not its URL or ARN
  ExistingDeadLetterQueueName:
    Description: The existing queue's dead-letter queue, if it has one.
    Type: String
    Default: ""
    AllowedPattern: '^([\w-]+(\.fifo)?)?$'
    ConstraintDescription: must be the queue's name, not its URL or ARN
  ExportBucket:
    Description: The bucket that holds the warehouse's exports, if they are on S3.
    Type: String
    Default: ""
    AllowedPattern: "^[a-z0-9.-]*$"
  PayloadBucket:
    Description: The bucket in queue.payload_buckets, if messages point to S3.
    Type: String
    Default: ""
    AllowedPattern: "^[a-z0-9.-]*$"
  QueueKeyArns:
    Description: The ARN of each KMS key of your own that encrypts the existing queue or its dead-letter queue, with commas between.
    Type: CommaDelimitedList
    Default: ""
    AllowedPattern: '^(arn:aws[a-z-]*:kms:[a-z0-9-]+:\d{12}:key/[\w-]+)?$'
    ConstraintDescription: must be keys' ARNs, not their ids or aliases
  BucketKeyArns:
    Description: The ARN of each KMS key of your own that encrypts the exports or the payloads, with commas between.
    Type: CommaDelimitedList
    Default: ""
    AllowedPattern: '^(arn:aws[a-z-]*:kms:[a-z0-9-]+:\d{12}:key/[\w-]+)?$'
    ConstraintDescription: must be keys' ARNs, not their ids or aliases
  ForwardQueueArns:
    Description: The ARN of each forward account's queue, with commas between. They may be in any region or account.
    Type: CommaDelimitedList
    Default: ""
    AllowedPattern: '^(arn:aws[a-z-]*:sqs:[a-z0-9-]+:\d{12}:[\w-]+(\.fifo)?)?$'
    ConstraintDescription: must be queues' ARNs, not their URLs or names
  ForwardKeyArns:
    Description: The ARN of each KMS key of your own that encrypts one of those queues, with commas between.
    Type: CommaDelimitedList
    Default: ""
    AllowedPattern: '^(arn:aws[a-z-]*:kms:[a-z0-9-]+:\d{12}:key/[\w-]+)?$'
    ConstraintDescription: must be keys' ARNs, not their ids or aliases
  AgeAlarm:
    Description: gated watches only the three hours after the last run. plain watches all day, so it fires every afternoon unless runs are under three hours apart.
    Type: String
    Default: gated
    AllowedValues: [gated, plain]
  GateHour:
    Description: With GateMinute, the time in UTC at which the gate opens in winter. Choose an hour after the last run starts.
    Type: Number
    Default: 22
    MinValue: 0
    MaxValue: 23
  GateMinute:
    Type: Number
    Default: 30
    MinValue: 0
    MaxValue: 59
  SummerShift:
    Description: 60 follows British and European summer time. 0 keeps the gate at the same time in UTC all year.
    Type: Number
    Default: 60
    AllowedValues: [0, 60]

Conditions:
  NewQueue: !Equals [!Ref ExistingQueueName, ""]
  HasDeadLetterQueue: !Or [{Condition: NewQueue}, !Not [!Equals [!Ref ExistingDeadLetterQueueName, ""]]]
  HasEmail: !Not [!Equals [!Ref AlertEmail, ""]]
  HasExports: !Not [!Equals [!Ref ExportBucket, ""]]
  HasPayloads: !Not [!Equals [!Ref PayloadBucket, ""]]
  HasQueueKeys: !Not [!Equals [!Join ["", !Ref QueueKeyArns], ""]]
  HasBucketKeys: !Not [!Equals [!Join ["", !Ref BucketKeyArns], ""]]
  HasForwardQueues: !Not [!Equals [!Join ["", !Ref ForwardQueueArns], ""]]
  HasForwardKeys: !Not [!Equals [!Join ["", !Ref ForwardKeyArns], ""]]
  Gated: !Equals [!Ref AgeAlarm, gated]
  Plain: !Equals [!Ref AgeAlarm, plain]

Resources:
  Queue:
    Type: AWS::SQS::Queue
    Condition: NewQueue
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      QueueName: !Ref AWS::StackName
      ReceiveMessageWaitTimeSeconds: 20 # so that a client which forgets still long-polls
      VisibilityTimeout: 300
      MessageRetentionPeriod: 864000 # 10 days
      SqsManagedSseEnabled: true
      RedrivePolicy:
        deadLetterTargetArn: !GetAtt DeadLetterQueue.Arn
        # Retries of an unfinished run can receive about 30 times a day. This outlasts a week of them.
        maxReceiveCount: 250

  DeadLetterQueue:
    Type: AWS::SQS::Queue
    Condition: NewQueue
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      QueueName: !Sub ${AWS::StackName}-dead-letters
      ReceiveMessageWaitTimeSeconds: 20
      MessageRetentionPeriod: 1209600 # 14 days: a message that SQS moves here keeps its age
      SqsManagedSseEnabled: true

  # Not encrypted, since CloudWatch cannot publish under the key that AWS manages for SNS.
  Topic:
    Type: AWS::SNS::Topic
    Properties:
      TopicName: !Sub ${AWS::StackName}-alerts

  Email:
    Type: AWS::SNS::Subscription
    Condition: HasEmail
    Properties:
      TopicArn: !Ref Topic
      Protocol: email
      Endpoint: !Ref AlertEmail

  # It sends no all-clear, since the gate's closing would pass for one.
  GatedAgeAlarm:
    Type: AWS::CloudWatch::Alarm
    Condition: Gated
    Properties:
      AlarmDescription: The last run should be over, yet a message has waited three hours. Run `despatch catch-up`. See docs/runbook.md#old_message.
      Metrics:
        - Id: age
          ReturnData: false
          MetricStat:
            Metric:
              Namespace: AWS/SQS
              MetricName: ApproximateAgeOfOldestMessage
              Dimensions:
                - Name: QueueName
                  Value: !If [NewQueue, !GetAtt Queue.QueueName, !Ref ExistingQueueName]
            Stat: Maximum
            Period: 300
        # Metric math knows only UTC. This is the latest Sunday, written so that 25 March is 325.
        - Id: sunday
          ReturnData: false
          Expression: MONTH(age) * 100 + DATE(age) - IF(DAY(age) == 7, 0, DAY(age))
        # The clocks change on the last Sundays of March and October, which fall on the 25th or later.
        - Id: summer
          ReturnData: false
          Expression: !Sub IF((sunday >= 325) AND (sunday < 1025), ${SummerShift}, 0)
        # Minutes since the gate opened today; negative before then.
        - Id: since
          ReturnData: false
          Expression: !Sub (HOUR(age) - ${GateHour}) * 60 + MINUTE(age) - ${GateMinute} + summer
        # It closes before a parcel that just missed the last reconciliation is three hours old.
        - Id: gated
          ReturnData: true
          Expression: IF(IF(since < 0, since + 1440, since) < 180, age, 0)
      ComparisonOperator: GreaterThanThreshold
      Threshold: 10800
      # The gate reads a datapoint that is late as 0, so any one of the last three periods is enough.
      EvaluationPeriods: 3
      DatapointsToAlarm: 1
      TreatMissingData: notBreaching # an empty queue reports no age
      AlarmActions: [!Ref Topic]

  PlainAgeAlarm:
    Type: AWS::CloudWatch::Alarm
    Condition: Plain
    Properties:
      AlarmDescription: A message has waited three hours. Run `despatch catch-up`. See docs/runbook.md#old_message.
      Namespace: AWS/SQS
      MetricName: ApproximateAgeOfOldestMessage
      Dimensions:
        - Name: QueueName
          Value: !If [NewQueue, !GetAtt Queue.QueueName, !Ref ExistingQueueName]
      Statistic: Maximum
      Period: 300
      ComparisonOperator: GreaterThanThreshold
      Threshold: 10800
      EvaluationPeriods: 1
      TreatMissingData: notBreaching
      AlarmActions: [!Ref Topic]

  DeadLetterAlarm:
    Type: AWS::CloudWatch::Alarm
    Condition: HasDeadLetterQueue
    Properties:
      AlarmDescription: A message is in the dead-letter queue, so its parcel may be unconfirmed. See docs/runbook.md#the-dead-letter-queue.
      Namespace: AWS/SQS
      MetricName: ApproximateNumberOfMessagesVisible # SQS's own moves do not count as sends
      Dimensions:
        - Name: QueueName
          Value: !If [NewQueue, !GetAtt DeadLetterQueue.QueueName, !Ref ExistingDeadLetterQueueName]
      Statistic: Maximum
      Period: 300
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      EvaluationPeriods: 1
      TreatMissingData: notBreaching
      AlarmActions: [!Ref Topic]

  # Every drain ends on empty polls, even on a day with no parcels.
  UnpolledAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: Nothing has drained the queue for a day. Is despatch running? See docs/runbook.md#missed_slot.
      Namespace: AWS/SQS
      MetricName: NumberOfEmptyReceives
      Dimensions:
        - Name: QueueName
          Value: !If [NewQueue, !GetAtt Queue.QueueName, !Ref ExistingQueueName]
      Statistic: Sum
      Period: 3600
      ComparisonOperator: LessThanThreshold
      Threshold: 1
      EvaluationPeriods: 24
      TreatMissingData: breaching # an idle queue reports nothing
      AlarmActions: [!Ref Topic]
      OKActions: [!Ref Topic]

  Policy:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      Description: Lets despatch drain its queue and raise alerts.
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: [sqs:GetQueueAttributes, sqs:ReceiveMessage, sqs:ChangeMessageVisibility, sqs:DeleteMessage]
            Resource: !If
              - NewQueue
              - !GetAtt Queue.Arn
              - !Sub arn:${AWS::Partition}:sqs:${AWS::Region}:${AWS::AccountId}:${ExistingQueueName}
          - !If
            - HasDeadLetterQueue
            - Effect: Allow
              Action: [sqs:GetQueueUrl, sqs:GetQueueAttributes, sqs:SendMessage]
              Resource: !If
                - NewQueue
                - !GetAtt DeadLetterQueue.Arn
                - !Sub arn:${AWS::Partition}:sqs:${AWS::Region}:${AWS::AccountId}:${ExistingDeadLetterQueueName}
            - !Ref AWS::NoValue
          - Effect: Allow
            Action: [sns:Publish, sns:GetTopicAttributes] # doctor counts the subscribers
            Resource: !Ref Topic

  ExportPolicy:
    Type: AWS::IAM::ManagedPolicy
    Condition: HasExports
    Properties:
      Description: Lets despatch read the warehouse's exports.
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: [s3:ListBucket]
            Resource: !Sub arn:${AWS::Partition}:s3:::${ExportBucket}
          - Effect: Allow
            Action: [s3:GetObject]
            Resource: !Sub arn:${AWS::Partition}:s3:::${ExportBucket}/*

  PayloadPolicy:
    Type: AWS::IAM::ManagedPolicy
    Condition: HasPayloads
    Properties:
      Description: Lets despatch read the payloads that messages point to.
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          # Without this, S3 answers 403 for an object that is gone, and despatch cannot tell that from a refusal.
          - Effect: Allow
            Action: [s3:ListBucket]
            Resource: !Sub arn:${AWS::Partition}:s3:::${PayloadBucket}
          - Effect: Allow
            Action: [s3:GetObject]
            Resource: !Sub arn:${AWS::Partition}:s3:::${PayloadBucket}/*

  QueueKeyPolicy:
    Type: AWS::IAM::ManagedPolicy
    Condition: HasQueueKeys
    Properties:
      Description: Lets SQS decrypt the messages that despatch receives, and encrypt its dead letters.
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: [kms:GenerateDataKey, kms:Decrypt]
            Resource: !Ref QueueKeyArns
            Condition:
              StringLike:
                kms:ViaService: sqs.*.amazonaws.com

  BucketKeyPolicy:
    Type: AWS::IAM::ManagedPolicy
    Condition: HasBucketKeys
    Properties:
      Description: Lets S3 decrypt the exports and payloads that despatch reads.
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: [kms:Decrypt]
            Resource: !Ref BucketKeyArns
            Condition:
              StringLike:
                kms:ViaService: s3.*.amazonaws.com

  ForwardPolicy:
    Type: AWS::IAM::ManagedPolicy
    Condition: HasForwardQueues
    Properties:
      Description: Lets despatch forward messages to other programs' queues.
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: [sqs:GetQueueAttributes, sqs:SendMessage] # doctor reads the attributes
            Resource: !Ref ForwardQueueArns

  ForwardKeyPolicy:
    Type: AWS::IAM::ManagedPolicy
    Condition: HasForwardKeys
    Properties:
      Description: Lets SQS encrypt the messages that despatch forwards.
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: [kms:GenerateDataKey, kms:Decrypt] # SQS decrypts a new data key to check it
            Resource: !Ref ForwardKeyArns
            Condition:
              StringLike:
                kms:ViaService: sqs.*.amazonaws.com

Outputs:
  QueueUrl:
    Description: For queue.url, and for the warehouse to send to.
    Condition: NewQueue
    Value: !Ref Queue
  TopicArn:
    Description: For alerts.sns_topic_arn.
    Value: !Ref Topic
  PolicyArn:
    Description: Attach this, and any policy below, to the role or user that despatch runs as.
    Value: !Ref Policy
  ExportPolicyArn:
    Condition: HasExports
    Value: !Ref ExportPolicy
  PayloadPolicyArn:
    Condition: HasPayloads
    Value: !Ref PayloadPolicy
  QueueKeyPolicyArn:
    Condition: HasQueueKeys
    Value: !Ref QueueKeyPolicy
  BucketKeyPolicyArn:
    Condition: HasBucketKeys
    Value: !Ref BucketKeyPolicy
  ForwardPolicyArn:
    Condition: HasForwardQueues
    Value: !Ref ForwardPolicy
  ForwardKeyPolicyArn:
    Condition: HasForwardKeys
    Value: !Ref ForwardKeyPolicy
