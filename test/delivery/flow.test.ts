import { randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, afterEach, beforeAll, describe, expect, test } from '@jest/globals';
import { Webhook } from 'standardwebhooks';
import { eventually, idsOf, SIGNING_SECRET, startRig } from '../support/index.ts';

const DAY_SECONDS = 86_400;
const WIDE = 230;
let rig;
let stack;
let handlers;

beforeAll(async () => {
  const sources = {
    partner: { provider: 'hmac', secret: 'sender' },
    ledger: { provider: 'hmac', secret: 'sender', orderBy: ['body:customer'] },
    brief: { provider: 'hmac', secret: 'sender', dedupeWindowHours: 0.1 },
  };
  const wide = Array.from({ length: WIDE }, (_, n) => [`wide${n}`, { eventTypes: ['wide'] }]);
  rig = await startRig({
    subscriptions: () => ({
      rated: { ratePerSecond: 20 },
      narrow: { maxConcurrency: 3 },
      batched: { batchSize: 5 },
      ordered: { ordered: true },
      big: { eventTypes: ['sale'], filter: { 'body.amount': { $gte: 100 } } },
      paused: { retry: { windowHours: 1 } },
      ordinary: { eventTypes: ['passive'] },
      vital: { eventTypes: ['passive'], critical: true },
      ...Object.fromEntries(wide),
    }),
    config: { sources, lambdaQuota: 20 },
  });
  ({ stack, handlers } = rig);
});
afterEach(() => stack.clearFaults());
afterAll(() => rig.stop());

const json = (value) => ({ body: JSON.stringify(value) });
const hasReceived = (path, count) => eventually(() => rig.received(path).length >= count);

// First, while the stack's clock is still the one that the signature check reads.
describe('batches', () => {
  const payloadsOf = (requests) =>
    requests.flatMap(({ body }) => JSON.parse(body).map(({ payload }) => payload.n));

  test('carry up to N JSON events with their own bytes, signed as one, and leave other bodies alone', async () => {
    const binary = randomBytes(50);
    const ids = await rig.sendMany('batched', 12, (n) => ({
      body: `{"n": ${n}, "big": 9007199254740993}`,
    }));
    const binaryId = await rig.send('batched', { body: binary });
    await rig.passTimeUntil(async () => (await rig.backlog('batched')).length === 0, 1);

    const batches = rig.received('batched').filter(({ headers }) => headers['x-batch-size']);
    const events = batches.map(({ body, headers }) => new Webhook(SIGNING_SECRET).verify(body, headers));
    expect(
      events
        .flat()
        .map(({ id }) => id)
        .sort(),
    ).toEqual(ids.sort());
    expect(Math.max(...events.map(({ length }) => length))).toBeLessThanOrEqual(5);
    expect(batches.length).toBeLessThan(12);
    expect(batches.map(({ body }) => body).join()).toContain(
      '"type":"batched","payload":{"n": 7, "big": 9007199254740993}}',
    );
    expect(rig.subscriber.requestsFor(binaryId).map(({ body }) => body)).toEqual([binary]);
  });

  test('that are rejected are split, so that only the bad event becomes a dead letter', async () => {
    const taken = [];
    handlers.batched = (request) => (payloadsOf([request]).includes(2) ? 400 : void taken.push(request));
    const ids = await rig.sendMany('batched', 4, (n) => json({ n }));
    await rig.passTimeUntil(async () => (await rig.backlog('batched')).length === 0, 1);
    expect(payloadsOf(taken).sort()).toEqual([0, 1, 3]);
    expect(await rig.deadLetters({ subscriptionId: 'batched' })).toMatchObject([{ eventId: ids[2] }]);
  });

  test('that carry two events with one id show as two deliveries', async () => {
    delete handlers.batched;
    await rig.api.post('subscriptions/batched/pause');
    const send = () => rig.send('batched', { source: 'brief', key: 'used again' });
    const id = await send();
    await stack.settled();
    await rig.pass(400);
    await send();
    await stack.settled();
    await rig.api.post('subscriptions/batched/resume');
    await rig.passTimeUntil(async () => (await rig.backlog('batched')).length === 0, 1);
    expect(JSON.parse(rig.received('batched').at(-1).body)).toMatchObject([{ id }, { id }]);
    const listed = await rig.api.all('subscriptions/batched/deliveries');
    expect(listed.filter(({ eventId }) => eventId === id)).toHaveLength(2);
  });
});

test('ratePerSecond holds across all workers', async () => {
  const startedAt = Date.now();
  await rig.sendMany('rated', 50);
  await hasReceived('rated', 50);
  // A slow machine only makes requests later, so a lower bound on each one's time cannot flake.
  const early = rig.received('rated').filter(({ at }, n) => at < startedAt + (n - 1) * 50);
  expect(early).toEqual([]);
});

test('maxConcurrency holds across all workers, and is used in full', async () => {
  const { promise: full, resolve } = Promise.withResolvers();
  let open = 0;
  let most = 0;
  handlers.narrow = async () => {
    most = Math.max(most, ++open);
    if (open === 3) resolve();
    await full;
    await sleep(20);
    open--;
  };
  await rig.sendMany('narrow', 30);
  await hasReceived('narrow', 30);
  expect(most).toBe(3);
});

