AWSTemplateFormatVersion: "2010-09-09"
Transform: AWS::Serverless-2016-10-31
Description: Heeler, a supervisor for AI agents. See docs/deploying.md.

Parameters:
  GitHubApiUrl:
    Type: String
    Default: https://api.github.com
    Description: For GitHub Enterprise Server, https://HOST/api/v3.
  AlarmEmail:
    Type: String
    Default: ""
    Description: Where alarms are mailed. AWS first mails a link to confirm it.
  AllowBedrock:
    Type: String
    Default: "false"
    AllowedValues: ["true", "false"]
    Description: Whether Heeler may call models on Amazon Bedrock.
  AuditEnforce:
    Type: String
    Default: "false"
    AllowedValues: ["true", "false"]
    Description: Whether writes stop while the audit log does not verify.
  Tracing:
    Type: String
    Default: "true"
    AllowedValues: ["true", "false"]
    Description: Whether invocations are traced with X-Ray.
  LogDays:
    Type: Number
    Default: 30
    AllowedValues: [1, 3, 7, 14, 30, 60, 90, 180, 365, 731, 1827, 3653]
    Description: How long logs are kept.

Conditions:
  MailsAlarms: !Not [!Equals [!Ref AlarmEmail, ""]]
  UsesBedrock: !Equals [!Ref AllowBedrock, "true"]
  Traces: !Equals [!Ref Tracing, "true"]

Globals:
  Function:
    CodeUri: .
    Runtime: python3.13
    Architectures: [x86_64]
    MemorySize: 1024
    Layers: [!Ref Libraries]
    Tracing: !If [Traces, Active, PassThrough]
    LoggingConfig: {LogGroup: !Ref Logs}
    Environment:
      Variables:
        HEELER_TABLE: !Ref Table
        HEELER_BUCKET: !Ref Blobs
        HEELER_TICK_QUEUE: !Ref TickQueue
        HEELER_EFFECTS_QUEUE: !Ref EffectsQueue
        HEELER_EXECUTOR_QUEUE: !Ref ExecutorQueue
        HEELER_MODELS_QUEUE: !Ref ModelsQueue
        HEELER_NOTICES_QUEUE: !Ref NoticesQueue
        HEELER_RUNNER_QUEUE: !Ref RunnerQueue
        HEELER_WEBHOOK_SECRET_ARN: !GetAtt WebhookSecret.Id
        HEELER_AUDIT_KEY_ARN: !GetAtt AuditKey.Id
        HEELER_CREDENTIALS_ARN: !GetAtt Credentials.Id
        HEELER_KMS_KEY_ID: !Ref SecretsKey
        HEELER_PUBLIC_URL: !GetAtt HttpApi.ApiEndpoint
        GITHUB_API_URL: !Ref GitHubApiUrl
        HEELER_AUDIT_ENFORCE: !Ref AuditEnforce
        HEELER_HOME: /tmp/heeler
        POWERTOOLS_SERVICE_NAME: !Ref AWS::StackName
        POWERTOOLS_TRACE_DISABLED: !If [Traces, "false", "true"]

