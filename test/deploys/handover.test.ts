import { expect, test } from '@jest/globals';
import { handOver } from '../../lambdas/deploys/handover.ts';
import { untilDone } from '../../lambdas/deploys/until-done.ts';
import { UnreadableMessageError } from '../../lambdas/platform/codec.ts';

const named = (name) => Object.assign(new Error(name), { name });
const NOTHING = { queues: [], hasParked: false };
const REMINDER = '{"v":1,"kind":"reminder","lane":"a"}';

const parkedFrom = (eventSourceARN, body, attributes = {}) => ({
  record: { eventSourceARN, body, messageId: `id-${body}`, attributes, messageAttributes: {} },
});

/** `held` gives each queue's messages, and `parked` the bucket's objects. A queue in `triggered` has a trigger. */
async function rollBack(held, options = {}) {
  const {
    triggered = [],
    refuses = () => false,
    parked = {},
    seconds = 840,
    sendSeconds = 0,
    error,
  } = options;
  const { sources = {}, request } = options;
  const sent = [];
  const stored = {};
  let passed = 0;
  const queueAt = (arn) => {
    // What was received stays hidden until the next look.
    let isHidden = false;
    return {
      async receive() {
        if (error?.queue) throw named(error.queue);
        const messages = isHidden ? [] : (held[arn] ?? []);
        isHidden = true;
        return messages.map((Body) => ({ Body, ReceiptHandle: Body, Attributes: {} }));
      },
      delete: async (handle) => void (held[arn] = held[arn].filter((body) => body !== handle)),
      async sendText(body, sendOptions) {
        passed += sendSeconds;
        if (refuses(body)) throw new Error('InternalError');
        held[arn].push(body);
        sent.push(sendOptions);
      },
    };
  };
  const parts = {
    queueAt,
    finder: {
      startingWith: async (prefix) => Object.keys(held).filter((arn) => arn.startsWith(prefix)),
      hasTrigger: async (arn) => triggered.includes(arn),
      sourcesOf: async (arn) => sources[arn] ?? [],
      hasMessages: async (arn) =>
        arn === 'theirs' ? Promise.reject(named(error?.theirs ?? 'AccessDenied')) : held[arn]?.length > 0,
    },
    async acceptPublished({ body }, to) {
      if (body === 'forged') throw new UnreadableMessageError('Not from publish().');
      return to.sendText(`event of ${body}`);
    },
    parked: {
      async *keys() {
        if (error?.bucket) throw named(error.bucket);
        yield Object.keys(parked);
      },
      get: async (key) => parked[key],
      remove: async (key) => void delete parked[key],
    },
    bodies: { put: async (key, bytes) => void (stored[key] = bytes.toString()) },
    sleep: async (ms) => void (passed += ms / 1000),
    hasTime: () => seconds - passed > 30,
  };
  const Queues = [
    { From: 'new', To: 'main' },
    { From: 'publishers', To: 'main', Published: 'true' },
  ];
  const context = { getRemainingTimeInMillis: () => (seconds - passed) * 1000 };
  const Subscribers = { Prefix: 'sns-', ReleasedSuffix: 'old', DeadLetters: 'dlq' };
  const { next, ...left } = await handOver(parts, request ?? { handOver: { Queues, Subscribers } }, context);
  return { left, next, sent, stored, passed };
}

test('a queue that the stack had before is left to its own trigger, and so in order', async () => {
  const held = { new: ['a'], main: [] };
  expect((await rollBack(held, { triggered: ['new'] })).left).toEqual(NOTHING);
  expect(held).toEqual({ new: ['a'], main: [] });
});

test("a subscriber's old DLQ gets what its new one took", async () => {
  const held = { new: [], main: [], 'sns-a-old': [], 'sns-a-0badc0de': ['a'], 'sns-b-0badc0de': ['b'] };
  expect((await rollBack(held, { triggered: ['new', 'sns-a-old', 'sns-b-0badc0de'] })).left).toEqual(NOTHING);
  expect(held).toMatchObject({ 'sns-a-old': ['a'], 'sns-a-0badc0de': [], 'sns-b-0badc0de': ['b'] });
});

test("what a new subscriber's queues took becomes dead letters, and a team's own queue is left alone", async () => {
  const held = { dlq: [], 'sns-a-0badc0de': ['a'], ours: ['b'], theirs: ['c'] };
  const { left } = await rollBack(held, { sources: { 'sns-a-0badc0de': ['ours', 'theirs'] } });
  expect([left, held]).toEqual([NOTHING, { dlq: ['a', 'b'], 'sns-a-0badc0de': [], ours: [], theirs: ['c'] }]);
});

test("a team's queue is not taken for ours because a call failed", () =>
  expect(
    rollBack(
      { 'sns-a-0badc0de': [] },
      { sources: { 'sns-a-0badc0de': ['theirs'] }, error: { theirs: 'InternalError' } },
    ),
  ).rejects.toThrow('InternalError'));

test("a handover that goes on leaves alone the next deploy's queues, which have no trigger at first", async () => {
  const held = { new: ['a'], main: [], dlq: [] };
  const { next: request } = await rollBack(held, { refuses: () => true });
  Object.assign(held, { 'sns-a-0badc0de': [], live: ['b'] });
  await rollBack(held, { request, sources: { 'sns-a-0badc0de': ['live'] } });
  expect(held).toMatchObject({ main: ['a'], live: ['b'], dlq: [] });
});

