import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { Stack } from 'aws-cdk-lib';
import { Role, ServicePrincipal } from 'aws-cdk-lib/aws-iam';
import { Secret } from 'aws-cdk-lib/aws-secretsmanager';
import { StringParameter } from 'aws-cdk-lib/aws-ssm';
import { Hookhold } from '../../lib/index.ts';
import { Roles } from '../../local/gate/iam.ts';
import { build, HOME, STANDBY, STATES } from './app.ts';
import { assemblies, history, released } from './assemblies.ts';
import { exceededLimits, resolved } from './limits.ts';
import { collisions } from './names.ts';

const { inState, synthesize, remove } = assemblies();
const apps = {};
beforeAll(() => {
  for (const name of Object.keys(STATES)) apps[name] = inState(name);
});
afterAll(remove);

const pairs = Object.keys(STATES).flatMap((from) => Object.keys(STATES).map((to) => [from, to]));
const ofType = (stacks, type) =>
  stacks.flatMap(({ name, template }) =>
    Object.entries(template.Resources).flatMap(([id, resource]) =>
      resource.Type === `AWS::${type}` ? { id: `${name}/${id}`, ...resource } : [],
    ),
  );

test('no name collides on the way from the release to any state, to any other, and back', () => {
  for (const [from, to] of pairs)
    expect([from, to, collisions(history(released(), apps[from], apps[to], apps[from]))]).toEqual([
      from,
      to,
      [],
    ]);
});

test("the check does see the release's own collisions", () => {
  const found = collisions(history(released(), apps.lean, released())).join();
  for (const name of ['sources/shop', 'subscriptions/shop', 'sns-billing']) expect(found).toContain(name);
});

test('after any deploy, every stack has the values that a first deploy would give it', () => {
  const wiring = (stacks, names) => {
    const { resources } = resolved(stacks.filter(({ name }) => names.includes(name)));
    const values = resources.map((each) => [each.path, each.properties()]).sort();
    return JSON.stringify(values).replace(
      /(hookhold\/Home\/|intake-|hookhold-|stack\/[\w-]+\/|Suffix":")[\da-f]{8}[\da-f-]*/g,
      '$1',
    );
  };
  for (const [from, to] of pairs.filter(([from]) => from === 'full' || from === 'lean')) {
    const names = apps[to].map(({ name }) => name);
    const isSame = wiring(history(apps[from], apps[to]).at(-1).account, names) === wiring(apps[to], names);
    expect([from, to, isSame]).toEqual([from, to, true]);
  }
});

test.each(['swapped', 'renamed'])(
  "a secret that is %s gives the standby's door a new version, which differs",
  (state) => {
    const [before, after] = [apps.full, apps[state]].map((app) => ({
      versions: ofType(app, 'Lambda::Version').filter(({ id }) => /Standby.*Door/.test(id)),
      door: ofType(app, 'Lambda::Function').find(({ id }) => /Standby.*Door/.test(id)),
    }));
    expect(after.versions[0].id).not.toBe(before.versions[0].id);
    expect(after.door.Properties.Description).not.toBe(before.door.Properties.Description);
  },
);

test('an unchanged app deploys nothing, and a new value of the rewire key deploys the other stacks', () => {
  const deployed = (app) =>
    history(apps.full, app)
      .slice(apps.full.length)
      .map(({ stack }) => stack.name);
  expect(deployed(inState('full'))).toEqual([]);
  expect(deployed(inState('full', { context: { 'hookhold:rewire': '1' } }))).toEqual([
    `Home-Standby-${STANDBY}`,
    'Home-Edge',
  ]);
});

test("no state lacks a queue that the release or another state has, other than a subscriber's", () => {
  const queues = (app) => ofType(app, 'SQS::Queue').flatMap(({ id }) => (id.includes('billing') ? [] : id));
  expect(queues(apps.full)).toEqual(expect.arrayContaining(queues(released())));
  for (const app of Object.values(apps))
    expect(queues(history(apps.full, app).at(-1).account).sort()).toEqual(queues(apps.full).sort());
});

test('a rollback keeps each new queue, and the next try does not need its name', () => {
  // A standby's work queue holds only copies of what waits in its other queues.
  const queues = ofType(apps.full, 'SQS::Queue').filter(({ id }) => !/SecondClock|DeliveryWork/.test(id));
  expect(queues.filter(({ DeletionPolicy }) => DeletionPolicy !== 'Retain')).toEqual([]);
  // The first comes only with a new stack, and the others with a new resource that names them.
  const named = queues.filter((each) => each.Properties.QueueName);
  expect(named.map(({ id, Properties }) => `${id} ${JSON.stringify(Properties.QueueName)}`).sort()).toEqual([
    expect.stringMatching(/\/Intake.*AWS::StackId/),
    expect.stringMatching(/\/OrderedIntake.*QueueKeeperFifoName/),
    expect.stringMatching(/billingDeadLetters.*billingCreationId/),
  ]);
});

