import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from '@jest/globals';
import { sendWithFailover } from '../../client/publish-failover.ts';
import { Dispatcher } from '../../lambdas/regions/dispatcher.ts';
import { packOutcomes, unpackOutcomes } from '../../lambdas/regions/reports.ts';
import { handleInStandby } from '../../lambdas/regions/standby-worker.ts';
import { ReplicaKeeper } from '../../lambdas/regions/table-replicas.ts';
import { cached } from '../../lambdas/regions/takeover-store.ts';
import { afterLook, firesCallbacks, hasTakenOver } from '../../lambdas/regions/takeover.ts';
import { spawnCommand, startSubscriber, temporaryFolder } from '../support/index.ts';

describe('a standby that looks at home', () => {
  /** Each look is its second, and the second of home's latest heartbeat if home answers. */
  function states(looks: number[][], peerBeat?: (at: number) => number) {
    let watch;
    return looks.map(([at, beat]) => {
      watch = afterLook(watch, { at: at * 1000, beat: beat && beat * 1000, peerBeat: peerBeat?.(at) });
      return firesCallbacks(watch, at * 1000) ? 'F' : hasTakenOver(watch, at * 1000) ? 'D' : '.';
    });
  }
  const silence = (until: number) => [[1, 1], ...Array.from({ length: until / 10 }, (_, n) => [11 + 10 * n])];

  test.each([
    ['lets a blip pass', [[1, 1], [21], [31], [41, 30], [61]], '.....'],
    ['takes over after 40 s, until home is back', [[1, 1], [21], [31], [41], [900, 1], [910, 905]], '...FF.'],
    [
      'takes over from a home that answers but does no work',
      [
        [1, 1],
        [70, 1],
        [120, 1],
        [130, 1],
      ],
      '...F',
    ],
    [
      "is not misled by home's clock",
      [
        [500, 1],
        [520, 21],
        [600, 101],
        [700, 201],
      ],
      '....',
    ],
  ])('%s', (_, looks, expected) => expect(states(looks).join('')).toBe(expected));

  test('leaves the callbacks to an earlier standby for as long as that is heard from', () => {
    expect(states(silence(120), (at) => at).join('')).toBe('....DDDDDDDDD');
    expect(states(silence(120), () => 0).join('')).toBe('....DDDDDFFFF');
  });

  test('stops delivering once it has stopped looking', () => {
    const watch = afterLook(afterLook(undefined, { at: 0 }), { at: 40_000 });
    expect([300_000, 400_000].map((now) => hasTakenOver(watch, now))).toEqual([true, false]);
  });
});

test('a report that is too large for a message goes to the bucket, without its responses', async () => {
  const outcomes = Array.from({ length: 500 }, (_, n) => ({
    ...{ subscriptionId: `s${n}`, createdAt: 1, attemptCount: 1, failures: [] },
    success: [
      {
        number: 1,
        at: 1,
        url: 'https://a.example',
        relay: 'us-east-2',
        latencyMs: 1,
        response: randomBytes(200).toString('hex'),
      },
    ],
  }));
  let stored;
  const packed = await packOutcomes(outcomes, {
    put: async (key, bytes) => ((stored = bytes), { key, bucket: 'b', region: 'r' }),
  });
  const read = await unpackOutcomes({ readIfIntact: async () => stored }, packed);
  expect([read.length, 's3' in packed, `${stored}`.includes('response')]).toEqual([500, true, false]);
});

test.each([
  [
    'routes an event although its cache has not heard of the takeover',
    [false, true, true],
    ['routed'],
    undefined,
  ],
  [
    'empties an event if the takeover ends while it routes',
    [true, true, false],
    ['routed', 'emptied row'],
    undefined,
  ],
  [
    'keeps an event after the takeover, in case home falls again',
    [true, false],
    ['WaitsForHomeError'],
    undefined,
  ],
  ['drops one that has gone home', [true, false], [], { markedAt: 1 }],
  ['drops one with no mark long after the takeover', [false, false], [], { endedAt: 2 }],
])("a standby's worker %s", async (_, [inCache, fresh, afterRouting], expected, stored) => {
  const { markedAt, endedAt = Date.now() }: { markedAt?: number; endedAt?: number } = stored ?? {};
  const done = [];
  let known = inCache;
  const parts = {
    config: { ephemeral: [] },
    router: { handle: () => (done.push('routed'), (known = afterRouting), []) },
    takeovers: {
      isUnderWay: async (options) => (options?.fresh ? fresh : known),
      watch: async () => ({ since: 1, endedAt }),
    },
    erasures: { markedAt: async () => markedAt },
    eventLog: { rowFor: async () => 'row', scrub: async (row) => void done.push(`emptied ${row}`) },
  };
  const record = { attributes: { ApproximateReceiveCount: '1' }, messageAttributes: {} };
  await handleInStandby(parts as never, { message: { kind: 'event', event: {} }, record } as never).catch(
    ({ name }) => done.push(name),
  );
  expect(done).toEqual(expected);
});

