import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { Webhook } from 'standardwebhooks';
import Stripe from 'stripe';
import { PROJECT_ROOT } from '../support/folders.ts';
import {
  eventually,
  startStack,
  startSubscriber,
  type Subscriber,
  temporaryFolder,
  type TestStack,
} from '../support/index.ts';
import { commandIn } from './support.ts';

const STRIPE_SECRET = 'whsec_fromTheStripeDashboard';
const project = temporaryFolder();
let subscriber: Subscriber;
let stack: TestStack;

// The local gate stands where AWS would, so `--stack` takes the path that it takes to a deployed stack.
const hookhold = commandIn(() => ({
  cwd: project.path,
  env: stack && { AWS_ENDPOINT_URL: stack.endpoints.aws, AWS_ACCESS_KEY_ID: stack.endpoints.awsAccessKeyId },
}));

beforeAll(async () => void (subscriber = await startSubscriber()));
afterAll(async () => {
  await Promise.all([stack?.crash(), subscriber.stop()]);
  project.remove();
});

test('the Stripe quickstart, command by command', async () => {
  const page = readFileSync(join(PROJECT_ROOT, 'docs/quickstart-stripe.md'), 'utf8');
  const lines = [...page.matchAll(/```sh\n(.*?)\n```/gs)].flatMap(([, block]) => block.split('\n'));
  const next = (start: string) => {
    const line = lines.shift()!;
    expect(line).toMatch(new RegExp(`^npx ${start}`));
    return line.replace(/^npx \S+ /, '');
  };

  const written = await hookhold.text(
    next('hookhold init').replace('https://orders.example.com', subscriber.url),
  );
  expect(written.replaceAll('<account>', '123456789012')).toContain(next('aws-cdk bootstrap'));
  expect(written).toContain(next('aws-cdk deploy'));
  const config = JSON.parse(readFileSync(join(project.path, 'hookhold.json'), 'utf8'));
  stack = await startStack({ config, dataDir: join(project.path, '.hookhold') });

  const [, url] = /^shop +stripe +not set +(\S+)/m.exec(await hookhold.text(next('hookhold sources')))!;
  expect(url).toBe(`${stack.endpoints.edge}/in/shop`);
  const payload = '{\n  "id": "evt_1",\n  "type": "invoice.paid"\n}';
  const fromStripe = () => {
    const timestamp = Math.floor(stack.now() / 1000);
    const signature = Stripe.webhooks.generateTestHeaderString({ payload, secret: STRIPE_SECRET, timestamp });
    return fetch(url, { method: 'POST', body: payload, headers: { 'stripe-signature': signature } });
  };
  expect((await fromStripe()).status).toBe(503);
  expect((await hookhold.exits(1, 'doctor --only secrets')).stdout).toMatch(
    /^FAIL +secrets +sources\/shop is not set/m,
  );

  const set = await hookhold.exits(0, next('hookhold secrets set'), { input: `\uFEFF${STRIPE_SECRET}\r\n` });
  expect(set.stdout + set.stderr).not.toContain(STRIPE_SECRET);
  expect(await stack.getSecret('sources/shop')).toBe(STRIPE_SECRET);

  // A cold edge can miss its deadline once.
  const late = await stack.addFault({
    function: 'Edge',
    service: 'sqs',
    effect: 'delay',
    delayMs: 1600,
    times: 1,
  });
  // Doors remember their health, and a missing secret, for some seconds.
  await stack.advanceClock(11);
  const report = await hookhold.text(next('hookhold doctor'));
  for (const line of [
    /^ok +intake/m,
    /^ok +doors +edge/m,
    /^ok +doors +direct/m,
    /^ok +pipeline/m,
    /^ok +alarms/m,
    /^warn +quota.*can take 8, to fit a quota of 10\b/m,
  ])
    expect(report).toMatch(line);
  expect(await late.hits()).toBe(1);
  expect(report).toMatch(/^warn +refusals +shop: 1 request met secret_unset/m);
  await stack.settled();
  expect(subscriber.requests).toEqual([]);
  expect(await stack.calls({ service: 'sns', function: 'Router' })).toEqual([]);

  const verifier = new Webhook((await hookhold.text(next('hookhold secrets show'))).trim());
  expect(await hookhold.text(next('hookhold send'))).toMatch(/^[\da-f-]{36}\norders: delivered \(200\)\n$/);

  const { id } = await (await fromStripe()).json();
  await eventually(() => subscriber.requestsFor(id).length === 1);
  expect(subscriber.requests.map(({ body, headers }) => verifier.verify(body, headers))).toEqual([
    expect.objectContaining({ type: 'quickstart.test' }),
    JSON.parse(payload),
  ]);
  expect(await hookhold.text(next('hookhold events'))).toMatch(new RegExp(`${id}.*invoice.paid +evt_1`));
  expect(lines).toEqual([]);
  expect(await stack.calls({ action: 'DescribeStacks' })).not.toEqual([]);
});

