import { beforeAll, describe, expect, test } from '@jest/globals';
import { App, Stack, Validations } from 'aws-cdk-lib';
import { Key } from 'aws-cdk-lib/aws-kms';
import { PublicHostedZone } from 'aws-cdk-lib/aws-route53';
import { Secret } from 'aws-cdk-lib/aws-secretsmanager';
import { Queue } from 'aws-cdk-lib/aws-sqs';
import { Hookhold } from '../../lib/index.ts';
import { Secrets } from '../../lib/secrets.ts';
import { synthesize } from '../templates/synthesize.ts';

const NAME = 'hooks.example.com';
const acl = (region) => `arn:aws:wafv2:${region}:111122223333:regional/webacl/door/1`;
const properties = (stack, type) => stack.resources(`AWS::${type}`).map(({ Properties }) => Properties);
const violations = ({ report }) => report.pluginReports.flatMap((plugin) => plugin.violations);
const served = (stack) => properties(stack, 'ApiGateway::DomainName').map(({ DomainName }) => DomainName);

describe('a home in us-east-1 with two standbys, two zones and secrets of every kind', () => {
  const STANDBYS = ['eu-west-1', 'ap-southeast-2'];
  let result, home, edge, standbys;
  beforeAll(() => {
    result = synthesize(
      (app) => {
        const stack = new Stack(app, 'Home', { env: { region: 'us-east-1' } });
        const secret = new Secret(stack, 'Secret', {
          encryptionKey: new Key(stack, 'Key', { enableKeyRotation: true }),
        });
        Validations.of(secret).acknowledge({ id: 'AwsSolutions-SMG4', reason: 'Its provider issues it.' });
        const { hostedZoneId } = new PublicHostedZone(stack, 'Zone', { zoneName: 'example.com' });
        const hookhold = new Hookhold(stack, 'Hookhold', {
          standbyRegions: STANDBYS,
          standby: { webAclArns: Object.fromEntries(STANDBYS.map((region) => [region, acl(region)])) },
          directDoor: { webAclArn: acl('us-east-1') },
          hostnames: {
            name: NAME,
            hostedZoneId,
            second: { name: 'hooks.example.net', hostedZoneId: 'Z2SECOND' },
          },
          sources: {
            own: { provider: 'hmac' },
            given: { provider: 'stripe', secret },
            byArn: {
              provider: 'github',
              secret: 'arn:aws:secretsmanager:us-east-1:111122223333:secret:gh-AbCdEf',
            },
          },
          subscriptions: { orders: { url: 'https://orders.example.com/hooks' } },
          ephemeral: [{ eventTypes: ['flag.*'] }],
        });
        hookhold.subscribe('orders', new Queue(stack, 'Orders', { enforceSSL: true }));
        const flags = new Queue(hookhold.standbyStacks[0], 'Flags', { enforceSSL: true });
        Validations.of(flags).acknowledge({ id: 'AwsSolutions-SQS3', reason: 'Its events are ephemeral.' });
        hookhold.subscribeToHub('flags', flags);
      },
      { checked: true },
    );
    const named = (name) => result.stacks.find((stack) => stack.name === name);
    [home, edge] = [named('Home'), named('Home-Edge')];
    standbys = STANDBYS.map((region) => named(`Home-Standby-${region}`));
  }, 60_000);

  test('it passes cdk-nag and the validator', () => expect(violations(result)).toEqual([]));

  test('stacks refer only to those that deploy before them', () => {
    const readBy = ({ template }) =>
      [
        ...new Set([...JSON.stringify(template).matchAll(/"StackName":"([\w-]+)"/g)].map(([, name]) => name)),
      ].sort();
    expect([home.dependsOn, readBy(home)]).toEqual([[], []]);
    for (const standby of standbys)
      expect([standby.dependsOn, readBy(standby)]).toEqual([['Home'], ['Home']]);
    const before = ['Home', ...standbys.map(({ name }) => name)].sort();
    expect([edge.dependsOn.sort(), readBy(edge)]).toEqual([before, before]);
    expect(standbys.map(({ region }) => region)).toEqual(STANDBYS);
  });

  test("the stack's own secrets are replicated, and the doors may read replicas", () => {
    const replicated = properties(home, 'SecretsManager::Secret').filter(
      ({ ReplicaRegions }) => ReplicaRegions,
    );
    expect(replicated.map(({ Name }) => Name['Fn::Join'][1].at(-1).replace(/^\w+\//, '')).sort()).toEqual([
      'api-key',
      'origin',
      'row-key',
    ]);
    const [{ Properties: kept }] = home.resources('Custom::HookholdSecrets');
    expect(kept.Secrets.map(({ Path, Replicated }) => [Path, Replicated])).toEqual([
      ['subscriptions/orders', 'true'],
      ['sources/own', 'true'],
    ]);
    expect(kept.Replicas.map(({ Region }) => Region)).toEqual(STANDBYS);
    for (const { ReplicaRegions } of replicated)
      expect(ReplicaRegions.map(({ Region }) => Region)).toEqual(STANDBYS);
    const [read, decrypt] = properties(home, 'IAM::ManagedPolicy')[0].PolicyDocument.Statement;
    expect(read.Resource).toContain('arn:aws:secretsmanager:*:111122223333:secret:gh-AbCdEf');
    expect(decrypt.Condition.StringLike['kms:EncryptionContext:SecretARN']).toEqual(read.Resource);
  });

  test('each standby has its own alarm for a takeover', () => {
    for (const standby of standbys) {
      const alarms = properties(standby, 'CloudWatch::Alarm').map((alarm) => JSON.stringify(alarm));
      expect(alarms.filter((alarm) => alarm.includes('"MetricName":"Takeover"'))).toHaveLength(1);
    }
  });

  test('a standby keeps its messages for 14 days, gives none up, and has its own web ACL', () => {
    for (const standby of standbys) {
      const [intake] = standby.resources('AWS::SQS::Queue');
      expect(intake).toMatchObject({
        UpdateReplacePolicy: 'Retain',
        Properties: { MessageRetentionPeriod: 14 * 86_400 },
      });
      expect(intake.Properties.RedrivePolicy).toBeUndefined();
      expect(properties(standby, 'WAFv2::WebACLAssociation')).toMatchObject([
        { WebACLArn: acl(standby.region) },
      ]);
    }
  });

  test("the primary name fails over from CloudFront, checked under AWS's name, to the doors", () => {
    const [distribution] = edge.resources('AWS::CloudFront::Distribution');
    const cloudFrontName = { 'Fn::GetAtt': [distribution.id, 'DomainName'] };
    const [check] = edge.resources('AWS::Route53::HealthCheck');
    expect(check.Properties.HealthCheckConfig).toMatchObject({
      FullyQualifiedDomainName: cloudFrontName,
      ResourcePath: '/health',
    });
    expect(properties(edge, 'Route53::RecordSet').filter(({ Failover }) => Failover)).toMatchObject([
      {
        Name: NAME,
        Failover: 'PRIMARY',
        HealthCheckId: { 'Fn::GetAtt': [check.id, 'HealthCheckId'] },
        AliasTarget: { DNSName: cloudFrontName, EvaluateTargetHealth: false },
      },
      {
        Name: NAME,
        Failover: 'SECONDARY',
        AliasTarget: { DNSName: `failover.${NAME}`, EvaluateTargetHealth: true },
      },
    ]);
    const config = distribution.Properties.DistributionConfig;
    expect(config).toMatchObject({ Aliases: [NAME], HttpVersion: 'http2and3' });
    const { OutputName } = config.Origins[0].DomainName['Fn::Join'][1][0]['Fn::GetStackOutput'];
    expect(JSON.stringify(home.template.Outputs[OutputName])).toContain('.execute-api.us-east-1.');
  });

  test("each region's door serves every name with a certificate of its own, behind a health check", () => {
    for (const stack of [home, ...standbys]) {
      const own = `${stack.region}.${NAME}`;
      expect(served(stack)).toEqual([own, NAME, 'hooks.example.net']);
      expect(properties(stack, 'ApiGateway::BasePathMapping')).toHaveLength(3);
      expect(properties(stack, 'CertificateManager::Certificate')).toMatchObject([
        { DomainName: NAME, SubjectAlternativeNames: [own], ValidationMethod: 'DNS' },
        { DomainName: 'hooks.example.net', DomainValidationOptions: [{ HostedZoneId: 'Z2SECOND' }] },
      ]);
      const byLatency = { Region: stack.region, HealthCheckId: expect.anything() };
      expect(properties(stack, 'Route53::RecordSet')).toMatchObject([
        { Name: own },
        { Name: `failover.${NAME}`, ...byLatency },
        { Name: 'hooks.example.net', HostedZoneId: 'Z2SECOND', ...byLatency },
      ]);
      expect(properties(stack, 'Route53::HealthCheck')[0].HealthCheckConfig.ResourcePath).toBe(
        '/hooks/health',
      );
    }
  });

  test("an SNS subscriber's queue and subscription both redrive to the DLQ that the archiver reads", () => {
    const { RedrivePolicy, RawMessageDelivery } = properties(home, 'SNS::Subscription').find(
      ({ FilterPolicy }) => FilterPolicy,
    );
    const queue = home.resources('AWS::SQS::Queue').find(({ id }) => /^Orders[\dA-F]{8}$/.test(id));
    expect(RawMessageDelivery).toBe(true);
    expect(queue.Properties.RedrivePolicy).toEqual({ ...RedrivePolicy, maxReceiveCount: 20 });
    expect(properties(home, 'Lambda::EventSourceMapping')).toContainEqual(
      expect.objectContaining({ EventSourceArn: RedrivePolicy.deadLetterTargetArn }),
    );
    expect(
      JSON.stringify(
        properties(home, 'SQS::QueuePolicy').find(
          ({ Queues }) => Queues[0].Ref === RedrivePolicy.deadLetterTargetArn['Fn::GetAtt'][0],
        ),
      ),
    ).toContain('sns.amazonaws.com');
  });
});

describe('one region, with its second name at another DNS provider', () => {
  let result, hookhold, stack;
  beforeAll(() => {
    result = synthesize(
      (app) => {
        stack = new Stack(app, 'Home', { env: { region: 'eu-west-1' } });
        hookhold = new Hookhold(stack, 'Hookhold', {
          hostnames: { name: NAME, hostedZoneId: 'Z1FIRST', second: { name: 'hooks.example.net' } },
        });
      },
      { checked: true },
    );
  }, 60_000);

  test('it has no record for that name, and says where to point one', () => {
    const [home] = result.stacks;
    expect(violations(result)).toEqual([]);
    expect(result.stacks.map(({ name }) => name)).toEqual(['Home', 'Home-Edge']);
    expect(served(home)).toContain('hooks.example.net');
    expect(properties(home, 'Route53::RecordSet').map(({ Name }) => Name)).toEqual([
      `eu-west-1.${NAME}`,
      `failover.${NAME}`,
    ]);
    expect(Object.keys(home.template.Outputs)).toContainEqual(expect.stringContaining('SecondTarget'));
    expect(JSON.stringify(home.template)).not.toMatch(/ReplicaRegions|RELAY_FUNCTION|HUB_TOPIC_ARN/);
  });

  test('a subscriber that could not work is refused with the remedy', () => {
    const elsewhere = new Stack(new App(), 'Elsewhere', { env: { region: 'us-west-2' } });
    expect(() => hookhold.subscribe('far', new Queue(elsewhere, 'Far'))).toThrow('region eu-west-1');
    expect(() => hookhold.subscribe('fifo', new Queue(stack, 'Fifo', { fifo: true }))).toThrow(
      'standard queue',
    );
    expect(() => hookhold.subscribe('a b', new Queue(stack, 'Spaced'))).toThrow('1 to 32 letters');
    const queue = new Queue(stack, 'Twice');
    expect(() => hookhold.subscribe('never', queue, { maxAttempts: 0 })).toThrow('from 1 to 1000');
    hookhold.subscribe('first', queue);
    expect(() => hookhold.subscribe('second', queue)).toThrow('SNS allows that once');
    expect(() => hookhold.subscribeToHub('hub', new Queue(stack, 'Hub'))).toThrow('"ephemeral"');
  });
});

test('the home region cannot be its own standby', () => {
  const stack = new Stack(new App(), 'Home', { env: { region: 'eu-west-1' } });
  expect(() => new Hookhold(stack, 'Hookhold', { standbyRegions: ['eu-west-1'] })).toThrow(
    'is the home region',
  );
});

test('too many secrets with deploy-time names are refused, and named ones take no room', () => {
  function locate(count, propsOf) {
    const stack = new Stack(new App(), 'Home', { env: { region: 'eu-west-1' } });
    const given = new Map(
      Array.from({ length: count }, (_, n) => [`s${n}`, new Secret(stack, `S${n}`, propsOf(n))]),
    );
    const secrets = new Secrets(stack, 'Secrets', { given });
    return [...given.keys(), 's0'].map((name) => secrets.existing(name));
  }
  expect(locate(10, () => ({})).at(-1)).toEqual({ late: 0 });
  expect(() => locate(11, () => ({}))).toThrow(/Home\/S10 is one more\. Give secrets a secretName/);
  expect(locate(40, (n) => ({ secretName: `prod/${n}` }))[39]).toEqual({ id: 'prod/39' });
});