Resources:
  # Data. It outlives the stack, and so do the keys without which it cannot be read or verified.

  Table:
    Type: AWS::DynamoDB::Table
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      BillingMode: PAY_PER_REQUEST
      AttributeDefinitions:
        - {AttributeName: p, AttributeType: S}
        - {AttributeName: s, AttributeType: S}
        - {AttributeName: q, AttributeType: "N"}
        - {AttributeName: d, AttributeType: "N"}
      KeySchema:
        - {AttributeName: p, KeyType: HASH}
        - {AttributeName: s, KeyType: RANGE}
      GlobalSecondaryIndexes:
        - IndexName: due
          KeySchema:
            - {AttributeName: q, KeyType: HASH}
            - {AttributeName: d, KeyType: RANGE}
          Projection: {ProjectionType: INCLUDE, NonKeyAttributes: [k]}
      TimeToLiveSpecification: {AttributeName: t, Enabled: true}
      PointInTimeRecoverySpecification: {PointInTimeRecoveryEnabled: true}

  Blobs:
    Type: AWS::S3::Bucket
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      BucketEncryption:
        ServerSideEncryptionConfiguration:
          - ServerSideEncryptionByDefault: {SSEAlgorithm: AES256}
      PublicAccessBlockConfiguration:
        BlockPublicAcls: true
        BlockPublicPolicy: true
        IgnorePublicAcls: true
        RestrictPublicBuckets: true

  SecretsKey:
    Type: AWS::KMS::Key
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      Description: Encrypts the secrets that Heeler keeps in its table.
      EnableKeyRotation: true

  AuditKey:
    Type: AWS::SecretsManager::Secret
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      Description: Signs Heeler's audit log. 64 hex digits.
      # Changing this makes a new key, which cannot vouch for what the old one signed.
      GenerateSecretString:
        PasswordLength: 64
        ExcludeCharacters: 'ghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ!"#$%&''()*+,-./:;<=>?@[\]^_`{|}~'
        ExcludePunctuation: true
        ExcludeUppercase: true

  WebhookSecret:
    Type: AWS::SecretsManager::Secret
    Properties:
      Description: The secret of Heeler's webhook on GitHub.
      GenerateSecretString: {PasswordLength: 48, ExcludePunctuation: true}

  # It is given no value here, so that no deployment can overwrite the operator's.
  Credentials:
    Type: AWS::SecretsManager::Secret
    Properties:
      Description: The GitHub token and model keys, as one JSON object. See `heeler stack set`.

  # Queues. A message is hidden for just longer than its function can run: the sweep retries sooner anyway.

  TickQueue:
    Type: AWS::SQS::Queue
    Properties:
      VisibilityTimeout: 180
      SqsManagedSseEnabled: true
      RedrivePolicy: {deadLetterTargetArn: !GetAtt TickDeadLetters.Arn, maxReceiveCount: 3}

  TickDeadLetters:
    Type: AWS::SQS::Queue
    Properties: {MessageRetentionPeriod: 1209600, SqsManagedSseEnabled: true}

  EffectsQueue:
    Type: AWS::SQS::Queue
    Properties:
      VisibilityTimeout: 960
      SqsManagedSseEnabled: true
      RedrivePolicy: {deadLetterTargetArn: !GetAtt EffectsDeadLetters.Arn, maxReceiveCount: 3}

  EffectsDeadLetters:
    Type: AWS::SQS::Queue
    Properties: {MessageRetentionPeriod: 1209600, SqsManagedSseEnabled: true}

  ExecutorQueue:
    Type: AWS::SQS::Queue
    Properties:
      VisibilityTimeout: 660
      SqsManagedSseEnabled: true
      RedrivePolicy: {deadLetterTargetArn: !GetAtt ExecutorDeadLetters.Arn, maxReceiveCount: 3}

  ExecutorDeadLetters:
    Type: AWS::SQS::Queue
    Properties: {MessageRetentionPeriod: 1209600, SqsManagedSseEnabled: true}

  ModelsQueue:
    Type: AWS::SQS::Queue
    Properties:
      VisibilityTimeout: 960
      SqsManagedSseEnabled: true
      RedrivePolicy: {deadLetterTargetArn: !GetAtt ModelsDeadLetters.Arn, maxReceiveCount: 3}

  ModelsDeadLetters:
    Type: AWS::SQS::Queue
    Properties: {MessageRetentionPeriod: 1209600, SqsManagedSseEnabled: true}

  NoticesQueue:
    Type: AWS::SQS::Queue
    Properties:
      VisibilityTimeout: 960
      SqsManagedSseEnabled: true
      RedrivePolicy: {deadLetterTargetArn: !GetAtt NoticesDeadLetters.Arn, maxReceiveCount: 3}

  NoticesDeadLetters:
    Type: AWS::SQS::Queue
    Properties: {MessageRetentionPeriod: 1209600, SqsManagedSseEnabled: true}

  # `heeler runner` reads this one. The sweep repeats a message for as long as its work waits.
  RunnerQueue:
    Type: AWS::SQS::Queue
    Properties: {MessageRetentionPeriod: 900, SqsManagedSseEnabled: true}

  # Functions. A lane feeds its own queue, which Lambda would stop as a loop; the runs' budgets end it,
  # and MaximumConcurrency bounds what it can cost meanwhile.

  Libraries:
    Type: AWS::Serverless::LayerVersion
    Metadata: {BuildMethod: makefile, BuildArchitecture: x86_64}
    Properties:
      LayerName: !Sub ${AWS::StackName}-libraries
      Description: The libraries in uv.lock.
      ContentUri: .
      CompatibleRuntimes: [python3.13]
      CompatibleArchitectures: [x86_64]
      RetentionPolicy: Delete

  Logs:
    Type: AWS::Logs::LogGroup
    Properties:
      RetentionInDays: !Ref LogDays

  WebhookFunction:
    Type: AWS::Serverless::Function
    Metadata: {BuildMethod: makefile}
    Properties:
      Description: Verifies, records and queues GitHub's deliveries.
      Handler: heeler_functions.webhook.handler
      Role: !GetAtt WebhookRole.Arn
      Timeout: 10  # GitHub waits no longer

  ApiFunction:
    Type: AWS::Serverless::Function
    Metadata: {BuildMethod: makefile}
    Properties:
      Description: Serves every other route, and the phone app.
      Handler: heeler_functions.api.handler
      Role: !GetAtt ApiRole.Arn
      Timeout: 29  # an HTTP API waits 30 s

  WorkflowFunction:
    Type: AWS::Serverless::Function
    Metadata: {BuildMethod: makefile}
    Properties:
      Description: Takes tasks from state machines.
      Handler: heeler_functions.workflow.handler
      Role: !GetAtt WorkflowRole.Arn
      Timeout: 30

  SweepFunction:
    Type: AWS::Serverless::Function
    Metadata: {BuildMethod: makefile}
    Properties:
      Description: Queues all work that is due.
      Handler: heeler_functions.sweep.handler
      Role: !GetAtt SweepRole.Arn
      Timeout: 55  # over before the next begins
      EventInvokeConfig: {MaximumRetryAttempts: 0}
      Events:
        EveryMinute:
          Type: Schedule
          Properties: {Schedule: rate(1 minute)}

  TickFunction:
    Type: AWS::Serverless::Function
    Metadata: {BuildMethod: makefile}
    Properties:
      Description: Steps runs.
      Handler: heeler_functions.tick.handler
      Role: !GetAtt TickRole.Arn
      Timeout: 120  # ten runs, each for its slice
      RecursiveLoop: Allow
      Events:
        Hints:
          Type: SQS
          Properties:
            Queue: !GetAtt TickQueue.Arn
            BatchSize: 10
            FunctionResponseTypes: [ReportBatchItemFailures]
            ScalingConfig: {MaximumConcurrency: 20}

  EffectsFunction:
    Type: AWS::Serverless::Function
    Metadata: {BuildMethod: makefile}
    Properties:
      Description: Polls repositories, evaluates pull requests and answers state machines.
      Handler: heeler_functions.effects.handler
      Role: !GetAtt EffectsRole.Arn
      Timeout: 900  # outlasts the longest lease; one message at a time, so that none waits behind it
      RecursiveLoop: Allow
      Events:
        Hints:
          Type: SQS
          Properties:
            Queue: !GetAtt EffectsQueue.Arn
            BatchSize: 1
            FunctionResponseTypes: [ReportBatchItemFailures]
            ScalingConfig: {MaximumConcurrency: 20}

  # These two are the effects function again, each with its own queue, so that their waits hold up nothing else.
  ModelsFunction:
    Type: AWS::Serverless::Function
    Metadata: {BuildMethod: makefile}
    Properties:
      Description: Calls models and tools.
      Handler: heeler_functions.effects.handler
      Role: !GetAtt EffectsRole.Arn
      Timeout: 900  # outlasts the longest lease; one message at a time, so that none waits behind it
      RecursiveLoop: Allow
      Events:
        Hints:
          Type: SQS
          Properties:
            Queue: !GetAtt ModelsQueue.Arn
            BatchSize: 1
            FunctionResponseTypes: [ReportBatchItemFailures]
            ScalingConfig: {MaximumConcurrency: 20}

  NoticesFunction:
    Type: AWS::Serverless::Function
    Metadata: {BuildMethod: makefile}
    Properties:
      Description: Delivers notices.
      Handler: heeler_functions.effects.handler
      Role: !GetAtt EffectsRole.Arn
      Timeout: 900  # outlasts the longest lease; one message at a time, so that none waits behind it
      RecursiveLoop: Allow
      Events:
        Hints:
          Type: SQS
          Properties:
            Queue: !GetAtt NoticesQueue.Arn
            BatchSize: 1
            FunctionResponseTypes: [ReportBatchItemFailures]
            ScalingConfig: {MaximumConcurrency: 20}

  ExecutorFunction:
    Type: AWS::Serverless::Function
    Metadata: {BuildMethod: makefile}
    Properties:
      Description: Makes approved writes, and seals the audit log.
      Handler: heeler_functions.executor.handler
      Role: !GetAtt ExecutorRole.Arn
      Timeout: 600  # outlasts the longest write; one message at a time, so that none begins near the end
      RecursiveLoop: Allow
      Events:
        Hints:
          Type: SQS
          Properties:
            Queue: !GetAtt ExecutorQueue.Arn
            BatchSize: 1
            FunctionResponseTypes: [ReportBatchItemFailures]
            ScalingConfig: {MaximumConcurrency: 20}

  # Roles. The stack test runs with them enforced.

  ReportsPolicy:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: ["logs:CreateLogStream", "logs:PutLogEvents"]
            Resource: !GetAtt Logs.Arn
          - Effect: Allow
            Action: ["xray:PutTraceSegments", "xray:PutTelemetryRecords"]
            Resource: "*"  # these take no resource

  StorePolicy:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action:
              - dynamodb:GetItem
              - dynamodb:Query
              - dynamodb:PutItem
              - dynamodb:DeleteItem
              - dynamodb:ConditionCheckItem
            Resource: !GetAtt Table.Arn
          - Effect: Allow
            Action: ["s3:GetObject", "s3:PutObject"]
            Resource: !Sub ${Blobs.Arn}/*
          - Effect: Allow
            Action: ["s3:ListBucket"]  # without it, a missing blob is a 403 and not a 404
            Resource: !GetAtt Blobs.Arn
          - Effect: Allow
            Action: ["sqs:SendMessage"]
            Resource:
              - !GetAtt TickQueue.Arn
              - !GetAtt EffectsQueue.Arn
              - !GetAtt ExecutorQueue.Arn
              - !GetAtt ModelsQueue.Arn
              - !GetAtt NoticesQueue.Arn
              - !GetAtt RunnerQueue.Arn

  StoredSecretsPolicy:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: ["kms:Encrypt", "kms:Decrypt", "kms:GenerateDataKey"]
            Resource: !GetAtt SecretsKey.Arn

  # With StorePolicy, this is all that a machine needs for `heeler runner`.
  RunnerPolicy:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: ["cloudformation:DescribeStacks"]
            Resource: !Sub arn:${AWS::Partition}:cloudformation:${AWS::Region}:${AWS::AccountId}:stack/${AWS::StackName}/*
          - Effect: Allow
            Action: ["sqs:ReceiveMessage", "sqs:DeleteMessage"]
            Resource: !GetAtt RunnerQueue.Arn
          - Effect: Allow  # for the forge's token
            Action: ["secretsmanager:GetSecretValue"]
            Resource: [!GetAtt Credentials.Id]
          - Effect: Allow  # for the GitHub App's key and tokens, and no other stored secret
            Action: ["kms:Decrypt", "kms:GenerateDataKey"]
            Resource: !GetAtt SecretsKey.Arn
            Condition:
              StringLike:
                kms:EncryptionContext:name: [github-app/private-key, "github-app/installation-token/*"]

  WebhookRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - {Effect: Allow, Action: "sts:AssumeRole", Principal: {Service: lambda.amazonaws.com}}
      ManagedPolicyArns: [!Ref ReportsPolicy]
      Policies:
        - PolicyName: own
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: ["dynamodb:GetItem", "dynamodb:Query", "dynamodb:PutItem"]
                Resource: !GetAtt Table.Arn
              - Effect: Allow
                Action: ["sqs:SendMessage"]
                Resource: [!GetAtt TickQueue.Arn, !GetAtt EffectsQueue.Arn]  # the second, for trees' events
              - Effect: Allow
                Action: ["secretsmanager:GetSecretValue"]
                Resource: [!GetAtt WebhookSecret.Id]
              - Effect: Allow  # for an App that has a webhook secret of its own
                Action: ["kms:Decrypt"]
                Resource: !GetAtt SecretsKey.Arn
                Condition: {StringEquals: {"kms:EncryptionContext:name": github-app/webhook-secret}}

  ApiRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - {Effect: Allow, Action: "sts:AssumeRole", Principal: {Service: lambda.amazonaws.com}}
      ManagedPolicyArns: [!Ref ReportsPolicy, !Ref StorePolicy, !Ref StoredSecretsPolicy]
      Policies:
        - PolicyName: own
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: ["secretsmanager:GetSecretValue"]
                Resource: [!GetAtt AuditKey.Id]

  WorkflowRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - {Effect: Allow, Action: "sts:AssumeRole", Principal: {Service: lambda.amazonaws.com}}
      ManagedPolicyArns: [!Ref ReportsPolicy]
      Policies:
        - PolicyName: own
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: ["dynamodb:PutItem"]
                Resource: !GetAtt Table.Arn
              - Effect: Allow
                Action: ["s3:PutObject"]
                Resource: !Sub ${Blobs.Arn}/*
              - Effect: Allow
                Action: ["sqs:SendMessage"]
                Resource: !GetAtt EffectsQueue.Arn

  SweepRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - {Effect: Allow, Action: "sts:AssumeRole", Principal: {Service: lambda.amazonaws.com}}
      ManagedPolicyArns: [!Ref ReportsPolicy]
      Policies:
        - PolicyName: own
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: ["dynamodb:Query", "dynamodb:GetItem"]
                Resource: [!GetAtt Table.Arn, !Sub "${Table.Arn}/index/due"]
              - Effect: Allow
                Action: ["sqs:SendMessage"]
                Resource:
                  - !GetAtt TickQueue.Arn
                  - !GetAtt EffectsQueue.Arn
                  - !GetAtt ExecutorQueue.Arn
                  - !GetAtt ModelsQueue.Arn
                  - !GetAtt NoticesQueue.Arn
                  - !GetAtt RunnerQueue.Arn

  TickRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - {Effect: Allow, Action: "sts:AssumeRole", Principal: {Service: lambda.amazonaws.com}}
      ManagedPolicyArns: [!Ref ReportsPolicy, !Ref StorePolicy]
      Policies:
        - PolicyName: own
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: ["sqs:ReceiveMessage", "sqs:DeleteMessage", "sqs:GetQueueAttributes"]
                Resource: !GetAtt TickQueue.Arn

  EffectsRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - {Effect: Allow, Action: "sts:AssumeRole", Principal: {Service: lambda.amazonaws.com}}
      ManagedPolicyArns: [!Ref ReportsPolicy, !Ref StorePolicy, !Ref StoredSecretsPolicy]
      Policies:
        - PolicyName: own
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: ["sqs:ReceiveMessage", "sqs:DeleteMessage", "sqs:GetQueueAttributes"]
                Resource: [!GetAtt EffectsQueue.Arn, !GetAtt ModelsQueue.Arn, !GetAtt NoticesQueue.Arn]
              - Effect: Allow
                Action: ["secretsmanager:GetSecretValue"]
                Resource: [!GetAtt Credentials.Id]
              - Effect: Allow
                Action: ["states:SendTaskSuccess", "states:SendTaskFailure", "states:SendTaskHeartbeat"]
                Resource: "*"  # these take no resource: the task token is the permission
              - !If
                - UsesBedrock
                - Effect: Allow
                  Action: ["bedrock:InvokeModel", "bedrock:InvokeModelWithResponseStream"]
                  Resource:
                    - !Sub arn:${AWS::Partition}:bedrock:*::foundation-model/*
                    - !Sub arn:${AWS::Partition}:bedrock:*:${AWS::AccountId}:inference-profile/*
                - !Ref AWS::NoValue

  ExecutorRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - {Effect: Allow, Action: "sts:AssumeRole", Principal: {Service: lambda.amazonaws.com}}
      ManagedPolicyArns: [!Ref ReportsPolicy, !Ref StorePolicy, !Ref StoredSecretsPolicy]
      Policies:
        - PolicyName: own
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: ["sqs:ReceiveMessage", "sqs:DeleteMessage", "sqs:GetQueueAttributes"]
                Resource: !GetAtt ExecutorQueue.Arn
              - Effect: Allow
                Action: ["secretsmanager:GetSecretValue"]
                Resource: [!GetAtt Credentials.Id, !GetAtt AuditKey.Id]
              - Effect: Allow  # this and the next two are for erasing
                Action: ["dynamodb:Scan"]
                Resource: !GetAtt Table.Arn
              - Effect: Allow
                Action: ["s3:DeleteObjectVersion"]
                Resource: !Sub ${Blobs.Arn}/*
              - Effect: Allow
                Action: ["s3:ListBucketVersions"]
                Resource: !GetAtt Blobs.Arn

  # The HTTP API. Each function checks its own callers: by signature, or by a paired device.

  HttpApi:
    Type: AWS::ApiGatewayV2::Api
    Properties:
      Name: !Ref AWS::StackName
      ProtocolType: HTTP

  HttpStage:
    Type: AWS::ApiGatewayV2::Stage
    DependsOn: WebhookRoute
    Properties:
      ApiId: !Ref HttpApi
      StageName: $default
      AutoDeploy: true
      DefaultRouteSettings: {ThrottlingRateLimit: 25, ThrottlingBurstLimit: 100}
      RouteSettings:
        POST /webhook: {ThrottlingRateLimit: 100, ThrottlingBurstLimit: 500}

  WebhookIntegration:
    Type: AWS::ApiGatewayV2::Integration
    Properties:
      ApiId: !Ref HttpApi
      IntegrationType: AWS_PROXY
      IntegrationUri: !GetAtt WebhookFunction.Arn
      PayloadFormatVersion: "2.0"

  WebhookRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties:
      ApiId: !Ref HttpApi
      RouteKey: POST /webhook
      Target: !Sub integrations/${WebhookIntegration}

  WebhookPermission:
    Type: AWS::Lambda::Permission
    Properties:
      Action: lambda:InvokeFunction
      FunctionName: !Ref WebhookFunction
      Principal: apigateway.amazonaws.com
      SourceArn: !Sub arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${HttpApi}/*

  ApiIntegration:
    Type: AWS::ApiGatewayV2::Integration
    Properties:
      ApiId: !Ref HttpApi
      IntegrationType: AWS_PROXY
      IntegrationUri: !GetAtt ApiFunction.Arn
      PayloadFormatVersion: "2.0"

  ApiRoute:
    Type: AWS::ApiGatewayV2::Route
    Properties:
      ApiId: !Ref HttpApi
      RouteKey: $default
      Target: !Sub integrations/${ApiIntegration}

  ApiPermission:
    Type: AWS::Lambda::Permission
    Properties:
      Action: lambda:InvokeFunction
      FunctionName: !Ref ApiFunction
      Principal: apigateway.amazonaws.com
      SourceArn: !Sub arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${HttpApi}/*

  # An example for your own state machines. Start it with {"pull": "owner/repo#41"},
  # or with {"tree": "name", "input": {}}.

  Example:
    Type: AWS::Serverless::StateMachine
    Properties:
      Role: !GetAtt ExampleRole.Arn
      DefinitionSubstitutions: {Heeler: !GetAtt WorkflowFunction.Arn}
      Definition:
        StartAt: Which
        States:
          Which:
            Type: Choice
            Choices: [{Variable: $.pull, IsPresent: true, Next: DrivePullRequest}]
            Default: RunTree
          DrivePullRequest:
            Type: Task
            Resource: arn:aws:states:::lambda:invoke.waitForTaskToken
            Parameters:
              FunctionName: ${Heeler}
              Payload: {token.$: $$.Task.Token, task: pull_request, pull.$: $.pull}
            TimeoutSeconds: 604800
            Retry: [{ErrorEquals: [Lambda.ServiceException, Lambda.TooManyRequestsException, StoreError]}]
            End: true
          RunTree:
            Type: Task
            Resource: arn:aws:states:::lambda:invoke.waitForTaskToken
            Parameters:
              FunctionName: ${Heeler}
              Payload:
                token.$: $$.Task.Token
                task: tree
                tree.$: $.tree
                input.$: $.input
                key.$: $$.Execution.Id
            TimeoutSeconds: 86400
            Retry: [{ErrorEquals: [Lambda.ServiceException, Lambda.TooManyRequestsException, StoreError]}]
            End: true

  ExampleRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - {Effect: Allow, Action: "sts:AssumeRole", Principal: {Service: states.amazonaws.com}}
      Policies:
        - PolicyName: own
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: ["lambda:InvokeFunction"]
                Resource: !GetAtt WorkflowFunction.Arn

  # Alarms.

  Alarms:
    Type: AWS::SNS::Topic

  AlarmMail:
    Type: AWS::SNS::Subscription
    Condition: MailsAlarms
    Properties: {TopicArn: !Ref Alarms, Protocol: email, Endpoint: !Ref AlarmEmail}

  TickDeadLettersAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: A message for the tick function failed three times. See docs/deploying.md.
      Namespace: AWS/SQS
      MetricName: ApproximateNumberOfMessagesVisible
      Dimensions: [{Name: QueueName, Value: !GetAtt TickDeadLetters.QueueName}]
      Statistic: Maximum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      AlarmActions: [!Ref Alarms]

  EffectsDeadLettersAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: A message for the effects function failed three times. See docs/deploying.md.
      Namespace: AWS/SQS
      MetricName: ApproximateNumberOfMessagesVisible
      Dimensions: [{Name: QueueName, Value: !GetAtt EffectsDeadLetters.QueueName}]
      Statistic: Maximum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      AlarmActions: [!Ref Alarms]

  ExecutorDeadLettersAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: A message for the executor function failed three times. See docs/deploying.md.
      Namespace: AWS/SQS
      MetricName: ApproximateNumberOfMessagesVisible
      Dimensions: [{Name: QueueName, Value: !GetAtt ExecutorDeadLetters.QueueName}]
      Statistic: Maximum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      AlarmActions: [!Ref Alarms]

  ModelsDeadLettersAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: A message for the models function failed three times. See docs/deploying.md.
      Namespace: AWS/SQS
      MetricName: ApproximateNumberOfMessagesVisible
      Dimensions: [{Name: QueueName, Value: !GetAtt ModelsDeadLetters.QueueName}]
      Statistic: Maximum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      AlarmActions: [!Ref Alarms]

  NoticesDeadLettersAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: A message for the notices function failed three times. See docs/deploying.md.
      Namespace: AWS/SQS
      MetricName: ApproximateNumberOfMessagesVisible
      Dimensions: [{Name: QueueName, Value: !GetAtt NoticesDeadLetters.QueueName}]
      Statistic: Maximum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      AlarmActions: [!Ref Alarms]

  OverdueWorkAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: Work has been due for over five minutes. See docs/deploying.md.
      Namespace: Heeler
      MetricName: OverdueSeconds
      Dimensions: [{Name: service, Value: !Ref "AWS::StackName"}]
      Statistic: Maximum
      Period: 300
      EvaluationPeriods: 2
      ComparisonOperator: GreaterThanThreshold
      Threshold: 300
      TreatMissingData: notBreaching
      AlarmActions: [!Ref Alarms]

  SetAsideAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: A record keeps failing, and was set aside. See docs/deploying.md.
      Namespace: Heeler
      MetricName: SetAside
      Dimensions: [{Name: service, Value: !Ref "AWS::StackName"}]
      Statistic: Maximum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      AlarmActions: [!Ref Alarms]

  SupervisionStoppedAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: A repository is not supervised, and heeler status says why. See docs/deploying.md.
      Namespace: Heeler
      MetricName: Stoppages
      Dimensions: [{Name: service, Value: !Ref "AWS::StackName"}]
      Statistic: Maximum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      AlarmActions: [!Ref Alarms]

  SweepStoppedAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmDescription: No sweep has finished for ten minutes. See docs/deploying.md.
      Namespace: Heeler
      MetricName: Sweeps
      Dimensions: [{Name: service, Value: !Ref "AWS::StackName"}]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 2
      ComparisonOperator: LessThanThreshold
      Threshold: 1
      TreatMissingData: breaching
      AlarmActions: [!Ref Alarms]

Outputs:
  WebhookUrl: {Value: !Sub "${HttpApi.ApiEndpoint}/webhook"}
  WorkflowFunctionArn: {Value: !GetAtt WorkflowFunction.Arn}
  ExampleStateMachineArn: {Value: !Ref Example}
  LogGroup: {Value: !Ref Logs}
  AlarmTopicArn: {Value: !Ref Alarms}
  StorePolicyArn: {Value: !Ref StorePolicy}
  RunnerPolicyArn: {Value: !Ref RunnerPolicy}
  # `heeler --stack` reads the rest.
  TableName: {Value: !Ref Table}
  BlobBucket: {Value: !Ref Blobs}
  TickQueueUrl: {Value: !Ref TickQueue}
  EffectsQueueUrl: {Value: !Ref EffectsQueue}
  ExecutorQueueUrl: {Value: !Ref ExecutorQueue}
  ModelsQueueUrl: {Value: !Ref ModelsQueue}
  NoticesQueueUrl: {Value: !Ref NoticesQueue}
  RunnerQueueUrl: {Value: !Ref RunnerQueue}
  WebhookSecretArn: {Value: !GetAtt WebhookSecret.Id}
  AuditKeyArn: {Value: !GetAtt AuditKey.Id}
  CredentialsArn: {Value: !GetAtt Credentials.Id}
  KmsKeyId: {Value: !Ref SecretsKey}
  PublicUrl: {Value: !GetAtt HttpApi.ApiEndpoint}
  GitHubApi: {Value: !Ref GitHubApiUrl}
