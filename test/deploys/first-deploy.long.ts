// The deploy that creates Hookhold can fail at any point, and its rollback leaves nothing that delivers.
import { randomUUID } from 'node:crypto';
import { afterAll, expect, test } from '@jest/globals';
import { Stack } from 'aws-cdk-lib';
import { Code, Function, Runtime } from 'aws-cdk-lib/aws-lambda';
import { Hookhold } from '../../lib/index.ts';
import { commandIn } from '../cli/support.ts';
import { eventually, startStack, startSubscriber, temporaryFolder } from '../support/index.ts';
import { senderTo } from '../support/sender.ts';
import { bundleTeamFunction } from '../support/team-function.ts';
import { build, HOME, SECRET, STATES } from './app.ts';
import { assemblies } from './assemblies.ts';
import { namesIn } from './names.ts';

const TIMEOUT_MS = 200_000;
const { synthesize, remove } = assemblies();
const [data, publisher] = [temporaryFolder(), temporaryFolder()];
let stack, subscriber;

afterAll(async () => {
  await stack?.stop();
  await subscriber?.stop();
  for (const each of [data.remove, publisher.remove, remove]) each();
});

const withType = ({ template }, type) =>
  Object.entries(template.Resources).filter(([, { Type }]) => Type === type);

/** Whether CloudFormation creates the first of these resources after the second, and deletes it before. */
function waitsFor({ template: { Resources } }, id, earlier) {
  const seen = new Set([id]);
  for (const each of seen) {
    const text = JSON.stringify(Resources[each]);
    for (const other of Object.keys(Resources)) if (text.includes(`"${other}"`)) seen.add(other);
  }
  return seen.has(earlier);
}

test(
  'no door, admin API or publisher acknowledges an event until the first deploy has succeeded',
  async () => {
    subscriber = await startSubscriber();
    await bundleTeamFunction('test/deploys/publisher.ts', publisher.path);
    const [home] = synthesize((app) => {
      const scope = new Stack(app, 'Home', { env: { region: HOME } });
      const hookhold = new Hookhold(scope, 'Hookhold', {
        edgeDoor: { enabled: false },
        orderPublished: true,
        allowPrivateNetworks: ['127.0.0.0/8'],
        sources: {
          plain: { provider: 'hmac', secret: 'ledger' },
          ledger: { provider: 'hmac', secret: 'ledger', orderBy: ['body:account'] },
        },
        subscriptions: { all: { url: `${subscriber.url}/all` } },
      });
      const code = Code.fromAsset(publisher.path);
      hookhold.grantPublish(
        new Function(scope, 'Shop', { runtime: Runtime.NODEJS_24_X, handler: 'index.handler', code }),
      );
    });
    async function run(artifact, options = {}) {
      await stack?.stop();
      const common = { dataDir: data.path, secrets: { ledger: SECRET }, down: ['second-clock'] };
      stack = await startStack({ stacks: [artifact], ...common, ...options });
    }
    /** Tries each way in, and gives the bodies and the answers. */
    async function traffic() {
      const toDoor = (source) => async (body) =>
        (await senderTo(stack).post('entry', { door: 'direct', source, body, secret: SECRET })).status;
      const toApi = (orderingKey) => async (body) =>
        (await stack.api.call('POST', 'events', { type: 'entry', payload: JSON.parse(body), orderingKey }))
          .status;
      const toQueue = (orderingKey) => async (body) =>
        JSON.parse((await stack.invoke('Home/Shop', { body, orderingKey })).payload);
      const ways = [toDoor('plain'), toDoor('ledger'), toApi(), toApi('k'), toQueue(), toQueue('k')];
      const bodies = ways.map(() => JSON.stringify({ account: 'a', key: randomUUID() }));
      return { bodies, answers: await Promise.all(ways.map((send, at) => send(bodies[at]))) };
    }

    const [[handover]] = withType(home, 'Custom::HookholdHandover');
    const [[ruleId, { Properties: rule }]] = withType(home, 'AWS::Events::Rule');
    const senders = Object.keys(home.template.Resources).filter((id) =>
      /DeploymentStage|^Shop[\dA-F]{8}$/.test(id),
    );
    expect(senders.map((id) => waitsFor(home, id, handover))).toEqual([true, true, true, true]);
    expect(waitsFor(home, handover, ruleId)).toBe(true);

    // The handover is created before the triggers that wait for it.
    const early = structuredClone(home.template);
    for (const [id] of withType(home, 'AWS::Lambda::EventSourceMapping'))
      if (waitsFor(home, id, handover)) delete early.Resources[id];
    await run({ ...home, template: early, updatedFrom: {} }, { fastForward: true });
    await run(home);
    expect((await traffic()).answers).toEqual([503, 503, 503, 503, false, false]);
    const doctor = async (code, checks) =>
      (await commandIn(() => ({})).exits(code, `doctor --only ${checks} --timeout 0 --data ${data.path}`))
        .stdout;
    const report = await doctor(1, 'intake,doors');
    expect(report).toMatch(/^FAIL +doors +direct: .* 503: .* normal for about a minute/m);
    const remedy =
      /^FAIL +intake .* changes nothing .* for url in (.*); do aws sqs untag-queue --region eu-west-1 --queue-url \$url --tag-keys hookhold:closed; done$/m;
    expect(remedy.exec(report)?.[1].split(' ')).toEqual(
      ['Queues/Main', 'Queues/Ordered', 'Publishers/Queue', 'Publishers/Fifo'].map(stack.queueUrl),
    );

    expect(rule.EventPattern).toEqual({
      source: ['aws.cloudformation'],
      'detail-type': ['CloudFormation Stack Status Change'],
      detail: {
        'stack-id': [{ Ref: 'AWS::StackId' }],
        'status-details': {
          status: ['CREATE_COMPLETE', 'UPDATE_COMPLETE_CLEANUP_IN_PROGRESS', 'UPDATE_COMPLETE'],
        },
      },
    });
    const arnOf = (id) =>
      stack.resources.find(
        ({ path }) => home.template.Resources[id].Metadata['aws:cdk:path'] === `${path}/Resource`,
      ).arn;
    const input = rule.Targets[0].Input['Fn::Join'][1].map((part) =>
      part['Fn::GetAtt'] ? arnOf(part['Fn::GetAtt'][0]) : part,
    );
    await stack.invoke('QueueKeeper/Handler/Function', JSON.parse(input.join('')));
    expect(await doctor(0, 'intake')).toMatch(/^ok +intake/m);
    const { bodies, answers } = await traffic();
    expect(answers).toEqual([200, 200, 202, 202, true, true]);
    await eventually(() =>
      expect(subscriber.requests.map(({ body }) => body.toString()).sort()).toEqual(bodies.sort()),
    );
  },
  TIMEOUT_MS,
);

test.each(['retain-on-update-or-delete', 'retain'])(
  'with the removal policy %s, a failed first deploy keeps no name that the next try needs',
  (removalPolicy) => {
    const home = synthesize((app) => build(Hookhold, app, { ...STATES.full, removalPolicy })).find(
      ({ name }) => name === 'Home',
    );
    // If the stack had other things before, the next try has the same stack id. A subscriber's DLQ gets a new name.
    const kept = namesIn(home).filter(({ id }) => home.template.Resources[id].DeletionPolicy === 'Retain');
    expect(kept.map(({ name }) => name)).toEqual([expect.stringContaining('billingCreationId')]);
  },
);
