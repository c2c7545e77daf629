import { createHash } from 'node:crypto';
import { EDGE_LOGS_RESOURCE_TYPE } from '../../lambdas/contract/edge-logs.ts';
import { HANDOVER_RESOURCE_TYPE, QUEUE_NAME_RESOURCE_TYPE } from '../../lambdas/contract/queue-keeper.ts';
import { REPLICA_RESOURCE_TYPE } from '../../lambdas/contract/regions.ts';
import { SHARED_RECORDS_RESOURCE_TYPE } from '../../lambdas/contract/shared-records.ts';
import { ACCOUNT } from './read.ts';

/** What `Ref` and `Fn::GetAtt` give for a resource. */
export interface Identity {
  readonly name: string;
  readonly ref: string;
  readonly arn: string;
  readonly attributes?: Readonly<Record<string, string>>;
}

export interface Naming {
  readonly region: string;
  /** A name of at most this length that depends only on the stack's name and region and the logical id. */
  generated(maxLength: number): string;
  property(name: string): string | undefined;
  readonly gatePort: number;
}

export function digest(text: string, length: number): string {
  return createHash('sha256').update(text).digest('hex').slice(0, length);
}

export function arnOf(service: string, region: string, resource: string): string {
  return `arn:aws:${service}:${region}:${ACCOUNT}:${resource}`;
}

export function secretArn(region: string, name: string): string {
  return arnOf('secretsmanager', region, `secret:${name}-${digest(name, 6)}`);
}

export function parameterArn(region: string, name: string): string {
  return arnOf('ssm', region, `parameter/${name.replace(/^\//, '')}`);
}

/** The name in a function's name or ARN, without a version or an alias. */
export function functionName(nameOrArn: string): string {
  return nameOrArn.replace(/^.*:function:/, '').replace(/:.*/, '');
}

const byName = (name: string, arn: string): Identity => ({ name, ref: name, arn });
const byArn = (name: string, arn: string): Identity => ({ name, ref: arn, arn });

function qualified({ region, property }: Naming, qualifier: string, attribute: string): Identity {
  const arn = arnOf(
    'lambda',
    region,
    `function:${functionName(property('FunctionName') ?? '')}:${qualifier}`,
  );
  return { ...byArn(qualifier, arn), attributes: { Version: qualifier, [attribute]: arn } };
}

export function anonymous({ region, generated }: Naming): Identity {
  return byName(generated(64), arnOf('local', region, generated(64)));
}

