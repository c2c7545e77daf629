// Which regions the shared hostnames lead to, after each stack of a deploy.
import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { Route53Client } from '@aws-sdk/client-route-53';
import { afterAll, afterEach, beforeEach, describe, expect, test } from '@jest/globals';
import { alignRecords } from '../../lambdas/deploys/shared-records.ts';
import { Hookhold } from '../../lib/index.ts';
import { Roles } from '../../local/gate/iam.ts';
import { PROJECT_ROOT } from '../support/folders.ts';
import { startSubscriber } from '../support/index.ts';
import { build, HOME, STANDBY, STATES } from './app.ts';
import { assemblies, history, released } from './assemblies.ts';
import { resolved } from './limits.ts';
import { startZones, xmlOf } from './zone.ts';

const FAILOVER = 'failover.hooks.example.com';
const BOTH = [HOME, STANDBY];
const { inState, synthesize, remove } = assemblies();
let zones;

beforeEach(async () => void (zones = await startZones()));
afterEach(() => zones.stop());
afterAll(remove);

function resourcesOf(account, name, type) {
  const deployment = resolved(account);
  return deployment.ofType(type).filter(({ stack }) => stack.name === name);
}

/** Does to the zones what these steps would. Gives the regions that `name` leads to after each. */
async function follow(steps, name = FAILOVER) {
  const credentials = { accessKeyId: 'local', secretAccessKey: 'local' };
  const route53 = new Route53Client({ endpoint: zones.url, region: HOME, credentials });
  const made = new Map();
  const regions = [];
  for (const { stack, account } of steps) {
    // CloudFormation changes only the records that differ between the stack's two templates.
    const had = made.get(stack.name) ?? new Map();
    const has = new Map(
      resourcesOf(account, stack.name, 'AWS::Route53::RecordSet').map((each) => [
        xmlOf(each.properties()),
        each.property('HostedZoneId'),
      ]),
    );
    for (const [xml, zone] of has) if (!had.has(xml)) zones.change(zone, [['CREATE', xml]]);
    for (const [xml, zone] of had) if (!has.has(xml)) zones.change(zone, [['DELETE', xml]]);
    made.set(stack.name, has);
    for (const each of resourcesOf(account, stack.name, 'Custom::HookholdSharedRecords'))
      await alignRecords(route53, each.properties());
    regions.push(zones.regionsAt(name));
  }
  return regions;
}

test('a standby stays under the shared name all through an upgrade', async () =>
  expect((await follow(history(released(), inState('full')))).slice(3)).toEqual([BOTH, BOTH, BOTH]));

test('an upgrade that removes a standby takes it out of the shared name', async () =>
  expect((await follow(history(released(), inState('homeOnly')))).slice(3)).toEqual([BOTH, [HOME]]));

describe.each([true, false])('with a second name, and the edge enabled: %s', (enabled) => {
  const second = { name: 'hooks.example.net', hostedZoneId: 'Z2EXAMPLE' };
  const more = {
    edgeDoor: { enabled },
    hostnames: { name: 'hooks.example.com', hostedZoneId: 'Z1EXAMPLE', second },
  };
  const [full, homeOnly] = [STATES.full, STATES.homeOnly].map((state) =>
    synthesize((app) => build(Hookhold, app, { ...state, more })),
  );

  test("a removed standby leaves both names, and a record of the team's own stays", async () => {
    const Region = 'sa-east-1';
    const AliasTarget = { HostedZoneId: 'Z3', DNSName: 'theirs.example.net' };
    const theirs = xmlOf({ Name: second.name, Type: 'A', SetIdentifier: Region, Region, AliasTarget });
    zones.change(second.hostedZoneId, [['CREATE', theirs]]);
    expect((await follow(history(full, homeOnly), second.name)).at(-1)).toEqual([HOME, Region]);
    expect(zones.regionsAt(FAILOVER)).toEqual([HOME]);
    expect(zones.all().join()).toContain(`${STANDBY}.hooks.example.com`);
  });

  test('a standby that comes back with its old stack has the very records that it had', async () => {
    await follow(history(full));
    const before = zones.all();
    await zones.stop();
    zones = await startZones();
    expect((await follow(history(full, homeOnly, full))).slice(-2)).toEqual([[HOME], BOTH]);
    expect(zones.all()).toEqual(before);
  });

  test('the function may change only the shared names', () => {
    const deployment = resolved(full);
    const { identity } = deployment
      .ofType('AWS::IAM::Role')
      .find(({ path }) => path.includes('SharedRecords'));
    const role = new Roles(deployment).withArn(identity.arn);
    const mayChange = ([zone, name]) =>
      ['List', 'Change'].every((verb) =>
        role.allows({
          action: `route53:${verb}ResourceRecordSets`,
          resource: `arn:aws:route53:::hostedzone/${zone}`,
          context: {
            'route53:ChangeResourceRecordSetsNormalizedRecordNames': [name],
            'route53:ChangeResourceRecordSetsRecordTypes': ['A'],
          },
        }),
      );
    const names = [
      ['Z1EXAMPLE', FAILOVER],
      ['Z2EXAMPLE', second.name],
      ['Z1EXAMPLE', 'www.example.com'],
    ];
    expect(names.map(mayChange)).toEqual([true, true, false]);
  });
});

test("the deployed function answers CloudFormation once it has deleted a removed standby's record", async () => {
  await follow(history(inState('full')));
  const cloudFormation = await startSubscriber();
  const Failover = { Name: FAILOVER, HostedZoneId: 'Z1EXAMPLE', Records: [] };
  const event = {
    RequestType: 'Update',
    ResponseURL: cloudFormation.url,
    ResourceProperties: { HomeRegion: HOME, Failover },
  };
  const script = `await (await import('./bundles/record-keeper/index.mjs')).handler(${JSON.stringify(event)})`;
  const env = {
    AWS_ENDPOINT_URL: zones.url,
    AWS_REGION: HOME,
    AWS_ACCESS_KEY_ID: 'local',
    AWS_SECRET_ACCESS_KEY: 'local',
  };
  await promisify(execFile)(process.execPath, ['--input-type=module', '--eval', script], {
    cwd: PROJECT_ROOT,
    env,
  }).finally(() => cloudFormation.stop());
  expect(JSON.parse(cloudFormation.requests[0].body)).toMatchObject({ Status: 'SUCCESS' });
  expect(zones.regionsAt(FAILOVER)).toEqual([HOME]);
});
