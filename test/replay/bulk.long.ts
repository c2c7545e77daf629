import { beforeAll, beforeEach, expect, test } from '@jest/globals';
import { useRig } from '../support/use-rig.ts';
import { WITH_CLOCKS } from '../schedules/setup.ts';

const rig = useRig(WITH_CLOCKS);
let answer: number;

beforeAll(() => {
  rig.subscriber.handler = () => answer;
});
beforeEach(async () => {
  answer = 200;
  await rig.stack.clearFaults();
});

async function send(type: string, count: number) {
  const ids = [];
  for (let sent = 0; sent < count; sent++) ids.push(await rig.send(type));
  await rig.stack.settled();
  return ids;
}

/** A 400 makes a dead letter at once, and leaves the breaker closed. */
async function deadLetters(type: string, count: number) {
  answer = 400;
  const ids = await send(type, count);
  answer = 200;
  rig.subscriber.requests.length = 0;
  return ids;
}

const replayOf = (type: string, more = {}) => ({
  action: 'replay-dead-letters',
  filter: { type },
  ratePerSecond: 200,
  ...more,
});
const start = async (request: object) => (await rig.api.call('POST', 'jobs', request)).json;
const count = async (request: object) => (await rig.api.call('POST', 'jobs/count', request)).json.count;
const progress = async (id: string) => (await rig.api.call('GET', `jobs/${id}`)).json;
const receivedIds = (type: string) =>
  rig
    .receivedOfType(type)
    .map(({ headers }) => headers['webhook-id'])
    .sort();

async function ending(id: string) {
  await rig.passTimeUntil(async () => (await progress(id)).finishedAt !== null, 2);
  return progress(id);
}

test('two operators who start the same replay at once get one job, over the letters of that moment', async () => {
  const ids = await deadLetters('order.twice', 25);
  await deadLetters('order.other', 2);
  expect(await count(replayOf('order.twice'))).toBe(25);
  expect(await count(replayOf('order.*'))).toBe(27);
  expect(await count({ ...replayOf(''), filter: { subscription: 'orders', responseStatus: 503 } })).toBe(0);
  expect(rig.subscriber.requests).toEqual([]);

  const starts = await Promise.all(
    [200, 100].map((ratePerSecond) =>
      rig.api.call('POST', 'jobs', replayOf('order.twice', { ratePerSecond })),
    ),
  );
  expect(starts.map(({ status }) => status).sort()).toEqual([200, 201]);
  expect(starts[0].json.id).toBe(starts[1].json.id);
  rig.subscriber.handler = ({ headers }) => (ids.includes(headers['webhook-id']) ? 200 : 400);
  const [latecomer] = await send('order.twice', 1);

  expect(await ending(starts[0].json.id)).toMatchObject({
    status: 'completed',
    total: 25,
    processed: 25,
    succeeded: 25,
  });
  rig.subscriber.handler = () => answer;
  expect(receivedIds('order.twice')).toEqual([...ids, latecomer].sort());
  expect(await count(replayOf('order.twice'))).toBe(1);
});

test('a replay tries ten first, and stops if they all fail', async () => {
  await deadLetters('order.broken', 14);
  answer = 400;
  const job = await ending((await start(replayOf('order.broken'))).id);
  expect(job).toMatchObject({ status: 'stopped', total: 14, processed: 10, failed: 10 });
  expect(rig.receivedOfType('order.broken')).toHaveLength(10);
  expect(await count(replayOf('order.broken'))).toBe(14);
});

test('a discard needs a reason, and sends nothing', async () => {
  await deadLetters('order.junk', 12);
  const request = { action: 'discard-dead-letters', filter: { type: 'order.junk' } };
  expect((await start(request)).fields).toMatchObject([{ field: 'reason' }]);
  const job = await ending((await start({ ...request, reason: 'Test data' })).id);
  expect(job).toMatchObject({ status: 'completed', total: 12, succeeded: 12 });
  const { items } = (await rig.api.call('GET', 'dead-letters?type=order.junk&status=discarded')).json;
  expect(items).toHaveLength(12);
  expect(items[0].discarded).toMatchObject({ reason: 'Test data', by: job.startedBy });
  expect(rig.subscriber.requests).toEqual([]);
});

test('a replay keeps to its rate until it is cancelled', async () => {
  await deadLetters('order.slow', 12);
  const startedAt = rig.stack.now();
  const { id } = await start(replayOf('order.slow', { ratePerSecond: 0.2 }));
  await rig.passTimeUntil(() => rig.receivedOfType('order.slow').length >= 4, 1);
  // The fourth may go a step before its slot at 15 s.
  expect(rig.stack.now() - startedAt).toBeGreaterThanOrEqual(14_000);

  expect((await rig.api.call('POST', `jobs/${id}/cancel`)).json).toMatchObject({ status: 'cancelled' });
  await rig.stack.settled();
  const sent = rig.receivedOfType('order.slow').length;
  await rig.pass(300);
  expect(rig.receivedOfType('order.slow')).toHaveLength(sent);
  expect(await count(replayOf('order.slow'))).toBe(12 - sent);
  expect((await rig.api.call('GET', 'jobs?limit=1')).json.items).toMatchObject([{ id, status: 'cancelled' }]);
});

