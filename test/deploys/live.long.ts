// One account, taken a stack at a time from a config with `live` to one without, and back.
import { randomUUID } from 'node:crypto';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { WebSocket } from 'ws';
import { subscribe } from '../../client/live.ts';
import { Hookhold } from '../../lib/index.ts';
import { deploySteps } from '../../local/assembly/stepping.ts';
import { eventually, startStack, startSubscriber, temporaryFolder } from '../support/index.ts';
import { senderTo } from '../support/sender.ts';
import { build, HOME, SECRET, STANDBY } from './app.ts';
import { assemblies, history } from './assemblies.ts';
import { exceededLimits } from './limits.ts';
import { collisions } from './names.ts';

const TIMEOUT_MS = 200_000;
const BASE = {
  secret: 'First',
  ordered: true,
  standby: true,
  more: { edgeDoor: { enabled: false } },
  lambdaQuota: 150,
};
const { synthesize, remove } = assemblies();
const data = temporaryFolder();
const acknowledged = [];
let subscriber, withLive, without, account, stack;

async function run(stacks) {
  await stack?.stop();
  account = stacks;
  const options = { dataDir: data.path, secrets: { ledger: SECRET }, down: ['eventbridge', 'second-clock'] };
  stack = await startStack({ stacks, ...options });
}

async function send(source) {
  const body = JSON.stringify({ account: 'a', key: randomUUID() });
  acknowledged.push(await senderTo(stack).send('entry', { door: 'direct', source, body, secret: SECRET }));
  return acknowledged.at(-1);
}

/** Sends a plain event and an ordered one. Gives the regions whose listeners hear them, or the token's refusal. */
async function regionsThatHear() {
  const { status, json } = await stack.api.call('POST', 'live/tokens', { channels: ['entries'] });
  const listeners = (json.hubs ?? []).map(({ region }) => {
    const heard = [];
    const onEvent = ({ id }) => heard.push(id);
    const { ready, close } = subscribe({ WebSocket, region, token: async () => json, onEvent });
    return { region, heard, ready, close };
  });
  try {
    await Promise.all(listeners.map(({ ready }) => ready));
    const ids = [await send('given'), await send('ledger')].sort();
    await stack.settled();
    for (const { heard } of listeners) await eventually(() => expect(heard.sort()).toEqual(ids));
  } finally {
    for (const { close } of listeners) close();
  }
  expect(acknowledged.filter((id) => subscriber.requestsFor(id).length !== 1)).toEqual([]);
  expect([await stack.metricSum('LiveDrops'), await stack.logs({ level: 'ERROR' })]).toEqual([0, []]);
  return json.hubs ? listeners.map(({ region }) => region) : status;
}

async function deploy(app) {
  const outcomes = [];
  for (const step of deploySteps(account, app)) {
    await run(step.account);
    outcomes.push([step.stack.region, await regionsThatHear()]);
  }
  return outcomes;
}

beforeAll(async () => {
  subscriber = await startSubscriber();
  [withLive, without] = [[{ channel: 'entries', eventTypes: ['entry'] }], undefined].map((live) =>
    synthesize((app) => build(Hookhold, app, { ...BASE, live }, subscriber.url)),
  );
  await run(history(withLive).at(-1).account);
}, TIMEOUT_MS);

afterAll(async () => {
  await stack?.stop();
  await subscriber.stop();
  data.remove();
  remove();
});

test('no name collides, and no template is over a limit', () =>
  expect([collisions(history(withLive, without, withLive)), exceededLimits(withLive)]).toEqual([[], []]));

test(
  'removing live costs no delivery, and an event on its way to a hub becomes no dead letter',
  async () => {
    await stack.addFault({
      poller: true,
      action: 'ReceiveMessage',
      resource: 'Queues/Main',
      effect: 'fail-before',
    });
    const id = await send('ledger');
    await eventually(async () => {
      expect(subscriber.requestsFor(id)).toHaveLength(1);
      // A restart in the middle of a batch would repeat its deliveries.
      const depths = await Promise.all(
        ['Queues/Main', 'Queues/Ordered', 'Queues/Delivery'].map(stack.queueDepth),
      );
      expect(depths.map(({ visible, inFlight }) => visible + inFlight)).toEqual([1, 0, 0]);
    });
    expect(await deploy(without)).toEqual([
      [HOME, 409],
      [STANDBY, 409],
    ]);
    expect(await stack.queueDepth('Queues/Main')).toMatchObject({ visible: 0 });
    expect((await stack.api.get('dead-letters')).items).toEqual([]);
  },
  TIMEOUT_MS,
);

test(
  'adding it again gives each region its hub as its stack is deployed',
  async () =>
    expect(await deploy(withLive)).toEqual([
      [HOME, [HOME]],
      [STANDBY, [HOME, STANDBY]],
    ]),
  TIMEOUT_MS,
);
