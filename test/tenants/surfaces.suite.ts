import { SubscribeCommand } from '@aws-sdk/client-sns';
import { CreateQueueCommand, GetQueueAttributesCommand, ReceiveMessageCommand } from '@aws-sdk/client-sqs';
import { expect, test } from '@jest/globals';
import { spawnCommand } from '../support/index.ts';
import { letterOf, portalOf, publish, refuse, rig, subscribe } from './shared-stack.ts';

async function hookhold(line) {
  const env = { HOOKHOLD_URL: rig.stack.endpoints.api, HOOKHOLD_API_KEY: rig.stack.endpoints.apiKey };
  const command = spawnCommand([...line.split(' '), '--json'], { env });
  expect({ code: await command.exited, stderr: command.stderr }).toMatchObject({ code: 0 });
  return JSON.parse(command.stdout);
}

test('the command line gives things a tenant, and lists by it', async () => {
  refuse('typed', 422);
  const url = `${rig.subscriber.url}/typed`;
  const { id } = await hookhold(`subscriptions create --tenant typed --source app --to-url ${url}`);
  await hookhold('publish invoice.paid --tenant typed --payload {}');
  await letterOf(id);
  await rig.api.post('schedules', { subscription: id, type: 'due', runAt: rig.inSeconds(3e7) });
  await rig.api.post('jobs', {
    action: 'discard-dead-letters',
    reason: 'none',
    filter: { tenant: 'typed', type: 'none' },
  });
  for (const list of [
    'events',
    'subscriptions list',
    'dead-letters list',
    'schedules list',
    'jobs list',
    'audit',
  ]) {
    const { items } = await hookhold(`${list} --tenant typed`);
    expect([list, new Set(items.map(({ tenant }) => tenant))]).toEqual([list, new Set(['typed'])]);
  }
  const { token } = await hookhold('portal-links create --tenant typed');
  expect(await rig.as(token).get('me')).toMatchObject({ tenant: 'typed' });
});

test("a tenant's replays and bulk replays are refused past their bounds, and another's are not", async () => {
  const statuses = {};
  for (const tenant of ['spent', 'fresh']) {
    await subscribe(tenant, `${tenant}-hooks`);
    const [id, api] = [await publish(tenant), await portalOf(tenant)];
    await rig.stack.settled();
    // This window and the next, in case the clock gets there meanwhile.
    const full = Object.entries({ replaysPerMinute: [60_000, 60], jobsPerHour: [3_600_000, 10] }).flatMap(
      ([bound, [ms, count]]) =>
        [1, 2].map((ahead) => ({
          pk: 'tenant-usage#spent',
          sk: `${bound}#${(Math.floor(rig.stack.now() / ms) + ahead) * ms}`,
          v: 1,
          count,
        })),
    );
    await rig.putRows('Control', full);
    const job = { action: 'replay-dead-letters', filter: { subscription: `${tenant}-hooks` } };
    const requests = [
      [`events/${id}/replay`, { subscription: `${tenant}-hooks` }],
      ['jobs/count', job],
      ['jobs', job],
    ];
    statuses[tenant] = await Promise.all(
      requests.map(async (request) => (await api.call('POST', ...request)).status),
    );
  }
  expect(statuses).toEqual({ spent: [429, 429, 429], fresh: [202, 200, 201] });
});

test('an SNS message has its tenant as an attribute', async () => {
  const sqs = rig.stack.sqs();
  const { QueueUrl } = await sqs.send(new CreateQueueCommand({ QueueName: 'tenants-topic' }));
  const { Attributes } = await sqs.send(
    new GetQueueAttributesCommand({ QueueUrl, AttributeNames: ['QueueArn'] }),
  );
  const TopicArn = rig.stack.topicArn('Router/Topic');
  await rig.stack
    .sns()
    .send(new SubscribeCommand({ TopicArn, Protocol: 'sqs', Endpoint: Attributes.QueueArn }));
  await rig.pass(2);
  await Promise.all([publish('announced'), publish(undefined)]);
  await rig.stack.settled();
  const { Messages } = await sqs.send(new ReceiveMessageCommand({ QueueUrl, MaxNumberOfMessages: 10 }));
  const attributes = Messages.map(({ Body }) => JSON.parse(Body).MessageAttributes).filter(
    ({ type }) => type.Value === 'invoice.paid',
  );
  expect(attributes.map(({ tenant }) => tenant?.Value).sort()).toEqual(['announced', undefined]);
});
