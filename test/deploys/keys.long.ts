// A deploy that sets or changes the key writes under it, and can then be rolled back.
import { CloudFormationClient } from '@aws-sdk/client-cloudformation';
import { afterAll, expect, test } from '@jest/globals';
import { keyObjection } from '../../lambdas/deploys/key-check.ts';
import { Hookhold } from '../../lib/index.ts';
import { Roles } from '../../local/gate/iam.ts';
import { KeyUse } from '../../local/gate/key-use.ts';
import { build, HOME, STANDBY, STATES } from './app.ts';
import { assemblies, released } from './assemblies.ts';
import { exceededLimits, resolved } from './limits.ts';

const { synthesize, remove } = assemblies();
afterAll(remove);

const keyIn = (region, n) => `arn:aws:kms:${region}:000000000000:key/${n}234abcd-12ab-34cd-56ef-1234567890ab`;
const keys = (n, ...previous) => ({
  encryptionKey: keyIn(HOME, n),
  standby: { encryptionKeys: { [STANDBY]: keyIn(STANDBY, n) } },
  previousEncryptionKeys: previous.flatMap((old) => [keyIn(HOME, old), keyIn(STANDBY, old)]),
});
const withKeys = (more) => synthesize((app) => build(Hookhold, app, { ...STATES.full, more }));
const [none, first, second] = [{}, keys(1), keys(2, 1)].map(withKeys);
const elsewhere = (value) => JSON.parse(JSON.stringify(value).replaceAll('000000000000', '111122223333'));
const [listed, foreign] = [{ previousEncryptionKeys: keys(0, 1).previousEncryptionKeys }, keys(1)].map(
  (more) => withKeys(elsewhere(more)),
);

test.each([
  ['sets a', none, first],
  ['changes the', first, second],
  ["sets another account's", none, foreign],
])(
  'after the rollback of a deploy that %s key, each reader can read what was written meanwhile',
  (_, old, failed) => {
    const [after, meanwhile] = [old, failed].map(resolved);
    const keyUse = new KeyUse(meanwhile);
    const reads = [
      ...meanwhile.ofType('AWS::SQS::Queue').map((each) => [each, 'sqs:ReceiveMessage', '']),
      ...meanwhile.ofType('AWS::S3::Bucket').map((each) => [each, 's3:GetObject', '/a/b']),
    ];
    const outcomes = after.ofType('AWS::IAM::Role').flatMap(({ identity, path }) => {
      const role = new Roles(after).withArn(identity.arn);
      return reads.flatMap(([store, action, suffix]) => {
        // A name can hold the stack's id, which differs between these two.
        const { arn } = after.resources.find((each) => each.path === store.path).identity;
        if (!role.allows({ action, resource: arn + suffix })) return [];
        const denied = keyUse.denied(role, [{ action, resource: store.identity.arn + suffix }]);
        return { read: `${path} reads ${store.path}`, denied };
      });
    });
    expect(outcomes.filter(({ denied }) => denied)).toEqual([]);
    for (const read of [
      /Router.*Queues\/Main/,
      /Billing.*billing\/Queue/,
      /Billing.*Bodies/,
      /Forwarder.*Intake/,
    ])
      expect(outcomes).toContainEqual({ read: expect.stringMatching(read) });
    expect(exceededLimits(failed)).toEqual([]);
  },
);

test("that gives a team's role no key for any other store, and nobody a key itself, or one from another region", () => {
  const deployment = resolved(none);
  const decrypts = (path, context, resource = keyIn(HOME, 1)) =>
    new Roles(deployment)
      .withArn(deployment.ofType('AWS::IAM::Role').find((role) => role.path.includes(path)).identity.arn)
      .allows({ action: 'kms:Decrypt', resource, context });
  const through = (service, arn) => ({
    'kms:ViaService': [`${service}.${HOME}.amazonaws.com`],
    [`kms:EncryptionContext:aws:${service}:arn`]: [arn],
  });
  expect(decrypts('Billing', through('s3', 'arn:aws:s3:::payroll'))).toBe(false);
  expect(decrypts('Billing', through('sqs', `arn:aws:sqs:${HOME}:000000000000:payroll`))).toBe(false);
  expect(decrypts('Router', {})).toBe(false);
  expect(decrypts('Router', through('secretsmanager', 'any'))).toBe(false);
  const byKey = [keyIn(HOME, 1), keyIn(STANDBY, 1)];
  expect(byKey.map((key) => decrypts('Router', through('s3', 'any'), key))).toEqual([true, false]);
});

test('a key that is only listed encrypts nothing, so no deploy is refused for it', () =>
  expect(JSON.stringify(listed.map(({ template }) => template))).not.toContain('Custom::HookholdKeyCheck'));

test.each(['Home', `Home-Standby-${STANDBY}`])(
  '%s refuses a key in the deploy that upgrades it, before any store has the key, and in no other',
  async (name) => {
    const resourcesOf = (app) => app.find((stack) => stack.name === name).template.Resources;
    const resources = Object.entries(resourcesOf(first));
    const [id, { Properties }] = resources.find(([, { Type }]) => Type === 'Custom::HookholdKeyCheck');
    const keyed = resources.filter(
      ([, each]) => /Queue$|Bucket$|Table$/.test(each.Type) && JSON.stringify(each).includes(':key/'),
    );
    expect(keyed.map(([id]) => id)).toEqual(
      expect.arrayContaining([Properties.InEveryRelease, Properties.AddedByUpgrade]),
    );
    for (const [, { DependsOn }] of keyed) expect(DependsOn).toContain(id);

    function objectionTo(deployed) {
      const client = new CloudFormationClient({ region: HOME });
      const ids = Object.keys(deployed);
      client.send = async ({ input: { NextToken = '0' } }) => ({
        StackResourceSummaries: ids
          .slice(Number(NextToken), Number(NextToken) + 5)
          .map((LogicalResourceId) => ({ LogicalResourceId, PhysicalResourceId: 'made' })),
        NextToken: Number(NextToken) < ids.length ? String(Number(NextToken) + 5) : undefined,
      });
      return keyObjection(client, name, Properties);
    }
    expect(await objectionTo(resourcesOf(released()))).toContain('without encryptionKey first');
    expect(await objectionTo(resourcesOf(none))).toBeUndefined();
    expect(await objectionTo({})).toBeUndefined();
  },
);
