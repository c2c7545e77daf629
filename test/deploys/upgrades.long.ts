// Upgrades from the last release that change the config in the same deploy, and that fail.
import { randomUUID } from 'node:crypto';
import { ListObjectsV2Command } from '@aws-sdk/client-s3';
import {
  CreateQueueCommand,
  DeleteMessageCommand,
  GetQueueAttributesCommand,
  ReceiveMessageCommand,
  SendMessageCommand,
} from '@aws-sdk/client-sqs';
import { afterAll, afterEach, beforeAll, beforeEach, expect, test } from '@jest/globals';
import { ParkedStore } from '../../lambdas/platform/consumer/parked-store.ts';
import { Hookhold } from '../../lib/index.ts';
import { deploySteps, rollbackSteps } from '../../local/assembly/stepping.ts';
import { eventually, startStack, startSubscriber, temporaryFolder } from '../support/index.ts';
import { senderTo } from '../support/sender.ts';
import { build, HOME, SECRET, STANDBY, STATES } from './app.ts';
import { assemblies, history, released, runnable } from './assemblies.ts';

const TIMEOUT_MS = 200_000;
const { inState, synthesize, remove } = assemblies();
let subscriber, apps, account, stack, data;

beforeAll(async () => {
  subscriber = await startSubscriber();
  const { url } = subscriber;
  const throwaway = { ...STATES.full, removalPolicy: 'destroy' };
  apps = {
    full: inState('full', { url }),
    lean: inState('lean', { url }),
    throwaway: synthesize((app) => build(Hookhold, app, throwaway, url)),
  };
});
beforeEach(() => void (data = temporaryFolder()));
afterEach(async () => {
  await stack?.stop();
  stack = undefined;
  data.remove();
});
afterAll(async () => {
  await subscriber.stop();
  remove();
});

async function run(stacks, options = {}) {
  await stack?.stop();
  account = stacks;
  stack = await startStack({
    stacks,
    dataDir: data.path,
    secrets: { ledger: SECRET },
    down: ['second-clock'],
    ...options,
  });
}

const runRelease = (state) => run(history(runnable(released(state), apps[state])).at(-1).account);

async function acknowledge(door) {
  const body = JSON.stringify({ account: 'a', key: randomUUID() });
  const { status } = await senderTo(stack).post('entry', { door, source: 'ledger', body, secret: SECRET });
  expect(status).toBe(200);
  return body;
}

const queue = (QueueUrl, MessageBody, region = HOME) =>
  stack.sqs(region).send(
    new SendMessageCommand({
      QueueUrl,
      MessageBody,
      ...(QueueUrl.endsWith('.fifo') && { MessageGroupId: 'g', MessageDeduplicationId: randomUUID() }),
    }),
  );

async function countIn(QueueUrl, region = HOME) {
  const command = new GetQueueAttributesCommand({ QueueUrl, AttributeNames: ['All'] });
  const { Attributes } = await stack.sqs(region).send(command);
  return ['', 'NotVisible', 'Delayed'].reduce(
    (sum, kind) => sum + Number(Attributes[`ApproximateNumberOfMessages${kind}`]),
    0,
  );
}

/** Parks a message of the queue with this path in a region's bucket, and gives a way to count what that holds. */
async function park(place, path, body, region = HOME) {
  const Bucket = stack.bucketName(`${place}/Parking/Messages`);
  const { arn: eventSourceARN, name: queueName } = stack.resource(path, 'AWS::SQS::Queue');
  const attributes = { SentTimestamp: String(Date.now()), SenderId: 'publisher' };
  const record = { eventSourceARN, body, messageId: randomUUID(), attributes, messageAttributes: {} };
  const store = new ParkedStore(stack.s3(region), Bucket);
  const lane = { queueName, id: record.messageId };
  await Promise.all([store.put(lane, { record }), store.markReminded(lane)]);
  return async () =>
    (await stack.s3(region).send(new ListObjectsV2Command({ Bucket }))).Contents?.length ?? 0;
}

const passTimeUntil = (check) =>
  eventually(
    async () => {
      await stack.settled();
      await stack.advanceClock(15 * 60);
      await stack.settled();
      await check();
    },
    { timeoutMs: 40_000, intervalMs: 200 },
  );

const delivered = (bodies) =>
  passTimeUntil(() =>
    expect(subscriber.requests.map(({ body }) => body.toString())).toEqual(expect.arrayContaining(bodies)),
  );

const deadLetters = async () => (await stack.api.call('GET', 'dead-letters?limit=100')).json.items;