test('a filter on the body picks events, also when the body is in S3', async () => {
  const padding = randomBytes(90_000).toString('base64');
  const ids = await rig.sendMany('sale', 4, (n) =>
    json([{ amount: 99 }, { amount: 100 }, { amount: 500, padding }, 'text'][n]),
  );
  await stack.idle();
  expect(idsOf(rig.received('big')).sort()).toEqual([ids[1], ids[2]].sort());
});

describe('order', () => {
  const entry = ({ body }) => JSON.parse(body);
  const sendInOrder = async (customer, count) => {
    for (let n = 0; n < count; n++) await rig.send('ordered', { source: 'ledger', ...json({ customer, n }) });
  };
  const seenFor = (customer) =>
    rig
      .received('ordered')
      .map(entry)
      .filter((each) => each.customer === customer)
      .map(({ n }) => n);
  const drained = async () =>
    (await rig.rows('Log', 'line#')).length + (await rig.backlog('ordered')).length === 0;

  test('holds for each key, one at a time, while other keys move and until a dead letter unblocks it', async () => {
    let stuck = true;
    const open = new Set();
    const overlaps = [];
    handlers.ordered = async (request) => {
      const { customer, n } = entry(request);
      if (open.has(customer)) overlaps.push(customer);
      open.add(customer);
      await sleep(5);
      open.delete(customer);
      if (customer === 'a' && n === 1) return stuck ? 500 : 422;
    };
    await Promise.all(['a', 'b', 'c'].map((customer) => sendInOrder(customer, 6)));
    await rig.passTimeUntil(
      () => seenFor('a').length >= 4 && seenFor('b').length + seenFor('c').length === 12,
      2,
    );
    expect([seenFor('b'), seenFor('c'), [...new Set(seenFor('a'))]]).toEqual([
      [0, 1, 2, 3, 4, 5],
      [0, 1, 2, 3, 4, 5],
      [0, 1],
    ]);

    stuck = false;
    await rig.passTimeUntil(drained, 10);
    expect(seenFor('a').filter((n) => n !== 1)).toEqual([0, 2, 3, 4, 5]);
    expect(seenFor('a')).toEqual(seenFor('a').toSorted());
    expect(overlaps).toEqual([]);
  });

  test.each([
    ['Router', 'fail-after', 9],
    ['Router', 'kill-after', 1],
    ['JobWorker', 'kill-before', 1],
    ['JobWorker', 'kill-after', 1],
  ])('holds when the %s meets a %s', async (fn, effect, times) => {
    const customer = `${fn}-${effect}`;
    const fault = await stack.addFault({
      function: fn,
      resource: 'Storage/Log',
      action: 'BatchWriteItem',
      effect,
      times,
      skip: 4,
    });
    await sendInOrder(customer, 5);
    await rig.passTimeUntil(async () => new Set(seenFor(customer)).size === 5 && drained(), 120);
    expect(await fault.hits()).toBeGreaterThan(0);
    expect(seenFor(customer)).toEqual(seenFor(customer).toSorted());
  });
});

test.each([
  ['Router', 'Queues/Delivery', 'kill-after'],
  ['Deliverer', 'Storage/Log', 'kill-before'],
])(
  'a wide fan-out reaches each subscription once, although the %s crashes',
  async (worker, resource, effect) => {
    const crash = await stack.addFault({ function: worker, resource, effect, times: 1 });
    const id = await rig.send('wide');
    const reached = () => new Set(rig.subscriber.requestsFor(id).map(({ path }) => path)).size;
    await rig.passTimeUntil(() => reached() === WIDE, 70);
    await stack.settled();
    await rig.pass(100);
    expect(await crash.hits()).toBe(1);
    expect(rig.subscriber.requestsFor(id)).toHaveLength(WIDE);
    expect(await stack.logs({ message: 'routed', eventId: id })).toHaveLength(1);
  },
);

test('passive mode holds everything that is not critical, until it is lifted', async () => {
  await rig.api.put('passive-mode', { enabled: true });
  await rig.send('passive');
  await stack.advanceClock(60);
  await stack.settled();
  expect([rig.received('vital').length, rig.received('ordinary').length]).toEqual([1, 0]);
  await rig.api.put('passive-mode', { enabled: false });
  await hasReceived('ordinary', 1);
});

describe('a pause', () => {
  test('stops the retry window', async () => {
    await rig.api.post('subscriptions/paused/pause');
    const id = await rig.send('paused');
    await stack.settled();
    await stack.advanceClock(3 * DAY_SECONDS);
    await stack.settled();
    expect(rig.received('paused')).toEqual([]);

    handlers.paused = () => (rig.received('paused').length === 1 ? 500 : 200);
    await rig.api.post('subscriptions/paused/resume');
    await rig.passTimeUntil(async () => (await rig.records(id))[0]?.status === 'delivered');
  });

  test('that outlasts the event log ends in a dead letter with the body, before the event is deleted', async () => {
    await rig.api.post('subscriptions/paused/pause');
    const sentAt = stack.now();
    const id = await rig.send('paused', json({ kept: true }));
    await rig.passTimeUntil(async () => (await rig.deadLetters({ eventId: id })).length > 0, DAY_SECONDS);

    const object = await rig.deadLetterObject((await rig.deadLetters({ eventId: id }))[0]);
    expect(object).toMatchObject({ errorKind: 'expired', bodyBase64: btoa('{"kept":true}') });
    expect(Math.floor((object.createdAt - sentAt) / 1000 / DAY_SECONDS)).toBe(28);
  });
});
