import { randomBytes, randomUUID } from 'node:crypto';
import { DeleteObjectCommand, ListObjectsV2Command } from '@aws-sdk/client-s3';
import { SendMessageCommand } from '@aws-sdk/client-sqs';
import { DeleteCommand, DynamoDBDocumentClient } from '@aws-sdk/lib-dynamodb';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { encodeMessage, packBody } from '../../lambdas/platform/codec.ts';
import { eventually, startRig } from '../support/index.ts';

const DAY = 86_400;
const CROWD = Array.from({ length: 30 }, (_, n) => `crowd${n}`);
let rig;
let stack;
let api;

beforeAll(async () => {
  const partner = { provider: 'hmac', secret: 'sender' };
  rig = await startRig({
    subscriptions: () => ({
      ...Object.fromEntries(CROWD.map((id) => [id, { eventTypes: ['wide'], maxConcurrency: 1 }])),
      ok: {},
      retried: { retry: { delaysSeconds: [3600] } },
      paused: {},
      lined: { ordered: true },
      pulled: { pullOnly: true, url: undefined },
    }),
    config: { sources: { partner, ledger: { ...partner, orderBy: ['header:x-event-type'] } } },
  });
  ({ stack, api } = rig);
}, 120_000);
afterAll(() => rig?.stop());

const large = () => randomBytes(100_000);
const keptRows = () => rig.rows('Log', 'kept');
async function bodyKeys(Prefix = '') {
  const list = new ListObjectsV2Command({ Bucket: stack.bucketName('Storage/Bodies'), Prefix });
  return (await stack.s3().send(list)).Contents?.map(({ Key }) => Key) ?? [];
}
const deny = (filter) =>
  stack.addFault({ ...filter, effect: 'fail-before', error: { code: 'AccessDeniedException', status: 400 } });
const stopJobs = () => deny({ function: 'JobWorker', poller: false });
const tickUntil = (check, seconds) =>
  rig.passTimeUntil(async () => {
    await api.post('tick');
    await stack.settled();
    return check();
  }, seconds);

/** Replays the dead letters, and waits until each of these bodies has been accepted at its path. */
async function expectToArrive(owed) {
  const accepted = ([path, body]) => rig.received(path).some((each) => each.body.equals(body));
  await tickUntil(async () => {
    for (const { id } of await api.all('dead-letters?status=open'))
      await api.post(`dead-letters/${id}/replay`, {});
    expect(owed.filter((each) => !accepted(each)).map(([path]) => path)).toEqual([]);
  }, 300);
}

async function expectNothingKept() {
  await stack.advanceClock(32 * DAY);
  await tickUntil(async () => expect([await keptRows(), await bodyKeys()]).toEqual([[], []]), 3600);
  const holdings = await rig.rows('Log', 'holding#');
  expect(holdings.filter(({ sk }) => sk.includes('kept'))).toEqual([]);
}

test('an event that is delivered at once gets no copy', async () => {
  await rig.send('ok', { body: large() });
  await rig.passTimeUntil(() => rig.received('ok').length === 1);
  expect([await keptRows(), await bodyKeys('_kept/')]).toEqual([[], []]);
});

test('what waits outlasts 90 days without the job worker, and its copies go afterwards', async () => {
  await api.post('subscriptions/paused/pause');
  const outage = await stopJobs();
  const [wide, retried, paused, pulled, erased] = Array.from({ length: 5 }, large);
  const line = [large(), Buffer.from('"second"'), large()];
  rig.handlers.retried = () => 503;
  await rig.send('wide', { body: wide });
  await rig.send('retried', { body: retried });
  await rig.send('paused', { body: paused });
  await rig.send('pulled', { body: pulled });
  const erasedId = await rig.send('paused', { body: erased });
  for (const body of line) await rig.send('lined', { source: 'ledger', body });
  await stack.settled();
  // One for each large body, however many deliveries wait for it.
  expect(await bodyKeys('_kept/')).toHaveLength(7);

  await stack.advanceClock(90 * DAY);
  await stack.settled();
  expect([await rig.rows('Log', 'event#'), (await bodyKeys()).length]).toEqual([[], 7]);
  await api.delete(`events/${erasedId}`);
  expect(await bodyKeys()).toHaveLength(6);

  const { items } = await api.get('subscriptions/pulled/pull');
  const { bytes } = await api.call('GET', `subscriptions/pulled/pull/body?receipt=${items[0].receipt}`);
  expect(Buffer.from(bytes).equals(pulled)).toBe(true);
  await api.post('subscriptions/pulled/ack', { receipts: [items[0].receipt] });

  // Jobs run again, but no waiting delivery can end yet, so no copy may go.
  const noLetters = await deny({ resource: 'Storage/DeadLetters' });
  await outage.remove();
  rig.clearHandlers();
  rig.subscriber.requests.length = 0;
  for (const seconds of [300, 3600, 3600]) {
    await api.post('tick');
    await rig.pass(seconds);
  }
  expect(await bodyKeys('_kept/')).not.toEqual([]);
  await noLetters.remove();
  await api.post('subscriptions/paused/resume');

  await expectToArrive([
    ...CROWD.map((id) => [id, wide]),
    ...line.map((body) => ['lined', body]),
    ['retried', retried],
    ['paused', paused],
  ]);
  expect(rig.subscriber.requestsFor(erasedId)).toEqual([]);
  await expectNothingKept();
}, 200_000);