test(
  "an upgrade empties the queue of a function that it unsubscribes, and a FIFO queue that a standby's stack retained",
  async () => {
    await runRelease('full');
    await queue(stack.queueUrl('Hookhold-billing/Queue'), 'never taken');
    const body = await acknowledge('standby');
    // The event is taken out of the stack's own queue, so that it can only come home from the retained one.
    const own = stack.resource('/OrderedIntake', 'AWS::SQS::Queue');
    const sqs = stack.sqs(STANDBY);
    const { Messages } = await sqs.send(new ReceiveMessageCommand({ QueueUrl: own.ref }));
    await sqs.send(new DeleteMessageCommand({ QueueUrl: own.ref, ReceiptHandle: Messages[0].ReceiptHandle }));
    const QueueName = own.name.replace('.fifo', '-0badc0de.fifo');
    const retained = await sqs.send(new CreateQueueCommand({ QueueName, Attributes: { FifoQueue: 'true' } }));
    await queue(retained.QueueUrl, Messages[0].Body, STANDBY);

    await run(deploySteps(account, apps.lean).at(-1).account);
    await delivered([body]);
    await passTimeUntil(async () =>
      expect(await deadLetters()).toMatchObject([{ reason: expect.stringContaining('billing was removed') }]),
    );

    // Here the queue has no trigger, just like one that 0.1.0 retained.
    const Name = own.name.replace('.fifo', '');
    await stack.invoke(`${STANDBY}/QueueKeeper/Handler/Function`, {
      RequestType: 'Create',
      ResourceType: 'Custom::HookholdQueueName',
      StackId: `arn:aws:cloudformation:${STANDBY}:000000000000:stack/a/b`,
      RequestId: '12345678-0000',
      ResponseURL: `${subscriber.url}/answer`,
      ResourceProperties: { Name },
    });
    expect(JSON.parse(subscriber.requests.at(-1).body)).toMatchObject({
      Status: 'SUCCESS',
      PhysicalResourceId: `${Name}-12345678`,
    });
  },
  TIMEOUT_MS,
);

test(
  'the rollback of an upgrade moves what it parked and what its new queues took to those that stay, and deletes no secret',
  async () => {
    /** Takes the upgrade's next stack to its very end, has `meanwhile` fill its queues, and rolls it back. */
    async function fail(meanwhile) {
      const [step] = deploySteps(account, apps.throwaway);
      await run(step.account);
      await stack.addFault({ poller: true, action: 'ReceiveMessage', effect: 'fail-before' });
      await meanwhile();
      // The handover waits until SQS's counts have said for over a minute that the queues are empty.
      const [cleaning, over] = rollbackSteps(step);
      await run(cleaning.account, { fastForward: true, down: ['second-clock', 'eventbridge'] });
      return over.account;
    }
    const bodies = [];
    let created, secret, countParked;

    await runRelease('lean');
    const afterHome = await fail(async () => {
      bodies.push(await acknowledge('direct'), JSON.stringify({ published: randomUUID() }));
      created = ['Queues/Ordered', 'Queues/OrderedDeadLetters', 'Publishers/Queue'].map(stack.queueUrl);
      const published = { v: 1, kind: 'publish', type: 'entry', nonce: randomUUID(), payload: bodies[1] };
      await queue(created[1], 'given up');
      await queue(created[2], JSON.stringify(published));
      expect(await Promise.all(created.map((url) => countIn(url)))).toEqual([1, 1, 1]);
      created.push(stack.queueUrl('Hookhold-billing/Queue'));
      await queue(created[3], 'for a new subscriber');
      secret = await stack.getSecret('sources/shop');
      bodies.push(JSON.stringify({ parked: randomUUID() }));
      const waiting = JSON.stringify({ ...published, nonce: randomUUID(), payload: bodies[2] });
      await park('Hookhold', 'Publishers/Queue', waiting);
      countParked = await park('Hookhold', 'Queues/DeadLetters', 'given up long ago');
      expect(await countParked()).toBe(4);
    });
    expect(await Promise.all(created.map((url) => countIn(url)))).toEqual([0, 0, 0, 0]);
    expect(await countIn(stack.queueUrl('Queues/DeadLetters'))).toBe(3);
    expect(await countParked()).toBe(0);
    expect(await stack.getSecret('sources/shop')).toBe(secret);

    account = deploySteps(afterHome, apps.throwaway)[0].account;
    await fail(async () => {
      bodies.push(await acknowledge('standby'));
      created = stack.queueUrl('/OrderedIntake');
      expect(await countIn(created, STANDBY)).toBe(1);
      countParked = await park(STANDBY, '/Intake', 'waited for home', STANDBY);
    }).then((stacks) => (account = stacks));
    expect([await countIn(created, STANDBY), await countParked()]).toEqual([0, 0]);
    // The standby's old forwarder stays, so its guard has nothing to wait for.
    expect((await stack.calls({ function: 'IntakeGuard' })).map(({ action }) => action)).toEqual([
      'DescribeStacks',
    ]);

    await run(deploySteps(account, apps.throwaway).at(-1).account);
    await delivered(bodies);
  },
  TIMEOUT_MS,
);

test(
  'a message that the rollback of an upgrade could not move in time is moved afterwards, by a keeper that stays',
  async () => {
    await runRelease('lean');
    const [step] = deploySteps(account, apps.full);
    await run(step.account);
    const QueueUrl = stack.queueUrl('Publishers/Queue');
    const payload = JSON.stringify({ late: randomUUID() });
    const MessageBody = JSON.stringify({
      v: 1,
      kind: 'publish',
      type: 'entry',
      nonce: randomUUID(),
      payload,
    });
    // It stays hidden for longer than CloudFormation is kept waiting.
    await stack.sqs().send(new SendMessageCommand({ QueueUrl, MessageBody, DelaySeconds: 900 }));
    const [cleaning, over] = rollbackSteps(step);
    await run(cleaning.account, { fastForward: true, down: ['second-clock', 'eventbridge'] });
    expect(await countIn(QueueUrl)).toBe(1);
    await stack.advanceClock(900);
    await eventually(async () => expect(await countIn(QueueUrl)).toBe(0), { timeoutMs: 40_000 });

    await run(deploySteps(over.account, apps.lean).at(-1).account);
    await delivered([payload]);
  },
  TIMEOUT_MS,
);
