import {
  App,
  DefaultStackSynthesizer,
  Duration,
  PermissionsBoundary,
  RemovalPolicy,
  Stack,
  Stage,
  Tags,
} from 'aws-cdk-lib';
import { Template } from 'aws-cdk-lib/assertions';
import { Vpc } from 'aws-cdk-lib/aws-ec2';
import { EventBus } from 'aws-cdk-lib/aws-events';
import { Role, ServicePrincipal } from 'aws-cdk-lib/aws-iam';
import { Key, KeySpec } from 'aws-cdk-lib/aws-kms';
import { Topic } from 'aws-cdk-lib/aws-sns';
import { Queue } from 'aws-cdk-lib/aws-sqs';
import { StringParameter } from 'aws-cdk-lib/aws-ssm';
import { beforeAll, describe, expect, test } from '@jest/globals';
import { Hookhold, HookholdStack } from '../../lib/index.ts';
import { synthesize } from '../templates/synthesize.ts';

const [HOME, STANDBY] = ['eu-west-1', 'us-west-2'];
const keyIn = (region, digit = 1) =>
  `arn:aws:kms:${region}:111122223333:key/${digit}234abcd-12ab-34cd-56ef-1234567890ab`;
const topicIn = (region) => `arn:aws:sns:${region}:111122223333:pager`;
const config = {
  region: HOME,
  standbyRegions: [STANDBY],
  sources: { shop: { provider: 'stripe', orderBy: ['body:id'] } },
  subscriptions: { orders: { url: 'https://orders.example.com/hooks' } },
  ephemeral: [{ eventTypes: ['cache.*'] }],
};
const keys = { encryptionKey: keyIn(HOME), standby: { encryptionKeys: { [STANDBY]: keyIn(STANDBY) } } };
const STORES =
  /^AWS::(DynamoDB::Table|SQS::Queue|S3::Bucket|SNS::Topic|SecretsManager::Secret|Logs::LogGroup)$/;
const all = (stack) =>
  Object.entries(stack.template.Resources).map(([id, resource]) => ({ id, ...resource }));
const text = JSON.stringify;
const warnings = (scope) =>
  scope.node
    .findAll()
    .flatMap(({ node }) => node.metadata)
    .filter(({ type }) => type === 'aws:cdk:warning')
    .map(({ data }) => data)
    .join('\n');