describe('on that stack', () => {
  test("local commands and --url call nothing that the user's AWS settings name", async () => {
    const aws = await startSubscriber(() => 500);
    const env = {
      AWS_ENDPOINT_URL: aws.url,
      AWS_ENDPOINT_URL_SECRETS_MANAGER: aws.url,
      AWS_USE_FIPS_ENDPOINT: 'true',
      HOOKHOLD_STACK: 'Production',
    };
    const withKey = { ...env, HOOKHOLD_API_KEY: stack.endpoints.apiKey };
    const [shown, me] = await Promise.all([
      hookhold.text('secrets show shop --local', { env }),
      hookhold.json(`keys whoami --url ${stack.endpoints.api}/v1/`, { env: withKey }),
      hookhold.refusal(2, `secrets show shop --url ${stack.endpoints.api}`, { env: withKey }),
      hookhold.refusal(5, 'secrets show shop --data elsewhere', { env }),
    ]).finally(() => aws.stop());
    expect([shown, me.stack]).toEqual([`${STRIPE_SECRET}\n`, 'Hookhold']);
    expect(aws.requests).toEqual([]);
  });

  test('a stack that is not there is not replaced by the local one', async () => {
    expect(await hookhold.refusal(3, 'events --stack Hookhold --region us-west-2')).toMatch(
      /Hookhold in us-west-2/,
    );
  });

  test('a wrong secret is refused without being shown, and the same one is not written twice', async () => {
    await stack.clearRecords();
    const messages = await Promise.all([
      hookhold.refusal(2, 'secrets set shop', { input: 'sk_live_private' }),
      hookhold.refusal(2, 'secrets set shop whsec_private'),
      hookhold.refusal(3, 'secrets set whsec_private', { input: 'x' }),
      hookhold.text('secrets set shop', { input: STRIPE_SECRET }),
    ]);
    expect(messages[0]).toMatch(/not an API key/);
    expect(messages.join()).not.toContain('private');
    expect(await stack.calls({ action: 'PutSecretValue' })).toEqual([]);
  });

  test('doctor names a dead door, a stuck router and a malformed secret', async () => {
    await stack.putSecret('sources/shop', '{"secret":"whsec_private"}');
    await stack.setDown('edge');
    await stack.addFault({ function: 'Router', service: 'dynamodb', effect: 'fail-before' });
    const { stdout } = await hookhold.exits(1, 'doctor --timeout 0.3 --json');
    const failures = JSON.parse(stdout).items.filter(({ status }) => status === 'fail');
    expect(failures.map(({ message }) => message)).toEqual([
      expect.stringMatching(/^sources\/shop is unusable/),
      expect.stringMatching(/^edge: .* answered 503/),
      expect.stringMatching(/^direct: .* was not routed/),
      expect.stringMatching(/^The test event .* did not arrive/),
    ]);
    expect(stdout).not.toContain('private');
    expect((await hookhold.json('subscriptions')).items.map(({ id }) => id)).toEqual(['orders']);
  });
});
