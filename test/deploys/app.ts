// A team's app in several states of its life. `build` takes the construct, so that a release's can be given too.
import { join } from 'node:path';
import { SecretValue, Stack } from 'aws-cdk-lib';
import { Code, Function, Runtime } from 'aws-cdk-lib/aws-lambda';
import { Secret } from 'aws-cdk-lib/aws-secretsmanager';
import { PROJECT_ROOT } from '../support/folders.ts';

export const HOME = 'eu-west-1';
export const STANDBY = 'us-west-2';
export const SECRET = 'an invented sender secret';

const FULL = {
  ordered: true,
  shop: true,
  publisher: true,
  secret: 'First',
  subscriber: 'Billing',
  standby: true,
};

export const STATES = {
  full: FULL,
  /** The last `orderBy`, a source, a subscription, the publisher and the subscriber go, and a secret is swapped. */
  lean: { secret: 'Second', standby: true },
  moved: { ...FULL, subscriber: 'Accounts' },
  swapped: { ...FULL, secret: 'Second' },
  renamed: { ...FULL, secretName: { 'Fn::Sub': '${AWS::StackName}-renamed' } },
  homeOnly: { ...FULL, standby: false },
};

export const releasedFile = (state) =>
  join(PROJECT_ROOT, `test/fixtures/released-templates${state === 'full' ? '' : `-${state}`}.json.gz`);

export function build(Hookhold, app, state, url = 'http://127.0.0.1:1') {
  const home = new Stack(app, 'Home', { env: { region: HOME } });
  const secret = new Secret(home, state.secret, { secretStringValue: SecretValue.unsafePlainText(SECRET) });
  if (state.secretName) secret.node.defaultChild.name = state.secretName;
  const hookhold = new Hookhold(home, 'Hookhold', {
    standbyRegions: state.standby ? [STANDBY] : [],
    hostnames: { name: 'hooks.example.com', hostedZoneId: 'Z1EXAMPLE' },
    safeDeploys: { enabled: true },
    ...(state.removalPolicy && { removalPolicy: state.removalPolicy }),
    ...(state.live && { live: state.live }),
    lambdaQuota: state.lambdaQuota ?? 40,
    allowPrivateNetworks: ['127.0.0.0/8'],
    sources: {
      ledger: { provider: 'hmac', secret: 'ledger', ...(state.ordered && { orderBy: ['body:account'] }) },
      given: { provider: 'hmac', secret },
      ...(state.shop && { shop: { provider: 'hmac' } }),
    },
    subscriptions: {
      all: { url: `${url}/all` },
      ...(state.shop && { shop: { url: `${url}/shop`, sources: ['shop'] } }),
    },
    ...state.more,
  });
  if (state.publisher) void hookhold.publisherEnvironment;
  if (!state.subscriber) return;
  // It always fails, so that its queue holds events when it is removed.
  const code = Code.fromInline('exports.handler = async () => { throw new Error("Not now."); }');
  const target = new Function(home, state.subscriber, {
    runtime: Runtime.NODEJS_24_X,
    handler: 'index.handler',
    code,
  });
  hookhold.subscribe('billing', target, { sources: ['given'] });
}