test('a fresh answer never comes from a read that began earlier, and a failed read is not remembered', async () => {
  const reads = [];
  const read = cached(() => new Promise((resolve, reject) => reads.push({ resolve, reject })));
  const answers = [read(), read({ fresh: true })];
  reads[1].resolve('new');
  reads[0].resolve('old');
  expect(await Promise.all(answers)).toEqual(['old', 'new']);

  const failing = read({ fresh: true });
  reads[2].reject(new Error('Down.'));
  await expect(failing).rejects.toThrow('Down.');
  void read();
  expect(reads).toHaveLength(4);
});

test('an event that reuses a key with another body goes home after the one that was delivered', async () => {
  let markedAt = undefined;
  const sent = [];
  const dispatcher = new Dispatcher({
    waitingQueue: { url: 'https://sqs/1/Waiting' },
    takeovers: { watch: async () => ({ since: 1, endedAt: Date.now() }) },
    standbyPauses: { all: async () => [] },
    eventLog: { rowFor: async () => ({}) },
    dedupe: { claim: async () => ({ outcome: 'conflict' }) },
    erasures: { markedAt: async () => markedAt },
  } as never);
  const record = { eventSourceARN: 'arn:aws:sqs:us-east-2:1:Waiting', attributes: {} };
  const sendHome = () =>
    dispatcher.sendHome({} as never, record as never, async () => void sent.push(markedAt));
  await expect(sendHome()).rejects.toThrow('goes first');
  markedAt = 1;
  await sendHome();
  expect(sent).toEqual([1]);
});

test.each([
  ['a drain found it waiting after this takeover', 0, true],
  ['a drain found it waiting after an earlier takeover', 60_000, false],
  ['no drain has looked at it', undefined, false],
])(
  'an event with an unfinished delivery goes home at once only if it is at rest: %s',
  async (_, earlierMs, goes) => {
    const endedAt = Date.now();
    const eventRow = { sk: 'row' };
    const leftAt = earlierMs === undefined ? undefined : endedAt - earlierMs;
    const rows = [{ delivery: { eventRow }, status: 'waiting', attemptCount: 0, leftAt }];
    const nothing = async () => undefined;
    const dispatcher = new Dispatcher({
      waitingQueue: { url: 'https://sqs/1/Waiting' },
      takeovers: { watch: async () => ({ since: 1, endedAt }) },
      standbyPauses: { all: async () => [] },
      eventLog: { rowFor: nothing, get: async () => ({ subscriptionCount: 1 }), scrub: nothing },
      dedupe: { claim: async () => ({ outcome: 'owned', eventRow }) },
      deliveries: { page: async () => ({ rows }), scrub: nothing },
      erasures: { mark: nothing },
    } as never);
    const record = { eventSourceARN: 'arn:aws:sqs:us-east-2:1:Waiting', attributes: {} };
    const outcome = await dispatcher
      .sendHome({} as never, record as never, nothing)
      .catch(({ message }) => message);
    expect(outcome).toBe(goes ? undefined : 'A request may still be open.');
  },
);