test.each([
  ['Storage/Control', 'PutItem', 'kill-after'],
  ['Storage/DeadLetterIndex', 'UpdateItem', 'kill-after'],
  ['Storage/Log', 'PutItem', 'kill-before'],
] as const)('a replay resumes after its worker is killed at %s', async (resource, action, effect) => {
  const type = `order.${resource}`;
  const ids = await deadLetters(type, 12);
  const fault = await rig.stack.addFault({ function: 'JobWorker', resource, action, effect, times: 1 });
  const { id } = await start(replayOf(type));
  await rig.stack.settled();
  expect(await fault.hits()).toBe(1);
  await rig.pass(60);
  expect(await ending(id)).toMatchObject({ status: 'completed', total: 12, processed: 12, failed: 0 });
  expect(receivedIds(type)).toEqual(ids.sort());
  const { items } = (await rig.api.call('GET', `dead-letters?type=${type}&status=resolved`)).json;
  expect(items).toHaveLength(12);
});

test("a replay holds back while the subscription's live deliveries are waiting", async () => {
  await deadLetters('order.old', 3);
  await rig.api.call('POST', 'subscriptions/orders/pause');
  await send('order.live', 3);
  await rig.pass(5);
  const { id } = await start(replayOf('order.old'));
  await rig.pass(10);
  expect(await progress(id)).toMatchObject({
    processed: 0,
    detail: 'Waiting for the backlog of orders to clear.',
  });

  await rig.api.call('POST', 'subscriptions/orders/resume');
  expect(await ending(id)).toMatchObject({ status: 'completed', succeeded: 3 });
  expect(rig.subscriber.requests.map(({ headers }) => headers['x-event-type'])).toEqual([
    ...Array(3).fill('order.live'),
    ...Array(3).fill('order.old'),
  ]);
});

test('a replay is not held back for good by an entry that a late write brought back', async () => {
  await deadLetters('order.stuck', 1);
  await rig.api.post('subscriptions/orders/pause');
  await send('order.ended', 1);
  await rig.pass(5);
  const entries = await rig.backlog('orders');
  expect(entries).toHaveLength(1);
  await rig.api.post('subscriptions/orders/resume');
  await rig.passTimeUntil(async () => expect(await rig.rows('Jobs', 'drain#orders')).toEqual([]), 60);
  await rig.putRows('Log', entries);

  const { id } = await start(replayOf('order.stuck'));
  await rig.passTimeUntil(async () => (await progress(id)).status === 'completed', 30);
  expect(receivedIds('order.ended')).toHaveLength(1);
});

test('a time range of events goes again to one subscription, which gets only what it matches', async () => {
  await send('order.before', 1);
  await rig.pass(10);
  const from = rig.inSeconds(0);
  const ids = await send('order.within', 3);
  await send('reminder.within', 1);
  const to = rig.inSeconds(1);
  await rig.pass(10);
  await send('order.after', 1);
  rig.subscriber.requests.length = 0;

  const request = { action: 'replay-events', subscription: 'orders', filter: { from, to } };
  expect((await start({ ...request, subscription: 'nobody' })).fields).toMatchObject([
    { field: 'subscription' },
  ]);
  expect((await start({ ...request, filter: { from: to, to: from } })).fields).toMatchObject([
    { field: 'filter.to' },
  ]);
  expect(await count(request)).toBe(3);
  expect(await ending((await start(request)).id)).toMatchObject({ status: 'completed', succeeded: 3 });
  const requests = rig.subscriber.requests.map(({ path, headers }) => `${path} ${headers['webhook-id']}`);
  expect(requests.sort()).toEqual(ids.map((id) => `/orders ${id}`).sort());
});

test('replayOnRecovery replays each dead letter once, even if the replays bring the endpoint down again', async () => {
  const hopeless = await deadLetters('healing.hopeless', 6);
  const recoveries = async () => (await rig.stack.logs({ message: 'subscription recovered' })).length;
  const jobs = async () =>
    (await rig.api.call('GET', 'jobs')).json.items.filter(
      (job: { startedBy: string }) => job.startedBy === 'replayOnRecovery',
    );
  async function outage(type: string) {
    const before = await recoveries();
    // Failures that closely follow a success count for less.
    await rig.pass(2);
    answer = 503;
    const ids = await send(type, 5);
    answer = 200;
    // A worker whose view of the breaker is stale would deliver the next event, and leave nothing to probe with.
    await rig.pass(1);
    expect(await rig.stack.logs({ message: 'subscription down' })).toHaveLength(before + 1);
    await send('healing.probe', 1);
    await rig.passTimeUntil(async () => (await recoveries()) > before, 2);
    return ids;
  }
  rig.subscriber.handler = ({ headers }) => (hopeless.includes(headers['webhook-id']) ? 500 : answer);

  await outage('healing.first');
  for (let round = 0; round < 4; round++) {
    await send('healing.probe', 1);
    for (let step = 0; step < 4; step++) await rig.pass(20);
  }
  await outage('healing.second');
  await rig.passTimeUntil(async () => {
    expect(await count(replayOf('healing.*'))).toBe(6);
    expect((await jobs()).filter((job: { finishedAt: unknown }) => job.finishedAt === null)).toEqual([]);
    expect(rig.receivedOfType('healing.second')).toHaveLength(10);
  }, 5);
  expect(receivedIds('healing.hopeless')).toEqual(hopeless.sort());
  expect(rig.receivedOfType('healing.first')).toHaveLength(10);
});