describe('turning a key on', () => {
  let before, after, hookhold;
  const build = (more, options?) =>
    synthesize((app) => {
      const stack = new HookholdStack(app, { ...config, ...more });
      ({ hookhold } = stack);
      hookhold.subscribe('books', new Queue(stack, 'TeamQueue', { enforceSSL: true }));
      hookhold.grantPublish(
        new Role(stack, 'TeamRole', { assumedBy: new ServicePrincipal('ecs.amazonaws.com') }),
      );
      new Queue(hookhold.standbyStacks[0], 'TeamQueue', { enforceSSL: true });
    }, options);
  beforeAll(() => {
    before = build({});
    after = build({ ...keys, previousEncryptionKeys: [keyIn(HOME, 2)] }, { checked: true });
  });
  const regional = () => after.stacks.filter(({ region }) => region !== 'us-east-1');

  test('adds one policy and one check to a stack, and changes only how a store is encrypted', () => {
    const encryption = /Kms|SSE|Sse|Encryption|ReplicaRegions/;
    const rest = ({ Properties = {} }) =>
      Object.entries(Properties).filter(([name]) => !encryption.test(name));
    for (const stack of regional()) {
      const old = before.stacks.find(({ name }) => name === stack.name).template.Resources;
      expect(Object.keys(old).filter((id) => !stack.template.Resources[id])).toEqual([]);
      expect(all(stack).flatMap(({ id }) => (old[id] || id.includes('KeyCheck') ? [] : id))).toEqual([
        expect.stringContaining('KeyAccess'),
      ]);
      for (const store of all(stack).filter(({ id, Type }) => old[id] && STORES.test(Type)))
        expect(rest(store)).toEqual(rest(old[store.id]));
    }
  });

  test("encrypts each store of ours with its region's key, after every role of ours may use it", () => {
    for (const stack of regional()) {
      const policy = all(stack).find(({ id }) => id.includes('KeyAccess'));
      const stores = all(stack).filter(({ Type }) => STORES.test(Type));
      const encrypted = stores.filter(({ Properties }) =>
        text(Properties ?? {}).includes(keyIn(stack.region)),
      );
      const plain = stores.filter((store) => !encrypted.includes(store)).map(({ id }) => id);
      expect(
        plain.map((id) => /(Alarms|booksDeadLetters|^TeamQueue)[\dA-F]{8}$/.exec(id)?.[1] ?? id).sort(),
      ).toEqual(['Alarms', 'TeamQueue', ...(stack.region === HOME ? ['booksDeadLetters'] : [])]);
      for (const { Type, DependsOn, Properties } of encrypted) {
        if (Type !== 'AWS::Logs::LogGroup') expect(DependsOn).toContain(policy.id);
        expect(Properties.SqsManagedSseEnabled).toBeUndefined();
      }
      const roles = stack.resources('AWS::IAM::Role').flatMap(({ id }) => (id.startsWith('Team') ? [] : id));
      expect(policy.Properties.Roles.map(({ Ref }) => Ref).sort()).toEqual(roles.sort());
      expect([policy.Properties.PolicyDocument.Statement[0].Resource].flat().sort()).toEqual([
        keyIn(HOME),
        keyIn(HOME, 2),
        keyIn(STANDBY),
      ]);
      // It throws on a cycle.
      Template.fromJSON(stack.template);
    }
  });

  test("gives replicas the standby's key and a publisher its grant, and warns about SNS", () => {
    const home = after.stacks.find(({ region }) => region === HOME);
    const replicas = home
      .resources('AWS::SecretsManager::Secret')
      .flatMap(({ Properties }) => Properties.ReplicaRegions ?? []);
    expect(new Set(replicas.map(({ KmsKeyId }) => KmsKeyId))).toEqual(new Set([keyIn(STANDBY)]));
    expect(home.resources('Custom::HookholdSecrets')[0].Properties).toMatchObject({
      KmsKeyId: keyIn(HOME),
      Replicas: [{ Region: STANDBY, KmsKeyId: keyIn(STANDBY) }],
    });
    expect(text(all(home).find(({ id }) => id.startsWith('TeamRoleDefault')))).toContain(
      'kms:GenerateDataKey',
    );
    expect(warnings(hookhold.node.root)).toContain('sns.amazonaws.com');
  });

  test("passes cdk-nag and the CDK's validator", () => {
    const violations = after.report.pluginReports.flatMap((plugin) => plugin.violations);
    const ours = violations
      .filter(({ suppressed }) => !suppressed)
      .flatMap(({ ruleName, violatingConstructs }) =>
        violatingConstructs.flatMap(({ constructPath }) =>
          /\/Team/.test(constructPath) ? [] : `${ruleName} ${constructPath}`,
        ),
      );
    expect(ours).toEqual([]);
  });
});