test('entries and lines that an earlier release stored get their copies too', async () => {
  for (const id of ['paused', 'lined']) await api.post(`subscriptions/${id}/pause`);
  const [paused, ...line] = Array.from({ length: 3 }, large);
  await rig.send('paused', { body: paused });
  for (const body of line) await rig.send('lined', { source: 'ledger', body });
  await stack.settled();
  const documents = DynamoDBDocumentClient.from(stack.dynamodb());
  const follower = (await rig.backlog('lined')).sort((a, b) => a.dueAt - b.dueAt)[1];
  for (const { pk, sk } of [...(await keptRows()), follower])
    await documents.send(new DeleteCommand({ TableName: stack.tableName('Storage/Log'), Key: { pk, sk } }));
  const waiting = [...(await rig.rows('Log', 'backlog#')), ...(await rig.rows('Log', 'line#'))];
  await rig.putRows(
    'Log',
    waiting.map(({ hasCopy, ...row }) => row),
  );
  await tickUntil(async () => expect(await rig.rows('Log', 'kept#')).toHaveLength(3), 3600);

  await stack.advanceClock(90 * DAY);
  for (const id of ['paused', 'lined']) await api.post(`subscriptions/${id}/resume`);
  await expectToArrive([['paused', paused], ...line.map((body) => ['lined', body])]);
  await expectNothingKept();
}, 200_000);

test('a delivery that is handed out after its event left the log keeps its body, however slow its writes', async () => {
  await api.post('subscriptions/paused/pause');
  const [id, receivedAt, body] = [randomUUID(), stack.now() - 90 * DAY * 1000, Buffer.from('"parked"')];
  const event = { id, receipt: randomUUID(), receivedAt, source: 'partner', type: 'paused', door: 'edge' };
  const delivery = {
    id: randomUUID(),
    eventId: id,
    subscriptionId: 'paused',
    eventRow: { pk: 'event#0', sk: id },
    eventExpiresAt: receivedAt + 30 * DAY * 1000,
    createdAt: receivedAt,
  };
  const message = { kind: 'delivery', delivery, event: { ...event, headers: {}, body: packBody(body) } };
  await stack.addFault({ function: 'Deliverer', action: 'BatchWriteItem', effect: 'delay', delayMs: 1500 });
  const QueueUrl = stack.queueUrl('Queues/Delivery');
  await stack.sqs().send(new SendMessageCommand({ QueueUrl, MessageBody: encodeMessage(message) }));
  await stack.settled();
  await stack.clearFaults();

  await api.post('subscriptions/paused/resume');
  await expectToArrive([['paused', body]]);
  await expectNothingKept();
}, 200_000);

test('a retry has its copy before it is stored, and no kind of body stays in the bucket', async () => {
  rig.handlers.retried = () => 503;
  await stopJobs();
  // The outage begins just after the retry is stored, and its message never comes back in time.
  await stack.addFault({
    function: 'Router',
    action: 'PutItem',
    resource: 'Storage/Log',
    effect: 'kill-after',
  });
  await deny({ function: 'Deliverer', poller: false });
  const id = await rig.send('retried', { body: large() });
  await eventually(async () => expect(await rig.backlog('retried')).not.toEqual([]));
  expect(await bodyKeys('_kept/')).toHaveLength(1);
  await stack.clearFaults();
  rig.clearHandlers();

  await api.post('events', { type: 'ok', payload: large().toString('base64') });
  await api.post(`events/${id}/replay`, {});
  await tickUntil(async () => expect(await rig.backlog('retried')).toEqual([]), 1800);
  await expectNothingKept();
}, 200_000);

