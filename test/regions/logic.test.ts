import { afterEach, describe, expect, jest, test } from '@jest/globals';
import { StandbyRelayTransport } from '../../lambdas/regions/standby-relays.ts';
import { parseConfig } from '../../lambdas/contract/config/parse.ts';
import { standbysDeliver } from '../../lambdas/contract/config/regions.ts';
import { fromStandby } from '../../lambdas/regions/last-known.ts';
import { nearestFirst } from '../../lambdas/doors/nearest.ts';
import { RelayUnavailableError, RequestSender } from '../../lambdas/delivery/requests.ts';
import { Intakes } from '../../lambdas/doors/intakes.ts';
import { s3Client } from '../../lambdas/platform/aws-clients.ts';
import { readObject } from '../../lambdas/platform/bodies.ts';
import { filterPolicy } from '../../lib/sns/filter-policy.ts';
import { usesRelays } from '../../lib/regions/standby-relays.ts';
import { startSubscriber } from '../support/subscriber.ts';

test.each([
  ['us-east-2', ['us-east-1', 'us-west-2', 'eu-west-1', 'ap-southeast-2']],
  ['eu-central-1', ['eu-west-1', 'us-east-1', 'us-west-2', 'ap-southeast-2']],
  ['ap-southeast-1', ['ap-southeast-2', 'eu-west-1', 'us-west-2', 'us-east-1']],
  ['xx-unknown-1', ['eu-west-1', 'us-west-2', 'ap-southeast-2', 'us-east-1']],
])('from %s the intakes are tried as %j', (here, expected) => {
  const intakes = ['eu-west-1', 'us-west-2', 'ap-southeast-2', 'us-east-1'].map((region) => ({ region }));
  expect(nearestFirst(intakes, here).map(({ region }) => region)).toEqual(expected);
});

test('a secret is read from its replica, and a missing replica never passes for an unset secret', async () => {
  const arn = (region) => `arn:aws:secretsmanager:${region}:111122223333:secret:a-AbCdEf`;
  const read = (stage, getSecret) =>
    new Intakes({ getSecret }, { homeRegion: 'home', intakes: [{ region: 'standby' }] }).readSecret(
      arn('home'),
      stage,
      Infinity,
    );
  expect(await read('AWSCURRENT', async (region, id) => [region, id])).toEqual(['standby', arn('standby')]);
  const homeIsDown = async (region) => (region === 'home' ? Promise.reject(new Error('down')) : undefined);
  await expect(read('AWSCURRENT', homeIsDown)).rejects.toThrow('down');
  expect(await read('AWSPREVIOUS', homeIsDown)).toBeUndefined();
});

const policy = (filter) => filterPolicy('n', filter, { known: ['a', 'b'], takesReplays: true }).$or[0];
const types = (count, pattern = 't#') => Array.from({ length: count }, (_, n) => pattern.replace('#', n));

test('type patterns become the cheapest SNS condition, encoded as the attribute is', () => {
  expect(policy({ sources: ['a'], eventTypes: ['é', 'a.*', '*.b', 'a.**.b', 'a\\*b'] })).toEqual({
    source: ['a'],
    type: ['%C3%A9', { prefix: 'a.' }, { suffix: '.b' }, { wildcard: 'a.*.b' }, { wildcard: 'a\\\\*b' }],
  });
  expect(policy({ eventTypes: ['a', '*'] })).toEqual({ source: [{ 'anything-but': ['hookhold'] }] });
  expect(policy({ eventTypes: types(149, 't#.*') }).type).toHaveLength(149);
  expect(policy({ eventTypes: types(10, 'a*#') }).type).toHaveLength(10);
});

test.each([
  [{ sources: ['c'] }, 'There is no source "c"'],
  [{ sources: [] }, 'at least one'],
  [{ eventTypes: [''] }, 'none of them empty'],
  [{ sources: ['a', 'b'], eventTypes: types(75) }, 'is 150, and SNS has room for 149'],
  [{ eventTypes: ['a*b*c*d*'] }, 'at most 3'],
  [{ eventTypes: types(11, 'a*#') }, 'these take 121'],
])('a filter that SNS would refuse or never match is refused at synthesis: %#', (filter, message) => {
  expect(() => policy(filter)).toThrow(message);
});

const webAclArn = 'arn:aws:wafv2:eu-west-1:111122223333:regional/webacl/door/1';
const standbyRegions = ['us-east-2'];

test.each([
  [{ standbyRegions: ['us-east-2', 'us-east-2'] }, 'standbyRegions: List each region once'],
  [
    { standbyRegions, directDoor: { webAclArn } },
    'standby.webAclArns.us-east-2: The home door has a web ACL',
  ],
  [{ standbyRegions, standby: { webAclArns: { 'us-east-2': webAclArn } } }, 'web ACL in us-east-2'],
  [{ hostnames: { name: 'https://a.example.com', hostedZoneId: 'Z1' } }, 'hostnames.name: Give a hostname'],
  [
    { hostnames: { name: 'a.example', hostedZoneId: 'Z1', second: { name: 'b.a.example' } } },
    'hostnames.second.name',
  ],
  [{ ephemeral: [{ eventTypes: ['a'], sources: ['shop'] }] }, 'ephemeral.0.sources.0: There is no source'],
])('config is refused with its path and the remedy: %#', (config, message) => {
  expect(() => parseConfig(config)).toThrow(message);
});