describe("a throwaway stage in a company's account", () => {
  let stacks, home, hookhold;
  beforeAll(() => {
    ({ stacks } = synthesize((app) => {
      const pager = new Topic(new Stack(app, 'Paging', { env: { region: HOME } }), 'Pager');
      home = new HookholdStack(app, 'Trial', {
        ...config,
        standbyRegions: ['af-south-1'],
        removalPolicy: RemovalPolicy.DESTROY,
        alarms: { topics: [pager, topicIn('us-east-1')] },
        synthesizer: new DefaultStackSynthesizer({
          qualifier: 'corp',
          fileAssetsBucketName: `assets-${HOME}`,
        }),
        permissionsBoundary: PermissionsBoundary.fromName('corp-boundary'),
        tags: { team: 'payments' },
        terminationProtection: true,
      });
      ({ hookhold } = home);
      Tags.of(home).add('centre', '42');
      Tags.of(hookhold).add('part', 'webhooks');
    }));
    stacks = stacks.filter(({ name }) => name !== 'Paging');
  });

  test("the siblings take home's bootstrap, tags, boundary and protection", () => {
    for (const sibling of [hookhold.edgeStack, ...hookhold.standbyStacks]) {
      const stack = stacks.find(({ name }) => name === sibling.stackName);
      expect(sibling.terminationProtection).toBe(true);
      expect(sibling.tags.tagValues()).toMatchObject({ team: 'payments' });
      for (const { Properties } of stack
        .resources('AWS::Lambda::Function')
        .filter(({ id }) => !id.startsWith('Custom'))) {
        expect(text(Properties.Code.S3Bucket)).toContain('cdk-corp-assets');
        expect(Properties.Tags.map(({ Key }) => Key)).toEqual(expect.arrayContaining(['centre', 'part']));
      }
      for (const role of stack.resources('AWS::IAM::Role')) expect(text(role)).toContain('corp-boundary');
    }
  });

  test('only the edge function outlives it, and its buckets are emptied', () => {
    const kept = stacks.flatMap(all).filter(({ DeletionPolicy = '' }) => DeletionPolicy.startsWith('Retain'));
    expect(kept.map(({ Type }) => Type).sort()).toEqual(['AWS::Lambda::Function', 'AWS::Lambda::Version']);
    expect(text(stacks)).toContain('"OnRemoval":"delete"');
    for (const stack of stacks)
      expect(stack.resources('Custom::S3AutoDeleteObjects')).toHaveLength(
        stack.resources('AWS::S3::Bucket').length,
      );
  });

  test('alarms also go to the topic of their region, and doctor is left the region that has none', () => {
    for (const stack of stacks) {
      const counts = stack
        .resources('AWS::CloudWatch::Alarm')
        .flatMap(({ Properties }) => [Properties.AlarmActions.length, Properties.OKActions.length]);
      expect(new Set(counts)).toEqual(new Set([stack.region === 'af-south-1' ? 1 : 2]));
    }
    const { Outputs } = stacks.find(({ name }) => name === 'Trial').template;
    const [, topics] = Object.entries(Outputs).find(([id]) => id.includes('AlarmTopics'));
    expect(text(topics).match(/:sns:[\w-]+/g)).toEqual([':sns:af-south-1']);
  });

  test("the issuer is pinned, the edge's logs expire elsewhere too, and an opt-in region is named", () => {
    const stack = stacks.find(({ name }) => name === 'Trial');
    expect(stack.resources('AWS::Cognito::UserPool')[0].Properties.IssuerConfiguration).toEqual({
      Type: 'ORIGINAL',
    });
    const { Regions, RetentionDays } = stack.resources('Custom::HookholdEdgeLogs')[0].Properties;
    expect([
      RetentionDays,
      ...['sa-east-1', HOME, 'us-east-1'].map((each) => Regions.includes(each)),
    ]).toEqual(['30', true, false, false]);
    expect(warnings(home)).toContain('opt in to af-south-1');
    expect(text(stack.template)).not.toContain('REQUEST_TOO_LARGE');
  });

  test('it has URLs and metrics', () => {
    expect(text(home.resolve(hookhold.directUrl))).toContain(`execute-api.${HOME}`);
    expect([hookhold.edgeUrl.slice(0, 8), Object.keys(hookhold.standbyUrls)]).toEqual([
      'https://',
      ['af-south-1'],
    ]);
    expect(hookhold.metricBacklogAge()).toMatchObject({ metricName: 'BacklogAge', statistic: 'Maximum' });
    expect(hookhold.metric('Refused', { dimensionsMap: { Reason: 'bad_signature' } }).dimensions).toEqual({
      service: 'hookhold',
      Stack: 'Trial',
      Reason: 'bad_signature',
    });
  });
});

test('without the edge there is no stack in us-east-1, and the primary hostname leads to the direct doors', () => {
  const hostnames = { name: 'hooks.example.com', hostedZoneId: 'Z1EXAMPLE' };
  const { stacks } = synthesize(
    (app) => new HookholdStack(app, { ...config, hostnames, edgeDoor: { enabled: false } }),
  );
  expect(stacks.map(({ region }) => region)).toEqual([HOME, STANDBY, HOME]);
  expect(text(stacks)).not.toMatch(/cloudfront|edgelambda/i);
  const records = stacks[0]
    .resources('AWS::Route53::RecordSet')
    .filter(({ Properties }) => Properties.Name === hostnames.name);
  expect(records.map(({ Properties }) => Properties.AliasTarget.DNSName)).toEqual([
    'failover.hooks.example.com',
  ]);
});