test('what could not be moved is kept, and its place is named', async () => {
  const held = { new: ['a', 'b'], main: [] };
  const parked = { 'main/1/0': parkedFrom('main', 'a') };
  const { left } = await rollBack(held, { parked, refuses: (body) => body === 'a' });
  expect(left).toEqual({ queues: ['new'], hasParked: true });
  expect([held, Object.keys(parked)]).toEqual([{ new: ['a'], main: ['b'] }, ['main/1/0']]);
});

test('a parked message goes back to its queue with its body, or to the one that stays, and its reminder nowhere', async () => {
  const held = { new: [REMINDER], publishers: [REMINDER], main: [], delivery: [] };
  const parked = {
    'delivery/1/-reminded': undefined,
    'delivery/1/0': { ...parkedFrom('delivery', 'a'), body: { key: 'large', base64: btoa('bytes') } },
    'new/2/0': parkedFrom('new', 'b'),
    'publishers/3/0': parkedFrom('publishers', 'c'),
  };
  const { left, stored } = await rollBack(held, { parked });
  expect([left, stored, Object.keys(parked)]).toEqual([NOTHING, { large: 'bytes' }, []]);
  expect({ ...held, main: held.main.sort() }).toEqual({
    new: [],
    publishers: [],
    main: ['b', 'event of c'],
    delivery: ['a'],
  });
});

test("a FIFO group's parked messages keep their group and their own order", async () => {
  const held = { 'old.fifo': [] };
  const inGroup = (body) => parkedFrom('old.fifo', body, { MessageGroupId: 'g' });
  const { sent } = await rollBack(held, {
    parked: { 'old.fifo/67/1': inGroup('a'), 'old.fifo/67/2': inGroup('b') },
  });
  expect(held['old.fifo']).toEqual(['a', 'b']);
  expect(sent).toMatchObject(['id-a', 'id-b'].map((dedupeId) => ({ group: 'g', dedupeId })));
});

test("a publisher's message that was parked from the DLQ is still known for a publisher's", async () => {
  const message = parkedFrom('dlq', 'a', { DeadLetterQueueSourceArn: 'publishers', SentTimestamp: '7' });
  message.record.messageAttributes.queueArn = { stringValue: 'main' };
  const { sent } = await rollBack({ dlq: [] }, { parked: { 'dlq/1/0': message } });
  expect(sent).toMatchObject([{ attributes: { queueArn: 'publishers', sentAt: '7' } }]);
});

test('with more to move than it has time for, it answers before its function ends', async () => {
  const keys = Array.from({ length: 1000 }, (_, n) => `main/1/${n}`);
  const parked = Object.fromEntries(keys.map((key) => [key, parkedFrom('main', key)]));
  const { left, passed } = await rollBack({ main: [] }, { parked, sendSeconds: 1 });
  expect(left.hasParked).toBe(true);
  expect(passed).toBeLessThan(840);
});

test("a publisher's unreadable message is moved too, and can't pass for an event", async () => {
  const held = { publishers: ['forged'], main: [] };
  expect((await rollBack(held)).left).toEqual(NOTHING);
  expect(held).toEqual({ publishers: [], main: ['Not from publish().\nforged'] });
});

test('a queue or a bucket that is deleted has nothing left, and one that fails may have', async () => {
  const left = async (queue, bucket) => (await rollBack({}, { error: { queue, bucket } })).left;
  expect(await left('QueueDoesNotExist', 'NoSuchBucket')).toEqual(NOTHING);
  expect(await left('InternalError', 'SlowDown')).toEqual({ queues: ['new', 'publishers'], hasParked: true });
});

const [OPEN, FIRST, NEXT] = [{ open: [] }, { stackId: 's' }, { stackId: 's', abandoned: [] }];
const fails = (name) => () => Promise.reject(named(name));
const leaves = async () => ({ reason: 'some', next: NEXT });

test.each([
  ['is done', FIRST, async () => undefined, 'UPDATE_COMPLETE', []],
  ['leaves something', FIRST, leaves, 'UPDATE_COMPLETE', ['some', 'pause', NEXT]],
  ['leaves something while CloudFormation is down', FIRST, leaves, undefined, ['some', 'pause', NEXT]],
  ['leaves something in a deleted stack', FIRST, leaves, 'DELETE_COMPLETE', ['some', 'pause']],
  ['fails', FIRST, fails('Down'), 'UPDATE_COMPLETE', ['Down: Down', 'pause', FIRST]],
  ['fails to open', OPEN, fails('Down'), undefined, ['Down: Down', 'pause', OPEN]],
  ['may not open', OPEN, fails('AccessDenied'), undefined, ['AccessDenied: AccessDenied', 'pause']],
])(
  'after an attempt that %s, the keeper goes on only if it must',
  async (_, request, attempt, status, expected) => {
    const done = [];
    const note = async (step) => void done.push(step);
    const stackStatus = status ? async () => status : fails('Down');
    await untilDone({ attempt, stackStatus, sleep: () => note('pause'), ask: note, report: note }, request);
    expect(done).toEqual(expected);
  },
);