test('a stack that sends from a VPC relays only if it asks to', () => {
  const vpc = { subnetIds: ['subnet-1'], securityGroupIds: ['sg-1'] };
  const configs = [
    {},
    { standbyRegions },
    { standbyRegions, vpc },
    { standbyRegions, vpc, standby: { relay: true } },
  ];
  expect(configs.map((config) => usesRelays(parseConfig(config)))).toEqual([false, true, false, true]);
});

test('the standbys of a stack that sends from a VPC deliver only if it asks them to', () => {
  const vpc = { subnetIds: ['subnet-1'], securityGroupIds: ['sg-1'] };
  const configs = [{}, { standby: { deliver: false } }, { vpc }, { vpc, standby: { deliver: true } }];
  const delivering = configs.map((config) => standbysDeliver(parseConfig({ standbyRegions, ...config })));
  expect(delivering).toEqual([true, false, false, true]);
});

test.each([
  [
    { ratePerSecond: 5, maxConcurrency: 5 },
    { ratePerSecond: 2.5, maxConcurrency: 2 },
  ],
  [{ maxConcurrency: 1 }, { ratePerSecond: undefined, maxConcurrency: 1 }],
])('of the limits %j, each of two standbys gets %j', (limits, share) => {
  const config = parseConfig({ standbyRegions: ['us-east-1', 'us-west-2'] });
  expect(fromStandby({ allowPrivateNetworks: [], ...limits } as never, config as never)).toMatchObject(share);
});

test('calls that one S3 client makes at once each go to their own bucket', async () => {
  const server = await startSubscriber(({ path }) => ({ body: path.split('/')[1] }));
  const env = jest.replaceProperty(process, 'env', { ...process.env, AWS_ENDPOINT_URL: server.url });
  try {
    const s3 = s3Client('eu-west-1');
    const names = ['bodies', 'parking', 'bodies', 'parking'];
    const answers = await Promise.all(names.map((name) => readObject({ s3, name }, 'key')));
    expect(answers.map(String)).toEqual(names);
  } finally {
    env.restore();
    await server.stop();
  }
});

describe('relaying', () => {
  afterEach(() => jest.restoreAllMocks());

  /** Each place fails in its way, and a timeout takes all the time that it is given. */
  async function attempt(failures) {
    let now = 0;
    jest.spyOn(performance, 'now').mockImplementation(() => now);
    const transport = (place) => ({
      async post({ timeoutMs }) {
        const errorKind = failures[place];
        if (errorKind === 'unavailable') throw new RelayUnavailableError();
        now += errorKind === 'timeout' ? timeoutMs : 10;
        return errorKind ? { errorKind, text: '' } : { status: 200, headers: {}, text: '' };
      },
    });
    const requestSender = new RequestSender(
      transport('home'),
      { signingSecrets: async () => ['secret'] },
      { for: async () => ({ headers: {} }) },
      ['one', 'two'].map((relay) => ({ relay, transport: transport(relay) })),
    );
    const subscription = { url: 'a', fallbackUrls: ['b'], timeoutSeconds: 30 };
    const { requests } = await requestSender.attempt({
      subscription,
      state: {},
      payload: { id: '1', body: Buffer.from('') },
    });
    return {
      tried: requests.map(({ url, relay }) => `${url} ${relay}`).slice(2),
      seconds: Math.round(now / 1000),
    };
  }

  test.each([
    [{ home: 'dns', one: 'unavailable' }, ['a two'], 0],
    [{ home: 'refused', one: 'refused', two: 'refused' }, ['a one', 'a two', 'b one', 'b two'], 0],
    [{ home: 'timeout', one: 'timeout', two: 'timeout' }, ['a one'], 90],
    [{ home: 'tls' }, [], 0],
    [{ home: 'blocked-address' }, [], 0],
  ])('after %j the relays try %j', async (failures, tried, seconds) => {
    expect(await attempt(failures)).toEqual({ tried, seconds });
  });

  test('the largest body fits in an invocation, a larger batch does not, and requests take turns', async () => {
    const relay = new StandbyRelayTransport('us-east-2', 'relay', {});
    let running = 0;
    jest.spyOn(relay, 'invoke').mockImplementation(async () => {
      const status = 199 + ++running;
      await new Promise(setImmediate);
      running--;
      return { status };
    });
    const post = (bytes) => relay.post({ body: Buffer.alloc(bytes) });
    expect(await Promise.all([post(4 * 1024 * 1024), post(1), post(1)])).toEqual(
      Array(3).fill({ status: 200 }),
    );
    await expect(post(5 * 1024 * 1024)).rejects.toThrow('too large');
  });
});