test('an entry that a late write brought back is not sent again when its copy is removed', async () => {
  await api.post('subscriptions/paused/pause');
  const id = await rig.send('paused');
  await stack.settled();
  const entries = await rig.backlog('paused');
  expect(entries).toHaveLength(1);
  await api.post('subscriptions/paused/resume');
  await tickUntil(async () => expect(await rig.rows('Jobs', 'drain#paused')).toEqual([]), 60);
  await rig.putRows('Log', entries);

  await stack.advanceClock(31 * DAY);
  await tickUntil(async () => expect(await rig.backlog('paused')).toEqual([]), 300);
  expect(rig.subscriber.requestsFor(id)).toHaveLength(1);
  await expectNothingKept();
}, 200_000);

test('a request is not repeated while its copy cannot be made', async () => {
  rig.handlers.retried = () => 503;
  for (const worker of ['Router', 'Deliverer']) await deny({ function: worker, action: 'PutObject' });
  const id = await rig.send('retried', { body: large() });
  await stack.settled();
  await rig.pass(300);
  expect([rig.subscriber.requestsFor(id).length, await bodyKeys('_kept/')]).toEqual([1, []]);
  // So the drain makes the copy if the message is held up.
  expect((await rig.backlog('retried')).map(({ hasCopy }) => hasCopy)).toEqual([false]);
  await stack.clearFaults();
  await rig.passTimeUntil(async () => (await bodyKeys('_kept/')).length === 1, 300);
  expect(rig.subscriber.requestsFor(id)).toHaveLength(1);
});

/** Leaves a retry that has no copy, while its message can't make one and no job runs. */
async function retryWithoutCopy() {
  rig.handlers.retried = () => 503;
  for (const worker of ['Router', 'Deliverer'])
    await deny({ function: worker, action: 'PutObject', resource: 'Storage/Bodies' });
  const jobsDown = await stopJobs();
  const body = large();
  const id = await rig.send('retried', { body });
  await stack.settled();
  const own = (await rig.backlog('retried')).filter(({ delivery }) => delivery.eventId === id);
  expect(own).toMatchObject([{ hasCopy: false }]);
  rig.clearHandlers();
  rig.subscriber.requests.length = 0;
  return { id, body, jobsDown };
}

async function expectToWaitForItsMessage({ id, body, jobsDown }) {
  await jobsDown.remove();
  await tickUntil(async () => {
    const putOff = await stack.logs({ eventId: id, level: 'ERROR' });
    expect(JSON.stringify(putOff)).toContain('not made yet');
  }, 300);
  await stack.clearFaults();
  await expectToArrive([['retried', body]]);
}

test('a retry with no copy waits for its message after a long outage, and keeps its body', async () => {
  const retry = await retryWithoutCopy();
  for (let days = 0; days < 40; days += 10) await rig.pass(10 * DAY);
  await expectToWaitForItsMessage(retry);
}, 200_000);

// DynamoDB can take days to delete an expired row, so S3 may be first.
test('it also waits if its event is still in the log when its body has expired', async () => {
  const retry = await retryWithoutCopy();
  await retry.jobsDown.remove();
  // The drain's first run plans its pass over the backlog, which is what makes a missing copy.
  await rig.pass(300);
  const jobsDown = await stopJobs();
  for (const days of [1, 1]) await rig.pass(days * DAY);
  const [{ body }] = (await rig.rows('Log', 'event#')).filter(({ id }) => id === retry.id);
  await stack.s3().send(new DeleteObjectCommand({ Bucket: body.s3.bucket, Key: body.s3.key }));
  await expectToWaitForItsMessage({ ...retry, jobsDown });
}, 200_000);

test('a retry whose own message has lost the body becomes one dead letter, and leaves the backlog', async () => {
  const { id } = await retryWithoutCopy();
  const [{ body }] = (await rig.rows('Log', 'event#')).filter((row) => row.id === id);
  await stack.s3().send(new DeleteObjectCommand({ Bucket: body.s3.bucket, Key: body.s3.key }));
  await stack.clearFaults();
  await rig.passTimeUntil(async () => (await rig.deadLetters({ eventId: id })).length > 0, 60);
  await rig.pass(3600);
  await tickUntil(async () => expect(await rig.backlog('retried')).toEqual([]), 300);
  expect((await api.get(`events/${id}`)).deliveries).toMatchObject([{ status: 'dead', attemptCount: 1 }]);
  expect(await rig.deadLetters({ eventId: id })).toHaveLength(1);
}, 200_000);