describe('a mistake names itself', () => {
  const newStack = () => new Stack(new App(), 'Home', { env: { region: HOME } });
  const late = (stack, name) => StringParameter.valueForStringParameter(stack, name);

  test.each([
    [(stack) => ({ alarmTopic: new Topic(stack, 'T') }), /alarmTopic: Unknown key/],
    [
      (stack) => ({ alarms: { notify: [new Topic(stack, 'T')] } }),
      /alarms\.notify\.0: This can't be the Topic Home\/T/,
    ],
    [(stack) => ({ encryptionKey: new Topic(stack, 'T') }), /encryptionKey: Give a KMS key/],
    [(stack) => ({ encryptionKey: new Key(stack, 'K').addAlias('a') }), /encryptionKey: Give the key itself/],
    [
      (stack) => ({ encryptionKey: new Key(stack, 'K', { keySpec: KeySpec.RSA_2048 }) }),
      /encryptionKey: Give a symmetric.*RSA_2048/,
    ],
    [
      () => ({
        edgeDoor: { enabled: false, webAclArn: 'arn:aws:wafv2:us-east-1:111122223333:global/webacl/a/1' },
      }),
      /edgeDoor\.webAclArn: The edge door is off/,
    ],
    [(stack) => ({ vpc: new Vpc(stack, 'V') }), /vpc: Give \{ vpc, securityGroups \}/],
    [() => ({ eventRetentionDays: Duration.days(30) }), /eventRetentionDays: /],
    [() => ({ encryptionKey: keyIn(STANDBY) }), /encryptionKey: This key is in us-west-2/],
    [
      () => ({ encryptionKey: keyIn(HOME), standbyRegions: [STANDBY] }),
      /encryptionKeys\.us-west-2: Home has/,
    ],
    [() => ({ alarms: { topics: [topicIn(STANDBY)] } }), /alarms\.topics: No alarm is in us-west-2/],
    [
      (stack) => ({ subscriptions: { a: { url: `http://${late(stack, 'a')}` } } }),
      /subscriptions\.a: .*plain HTTP/,
    ],
    [
      (stack) => ({ subscriptions: { a: { pullOnly: true, description: late(stack, 'a') } } }),
      /"description" holds a deploy-time/,
    ],
    [
      (stack) => ({
        subscriptions: Object.fromEntries([...'abcdefghijk'].map((id) => [id, { url: late(stack, id) }])),
      }),
      /At most 10 different URLs/,
    ],
  ])('in props (%#)', (props, message) => {
    const stack = newStack();
    expect(() => new Hookhold(stack, 'Hookhold', props(stack))).toThrow(message);
  });

  test("in a method's arguments", () => {
    const stack = newStack();
    const hookhold = new Hookhold(stack, 'Hookhold');
    const bus = new EventBus(stack, 'Bus');
    expect(() => hookhold.subscribe('bus', bus)).toThrow(/"bus": Give an SQS queue .* EventBus Home\/Bus/);
    expect(() => hookhold.subscribe('q', new Queue(stack, 'Q'), { types: ['a'] })).toThrow(
      /types: Unknown option/,
    );
    expect(() => hookhold.grantPublish(bus)).toThrow(/grantPublish: Give a role/);
  });
});

test('a stack with an id takes its place from its stage', () => {
  const stage = new Stage(new App(), 'Prod', { env: { account: '111122223333', region: STANDBY } });
  const { stackName, environment, hookhold } = new HookholdStack(stage, 'Hooks');
  expect([stackName, environment, hookhold.edgeStack.stackName]).toEqual([
    'Prod-Hooks',
    `aws://111122223333/${STANDBY}`,
    'Prod-Hooks-Edge',
  ]);
});