/** The resource types that the local stack runs. */
export const RUNNING_TYPES: Readonly<Record<string, (naming: Naming) => Identity>> = {
  'AWS::DynamoDB::Table': ({ region, property, generated }) => {
    const name = property('TableName') ?? generated(255);
    return byName(name, arnOf('dynamodb', region, `table/${name}`));
  },
  'AWS::SQS::Queue': ({ region, property, generated, gatePort }) => {
    const name = property('QueueName') ?? generated(75) + (property('FifoQueue') === 'true' ? '.fifo' : '');
    // Shaped like a real queue URL, and still on this machine for a client that connects to it.
    const url = `http://sqs.${region}.localhost:${gatePort}/${ACCOUNT}/${name}`;
    return {
      name,
      ref: url,
      arn: arnOf('sqs', region, name),
      attributes: { QueueName: name, QueueUrl: url },
    };
  },
  'AWS::SNS::Topic': ({ region, property, generated }) => {
    const name = property('TopicName') ?? generated(250) + (property('FifoTopic') === 'true' ? '.fifo' : '');
    const arn = arnOf('sns', region, name);
    return { ...byArn(name, arn), attributes: { TopicName: name, TopicArn: arn } };
  },
  'AWS::S3::Bucket': ({ property, generated }) => {
    const name = property('BucketName') ?? generated(63).toLowerCase();
    return byName(name, `arn:aws:s3:::${name}`);
  },
  'AWS::SecretsManager::Secret': ({ region, property, generated }) => {
    const name = property('Name') ?? generated(128);
    return { ...byArn(name, secretArn(region, name)), attributes: { Id: secretArn(region, name) } };
  },
  'AWS::Lambda::Function': ({ region, property, generated }) => {
    const name = property('FunctionName') ?? generated(64);
    return byName(name, arnOf('lambda', region, `function:${name}`));
  },
  'AWS::Lambda::Version': (naming) => qualified(naming, '1', 'FunctionArn'),
  'AWS::Lambda::Alias': (naming) => qualified(naming, naming.property('Name') ?? '', 'AliasArn'),
  'AWS::IAM::Role': ({ property, generated }) => {
    const name = property('RoleName') ?? generated(64);
    return byName(name, arnOf('iam', '', `role${property('Path') ?? '/'}${name}`));
  },
  'AWS::IAM::ManagedPolicy': ({ generated }) =>
    byArn(generated(128), arnOf('iam', '', `policy/${generated(128)}`)),
  'AWS::ApiGateway::RestApi': ({ region, generated }) => {
    const id = digest(generated(64), 10);
    return {
      ...byName(id, `arn:aws:apigateway:${region}::/restapis/${id}`),
      attributes: {
        RestApiId: id,
        RootResourceId: 'root',
        Host: `${id}.execute-api.${region}.amazonaws.com`,
      },
    };
  },
  'AWS::ApiGateway::Stage': (naming) => byName(naming.property('StageName') ?? '', anonymous(naming).arn),
  'AWS::CloudFront::Distribution': ({ generated }) => {
    const id = `E${digest(generated(64), 13).toUpperCase()}`;
    const host = `${id.toLowerCase()}.cloudfront.net`;
    return {
      ...byName(id, arnOf('cloudfront', '', `distribution/${id}`)),
      attributes: { Id: id, DomainName: host, Host: host },
    };
  },
  'AWS::Scheduler::Schedule': ({ region, property, generated }) => {
    const name = property('Name') ?? generated(64);
    return byName(name, arnOf('scheduler', region, `schedule/${property('GroupName') ?? 'default'}/${name}`));
  },
  'AWS::Logs::QueryDefinition': (naming) => {
    const id = digest(naming.generated(255), 32).replace(/^(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-');
    return { ...byName(id, anonymous(naming).arn), attributes: { QueryDefinitionId: id } };
  },
  // Queues are made before any function runs, and no name is ever taken here.
  [QUEUE_NAME_RESOURCE_TYPE]: (naming) => byName(naming.property('Name') ?? '', anonymous(naming).arn),
  'AWS::AppSync::Api': ({ region, generated }) => {
    const id = digest(generated(64), 26);
    const arn = arnOf('appsync', region, `apis/${id}`);
    const host = (endpoint: string): string => `${id}.${endpoint}.${region}.amazonaws.com`;
    const hosts = { 'Dns.Http': host('appsync-api'), 'Dns.Realtime': host('appsync-realtime-api') };
    return { ...byArn(id, arn), attributes: { ApiId: id, ApiArn: arn, ...hosts } };
  },
  'AWS::AppSync::ChannelNamespace': ({ region, property }) => {
    const name = property('Name') ?? '';
    const arn = arnOf('appsync', region, `apis/${property('ApiId')}/channelNamespace/${name}`);
    return { ...byArn(name, arn), attributes: { ChannelNamespaceArn: arn } };
  },
  'AWS::SSM::Parameter': ({ region, property, generated }) => {
    const name = property('Name') ?? generated(128);
    const attributes = {
      Type: 'String',
      get Value() {
        return property('Value') ?? '';
      },
    };
    return { ...byName(name, parameterArn(region, name)), attributes };
  },
  'AWS::IAM::Policy': anonymous,
  'AWS::SNS::Subscription': anonymous,
  'AWS::Lambda::Permission': anonymous,
  'AWS::Lambda::EventSourceMapping': anonymous,
  'AWS::ApiGateway::Resource': anonymous,
  'AWS::ApiGateway::Method': anonymous,
  'AWS::ApiGateway::GatewayResponse': anonymous,
};

/** The type that a resource is given when `dev --app` leaves it out. */
export const SKIPPED_TYPE = 'Local::Skipped';

/** Hookhold's own rule acts only when a deploy ends. A team's rule doesn't run here, and is listed as skipped. */
export const RULE_TYPE = 'AWS::Events::Rule';

/** Types that have no effect on this machine. A name that ends in `::` stands for a whole service. */
const INERT_TYPES = [
  'AWS::ApiGateway::Account',
  'AWS::ApiGateway::BasePathMapping',
  'AWS::ApiGateway::Deployment',
  'AWS::ApiGateway::DomainName',
  'AWS::ApiGatewayV2::ApiMapping',
  'AWS::CDK::Metadata',
  'AWS::CertificateManager::',
  'AWS::CloudFormation::WaitConditionHandle',
  'AWS::CloudFront::CachePolicy',
  'AWS::CloudFront::MonitoringSubscription',
  'AWS::CloudFront::OriginRequestPolicy',
  'AWS::CloudFront::ResponseHeadersPolicy',
  'AWS::CloudWatch::',
  'AWS::CodeDeploy::',
  'AWS::Cognito::',
  'AWS::EC2::',
  'AWS::KMS::',
  'AWS::Lambda::EventInvokeConfig',
  'AWS::Logs::LogGroup',
  'AWS::Logs::MetricFilter',
  'AWS::Logs::ResourcePolicy',
  'AWS::Route53::',
  'AWS::S3::BucketPolicy',
  'AWS::Scheduler::ScheduleGroup',
  'AWS::SecretsManager::ResourcePolicy',
  'AWS::SNS::TopicPolicy',
  'AWS::SQS::QueuePolicy',
  'AWS::WAFv2::',
  'Custom::S3AutoDeleteObjects',
  EDGE_LOGS_RESOURCE_TYPE,
  HANDOVER_RESOURCE_TYPE,
  QUEUE_NAME_RESOURCE_TYPE,
  REPLICA_RESOURCE_TYPE,
  RULE_TYPE,
  SHARED_RECORDS_RESOURCE_TYPE,
  SKIPPED_TYPE,
];

export function isInert(type: string): boolean {
  return INERT_TYPES.some((inert) => (inert.endsWith('::') ? type.startsWith(inert) : type === inert));
}

export function isCustom(type: string): boolean {
  return (type.startsWith('Custom::') || type === 'AWS::CloudFormation::CustomResource') && !isInert(type);
}