describe("a table's replica", () => {
  /** A table that is busy for one look after each change, as DynamoDB's is for longer. */
  function fakeTable(status = 'ACTIVE', isRefused = (call: number) => call < 0) {
    let calls = 0;
    const table = { Replicas: [], StreamSpecification: undefined };
    const changes = [];
    let isBusy = false;
    async function send({ input: { TableName, ...change } }) {
      if (isRefused(calls++)) throw new Error('Not authorized.');
      const [wasBusy, { Create, Delete } = {}] = [isBusy, change.ReplicaUpdates?.[0]];
      isBusy = Object.keys(change).length > 0;
      if (!isBusy) return { Table: { ...table, TableStatus: wasBusy ? 'UPDATING' : 'ACTIVE' } };
      changes.push(Create ?? Delete ?? 'stream');
      table.StreamSpecification ??= change.StreamSpecification;
      table.Replicas = Create ? [{ ...Create, ReplicaStatus: status }] : [];
    }
    return {
      changes,
      keeper: new ReplicaKeeper({
        client: { send } as never,
        sleep: async () => undefined,
        hasTime: () => true,
      }),
    };
  }
  const replica = { TableName: 'Control', Region: 'us-east-2', KmsKeyId: 'key' };

  test('is added after a stream, with its own key, and each step is made once', async () => {
    const { keeper, changes } = fakeTable();
    for (const step of ['add', 'add', 'remove', 'remove']) await keeper[step](replica);
    expect(changes).toEqual([
      'stream',
      { RegionName: 'us-east-2', KMSMasterKeyId: 'key' },
      { RegionName: 'us-east-2' },
    ]);
  });

  test('is added although some calls are refused, and a lasting refusal fails the deploy', async () => {
    const { keeper, changes } = fakeTable('ACTIVE', (call) => [0, 2, 7].includes(call));
    await keeper.add(replica);
    expect(changes).toEqual(['stream', { RegionName: 'us-east-2', KMSMasterKeyId: 'key' }]);
    await expect(fakeTable('ACTIVE', () => true).keeper.add(replica)).rejects.toThrow('Not authorized.');
  });

  test('fails the deploy if DynamoDB could not make it', () =>
    expect(fakeTable('CREATION_FAILED').keeper.add(replica)).rejects.toThrow('us-east-2 is CREATION_FAILED'));
});

describe('publish() with standbys', () => {
  async function tries(queueUrl: string, down: string[], isOrdered = false) {
    const tried = [];
    async function reach(region: string) {
      tried.push(region);
      if (down.includes(region)) throw new Error(`${region} is down.`);
      return {};
    }
    await sendWithFailover({
      ...{ queueUrl, isOrdered, homeMs: 1000, publication: () => ({}) as never },
      standbys: ['a', 'b'].map((region) => `arn:aws:lambda:${region}:1:function:publish`),
      sendHome: async () => void (await reach('home')),
      lambda: (region) => ({ send: () => reach(region) }) as never,
    });
    return tried;
  }

  test('tries each in turn, and then avoids home, except with an ordering key', async () => {
    expect(await tries('one', ['home', 'a'])).toEqual(['home', 'a', 'b']);
    expect(await tries('one', [])).toEqual(['a']);
    expect(await tries('one', [], true)).toEqual(['home']);
    expect(await tries('one', [])).toEqual(['home']);
  });

  test('waits for a slow home if no standby can be reached', async () => {
    const limited = [];
    await sendWithFailover({
      ...{ queueUrl: 'slow', isOrdered: false, homeMs: 1, publication: () => ({}) as never },
      standbys: ['arn:aws:lambda:a:1:function:publish'],
      async sendHome(signal) {
        limited.push(signal !== undefined);
        if (!signal) return;
        await once(signal, 'abort');
        throw signal.reason;
      },
      lambda: () => ({ send: () => Promise.reject(new Error('No route.')) }) as never,
    });
    expect(limited).toEqual([true, false]);
  });

  test("throws home's error if none takes it", () =>
    expect(tries('two', ['home', 'a', 'b'])).rejects.toThrow('home is down.'));
});

test('a pause reaches the standbys that it can, and fails with the name of each other', async () => {
  const server = await startSubscriber(({ path }) =>
    path.startsWith('/well') ? { body: JSON.stringify({ region: 'us-east-1', paused: [] }) } : 403,
  );
  const data = temporaryFolder();
  const { url } = server;
  const standbyApis = { 'us-east-1': `${url}/well`, 'us-west-2': `${url}/refusing` };
  const endpoints = {
    api: url,
    aws: url,
    apiKey: 'k',
    awsAccessKeyId: 'a',
    region: 'eu-west-1',
    standbyApis,
  };
  writeFileSync(join(data.path, 'endpoints.json'), JSON.stringify(endpoints));
  const regions = 'us-east-2,us-east-1,us-west-2';
  const run = spawnCommand(['standby', 'pause', 'orders', '--in', regions, '--data', data.path]);
  const code = await run.exited;
  await server.stop();
  data.remove();
  expect([code, run.stderr.match(/^[\w-]+(?=: )/gm)]).toEqual([3, ['us-east-2', 'us-west-2']]);
  expect(run.stdout).toContain('us-east-1 is standing by');
});
