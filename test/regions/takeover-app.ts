// A gateway with two standbys that deliver, and a team's function that publishes.
import { App, Duration, Stack } from 'aws-cdk-lib';
import { Code, Function, Runtime } from 'aws-cdk-lib/aws-lambda';
import { Hookhold } from '../../lib/index.ts';

const [producerFolder, url] = process.argv.slice(2);
const app = new App({
  context: { 'aws:cdk:enable-path-metadata': true },
  treeMetadata: false,
  stackTraces: false,
});
const home = new Stack(app, 'Home', { env: { region: 'eu-west-1' } });
const subscription = (id, more = {}) => [
  id,
  { url: `${url}/${id}`, eventTypes: [id], allowPrivateNetworks: ['127.0.0.0/8'], ...more },
];
const hookhold = new Hookhold(home, 'Hookhold', {
  standbyRegions: ['us-east-1', 'us-west-2'],
  standby: { relay: false, relayPrivateNetworks: ['127.0.0.0/8', '127.0.0.1'] },
  edgeDoor: { enabled: false },
  lambdaQuota: 30,
  orderPublished: true,
  tenants: { allowPrivateNetworks: ['127.0.0.1'] },
  sources: { partner: { provider: 'hmac', secret: 'sender' } },
  subscriptions: Object.fromEntries([
    ...['plain', 'rejecting', 'paused', 'on-call', 'callbacks'].map((id) => subscription(id)),
    ...['vital', 'hanging'].map((id) => subscription(id, { critical: true, timeoutSeconds: 30 })),
    subscription('failing', { retry: { delaysSeconds: [5, 900] } }),
    subscription('shaped', { filter: { 'body.tier': 'gold' }, transform: '{"was": body.tier}' }),
    subscription('inside', { allowPrivateNetworks: ['127.0.0.1/32'] }),
    subscription('pulled', { pullOnly: true, url: undefined }),
    subscription('unsigned', { secret: 'only-at-home' }),
    subscription('own', { sources: ['app'] }),
    subscription('in-order', { sources: ['app'], ordered: true }),
  ]),
});
hookhold.grantPublish(
  new Function(home, 'Producer', {
    runtime: Runtime.NODEJS_24_X,
    handler: 'index.handler',
    code: Code.fromAsset(producerFolder),
    timeout: Duration.seconds(30),
  }),
);
app.synth();