test('each queue that an upgrade can create is handed over, once its trigger and its senders are gone', () => {
  const lean = released('lean');
  for (const { name, template } of apps.full.filter(({ name }) => name !== 'Home-Edge')) {
    const resources = Object.entries(template.Resources);
    const [id, { Properties }] = resources.find(([, { Type }]) => Type === 'Custom::HookholdHandover');
    const idIn = (arn) => arn['Fn::GetAtt'][0];
    const had = lean.find((each) => each.name === name).template.Resources;
    const added = resources.filter(
      ([id, { Type }]) => Type === 'AWS::SQS::Queue' && !had[id] && !/billing|DeliveryWork/.test(id),
    );
    const from = Properties.Queues.map(({ From }) => idIn(From));
    expect([...from].sort()).toEqual(added.map(([id]) => id).sort());
    for (const { To } of Properties.Queues) expect(had).toHaveProperty(idIn(To));

    const users = resources.filter(
      ([id, { Type, Properties }]) =>
        (Type === 'AWS::Lambda::EventSourceMapping' && from.includes(idIn(Properties.EventSourceArn))) ||
        (Type === 'AWS::Lambda::Function' && /Door/.test(id) && !/LogExpiry|Replicas/.test(id)),
    );
    expect(users.length).toBeGreaterThan(1);
    for (const [, { DependsOn }] of users) expect(DependsOn).toContain(id);
  }
});

test("a rollback removes the trigger of a new subscriber's DLQ before the handover looks for one", () => {
  const resources = Object.entries(apps.full.find(({ name }) => name === 'Home').template.Resources);
  const [handover] = resources.find(([, { Type }]) => Type === 'Custom::HookholdHandover');
  const [, trigger] = resources.find(([id]) => id.includes('billingDeadLettersConsumer'));
  expect(trigger.DependsOn).toContain(handover);
});

test("a rollback keeps the queue keeper's function and all its rights", () => {
  for (const { template } of apps.full.filter(({ name }) => name !== 'Home-Edge')) {
    const kept = Object.entries(template.Resources).filter(([id]) =>
      /^(Hookhold)?QueueKeeper(Handler|Queues)/.test(id),
    );
    expect(kept.map(([, { Type, DeletionPolicy }]) => `${Type} ${DeletionPolicy}`).sort()).toEqual([
      'AWS::IAM::Policy Retain',
      'AWS::IAM::Policy Retain',
      'AWS::IAM::Role Retain',
      'AWS::Lambda::Function Retain',
      'AWS::Logs::LogGroup Retain',
    ]);
  }
});

test('a publisher may send only while the handover exists', () => {
  const [{ template }] = synthesize((app) => {
    const stack = new Stack(app, 'Home', { env: { region: HOME } });
    const hookhold = new Hookhold(stack, 'Hookhold', { edgeDoor: { enabled: false } });
    hookhold.grantPublish(
      new Role(stack, 'Shop', { assumedBy: new ServicePrincipal('ecs-tasks.amazonaws.com') }),
    );
  });
  const [, policy] = Object.entries(template.Resources).find(([id]) => id.startsWith('ShopDefaultPolicy'));
  expect(policy.DependsOn).toEqual([expect.stringContaining('QueueKeeperHandover')]);
});

test('nothing can park a message before the handover exists, which may send it back while its bucket lasts', () => {
  const throwaway = synthesize((app) => build(Hookhold, app, { ...STATES.full, removalPolicy: 'destroy' }));
  for (const { template } of throwaway.filter(({ name }) => name !== 'Home-Edge')) {
    const resources = Object.entries(template.Resources);
    const [id, handover] = resources.find(([, { Type }]) => Type === 'Custom::HookholdHandover');
    const parkers = resources.filter(
      ([id, { Properties }]) =>
        Properties?.RecursiveLoop &&
        Properties.Environment.Variables.PARKING_BUCKET &&
        !id.includes('QueueKeeper'),
    );
    expect(parkers).not.toEqual([]);
    for (const [, { DependsOn }] of parkers) expect(DependsOn).toContain(id);
    expect(handover.DependsOn).toContainEqual(expect.stringMatching(/ParkingMessagesAutoDeleteObjects/));

    const sendsTo = (policy) =>
      resources
        .find(([id]) => policy.test(id))[1]
        .Properties.PolicyDocument.Statement.filter(({ Action }) => Action.includes('sqs:SendMessage'))
        .flatMap(({ Resource }) => Resource);
    expect(sendsTo(/QueueKeeperQueues/)).toEqual(
      expect.arrayContaining(sendsTo(/ReminderRoleDefaultPolicy/)),
    );
  }
});

test("each function that tells a rollback from a deletion may read its stack's status", () => {
  const readers = ofType(apps.full, 'IAM::Policy').filter(({ Properties }) =>
    Properties.PolicyDocument.Statement.some(
      ({ Action, Resource }) => Action === 'cloudformation:DescribeStacks' && Resource.Ref === 'AWS::StackId',
    ),
  );
  expect(
    readers.map(({ id }) => /LogExpiry|SecretsKept|QueueKeeper|IntakeGuard/.exec(id)?.[0]).sort(),
  ).toEqual(['IntakeGuard', 'LogExpiry', 'QueueKeeper', 'QueueKeeper', 'SecretsKept']);
});

test('with safe deploys, each version that holds a deploy-time URL is replaced when its value changes', () => {
  const [before, after] = ['/a', '/b'].map((parameter) =>
    synthesize((app) => {
      const stack = new Stack(app, 'Home', { env: { region: HOME } });
      const url = StringParameter.valueForStringParameter(stack, parameter);
      new Hookhold(stack, 'Hookhold', { safeDeploys: { enabled: true }, subscriptions: { a: { url } } });
    }).find(({ name }) => name === 'Home'),
  );
  const { Resources } = before.template;
  const [digest, { Properties }] = Object.entries(Resources).find(
    ([, { Type }]) => Type === 'Custom::HookholdUrlDigest',
  );
  const holders = ofType([before], 'Lambda::Version').flatMap((version) => {
    const id = version.Properties.FunctionName.Ref;
    const url = Resources[id].Properties.Environment.Variables.SUBSCRIPTION_URL_0;
    expect(JSON.stringify(version.Properties).includes(digest)).toBe(url !== undefined);
    return url ? { id, url } : [];
  });
  expect(holders.length).toBeGreaterThan(3);
  for (const { id, url } of holders) {
    expect(Properties.Urls).toEqual([url]);
    // Another parameter may hold the same value, and Lambda refuses a version that differs in nothing.
    expect(after.template.Resources[id].Properties.Description).not.toBe(
      Resources[id].Properties.Description,
    );
  }
});

test("a removed standby's stack waits for its events before it goes", () => {
  const { account } = history(apps.full, apps.homeOnly).at(-1);
  const { Resources } = account.find(({ region }) => region === STANDBY).template;
  const idsOf = (type) => Object.keys(Resources).filter((id) => Resources[id].Type === type);
  const [guard] = idsOf('Custom::HookholdIntakeGuard');
  expect(Resources[guard].DependsOn).toEqual(
    expect.arrayContaining(
      idsOf('AWS::Lambda::EventSourceMapping').filter((id) => !id.startsWith('DeliveryWork')),
    ),
  );
  expect(Resources[idsOf('AWS::ApiGateway::Stage')[0]].DependsOn).toContain(guard);
});

test("every state is within AWS's limits", () =>
  expect(Object.values(apps).flatMap(exceededLimits)).toEqual([]));

describe('many secrets', () => {
  const numbered = (count, make) =>
    Object.fromEntries(Array.from({ length: count }, (_, n) => [`n${n}`, make(n)]));
  const withSecrets = (sources, subscriptions, secretOf) =>
    synthesize((app) => {
      const stack = new Stack(app, 'Home', { env: { region: HOME } });
      new Hookhold(stack, 'Hookhold', {
        standbyRegions: [STANDBY, 'ap-southeast-2', 'us-east-2'],
        lambdaQuota: 40,
        sources: numbered(sources, (n) => ({
          provider: 'hmac',
          secret: secretOf(stack, `prod/webhooks/sender-${n}`, n),
        })),
        subscriptions: numbered(subscriptions, (n) => ({
          url: 'https://example.com/hooks',
          secret: secretOf(stack, `prod/webhooks/signing-${n}`, n),
        })),
      });
    });
  const mixed = (stack, name, n) => (n % 2 ? name : Secret.fromSecretNameV2(stack, name, name));

  test.each([
    [300, 20],
    [20, 300],
  ])(
    '%i named for sources and %i for subscriptions fit, and each reader gets only its own',
    (sources, subscriptions) => {
      const stacks = withSecrets(sources, subscriptions, mixed);
      expect(exceededLimits(stacks)).toEqual([]);
      const deployment = resolved(stacks);
      const readers = (name, region) =>
        deployment
          .ofType('AWS::IAM::Role')
          .filter(({ identity }) =>
            new Roles(deployment).withArn(identity.arn).allows({
              action: 'secretsmanager:GetSecretValue',
              resource: `arn:aws:secretsmanager:${region}:000000000000:secret:prod/webhooks/${name}-AbCdEf`,
            }),
          )
          .map(({ path }) => /Direct|Edge|Standby|Router|Deliverer|JobWorker|Admin|$/.exec(path)[0] || path)
          .sort();
      const elsewhere = ['Edge', 'Standby', 'Standby', 'Standby'];
      expect(readers('sender-0', HOME)).toEqual(['Direct', ...elsewhere]);
      expect(readers(`sender-${sources - 1}`, STANDBY)).toEqual(elsewhere);
      expect(readers(`signing-${subscriptions - 2}`, HOME)).toEqual([
        'Admin',
        'Deliverer',
        'JobWorker',
        'Router',
        ...elsewhere.slice(1),
      ]);
    },
  );

  test('600 that the stack creates fit', () =>
    expect(exceededLimits(withSecrets(300, 300, () => undefined))).toEqual([]));

  test('more named ones than IAM has room for are refused', () =>
    expect(() => withSecrets(700, 0, (_, name) => name)).toThrow(
      /room for \d{3} of the 700 named secrets.*Leave out "secret"/,
    ));
});
