import { randomUUID } from 'node:crypto';
import { PutObjectCommand } from '@aws-sdk/client-s3';
import { SendMessageCommand } from '@aws-sdk/client-sqs';
import { expect, test } from '@jest/globals';
import { publish as publishDirectly } from '../../client/publish.ts';
import { jobRow } from '../../lambdas/jobs/store.ts';
import { digestBody, encodeMessage, packBody } from '../../lambdas/platform/codec.ts';
import { eventually, spawnCommand } from '../support/index.ts';
import { useRig } from '../support/use-rig.ts';
import { bodyOf, person, placesIn } from './places.ts';

const rig = useRig({
  config: {
    sources: {
      partner: { provider: 'hmac', secret: 'sender' },
      brief: { provider: 'hmac', secret: 'sender', dedupeWindowHours: 1 },
      keyed: { provider: 'hmac', secret: 'sender', dedupeKey: ['body:who.email'] },
    },
    tenants: { allowPrivateNetworks: ['127.0.0.1'] },
    redact: ['who.email'],
    lambdaQuota: 40,
  },
});

const { objects, placesOf, namesOf, deleteRows } = placesIn(rig);
const echo = (status) => (request) => ({
  status,
  headers: { location: `/${JSON.parse(request.body).who.email}` },
  body: request.body.subarray(0, 100),
});
const statusOf = async (...call) => (await rig.api.call(...call)).status;
const statuses = async (id) => (await rig.api.get(`events/${id}`)).deliveries.map(({ status }) => status);

const subscribe = (id, type, settings = {}) =>
  rig.api.post('subscriptions', {
    id,
    url: `${rig.subscriber.url}/${id}`,
    sources: settings.tenant ? ['app'] : ['partner', 'keyed'],
    eventTypes: [type],
    retry: { delaysSeconds: [3600] },
    ...settings,
  });

test('a viewer meets no masked value anywhere, and subscribers and operators get the original', async () => {
  const email = person();
  await subscribe('echoing', 'masked', { filter: { $or: [{ 'body.who.email': email }] } });
  rig.handlers.echoing = echo(302);
  const id = await rig.send('masked', { source: 'keyed', body: bodyOf(email) });
  await rig.stack.settled();
  const [letter] = await rig.api.all('dead-letters?subscription=echoing');
  const { sha256, deliveries } = await rig.api.get(`events/${id}`);
  const viewer = rig.as((await rig.api.post('keys', { name: 'viewer', scope: 'viewer' })).key);

  const paths = [
    ...['events', `events/${id}`, `events/${id}/body`, `events/${id}/deliveries`, 'events/follow'],
    ...[`events/${id}/deliveries/${deliveries[0].id}/attempts`, 'subscriptions/echoing/deliveries'],
    ...[
      'subscriptions',
      `dead-letters/${letter.id}`,
      `dead-letters/${letter.id}/body`,
      'dead-letters/export',
    ],
  ];
  for (const path of paths) {
    const textFor = async (api) => {
      const { status, bytes, json } = await api.call('GET', path);
      expect(status).toBe(200);
      return `${path} ${bytes}${atob(json?.items?.[0]?.bodyBase64 ?? '')}`;
    };
    expect(await textFor(rig.api)).toContain(email);
    expect(await textFor(viewer)).not.toMatch(new RegExp(`${email}|${sha256}`));
  }
  expect(JSON.parse(await viewer.get(`events/${id}/body`)).who).toEqual({
    email: '[redacted]',
    plan: 'gold',
  });
  expect(await rig.api.all(`events?search=${email}`)).toHaveLength(1);
  for (const name of ['search', 'senderId']) expect(await viewer.all(`events?${name}=${email}`)).toEqual([]);
  expect(await viewer.all(`events?search=${id}`)).toHaveLength(1);
  expect(String(rig.received('echoing')[0].body)).toBe(bodyOf(email));
});

test.each([
  ['small', 0],
  ['large', 100_000],
])(
  'erasing a %s event leaves nothing of it or its copies, whatever lands later',
  async (type, fillerBytes) => {
    const [email, bystander] = [person(), person()];
    const [fine, picky, shaky, held] = ['fine', 'picky', 'shaky', 'held'].map((name) => `${type}-${name}`);
    await Promise.all([fine, picky, shaky, held].map((id) => subscribe(id, type)));
    Object.assign(rig.handlers, { [fine]: echo(200), [picky]: echo(422), [shaky]: echo(500) });
    await rig.api.post(`subscriptions/${held}/pause`);
    const sending = { key: randomUUID(), body: bodyOf(email, fillerBytes) };
    const id = await rig.send(type, sending);
    await rig.stack.settled();
    await rig.send(type, { ...sending, body: bodyOf(email, fillerBytes + 1) });
    const other = await rig.send(type, { body: bodyOf(bystander, fillerBytes) });
    const letter = (await rig.api.all(`dead-letters?subscription=${picky}`)).find(
      ({ eventId }) => eventId === id,
    );
    await rig.api.post(`events/${id}/replay`, { subscription: held });
    const copy = await rig.api.post(`events/${id}/replay`, { subscription: picky, newId: true });
    await rig.api.post(`dead-letters/${letter.id}/replay-edited`, bodyOf(email, fillerBytes));
    await rig.stack.settled();
    const [before, kept] = [await placesOf(email), await namesOf(bystander)];
    expect(before.length).toBeGreaterThan(8);

    expect(await rig.api.delete(`events/${id}`)).toMatchObject({ id, finished: true });
    expect(await namesOf(email)).toEqual([]);
    expect(await namesOf(bystander)).toEqual(kept);
    expect(await statuses(id)).toEqual(['delivered', 'cancelled', 'cancelled', 'dead', 'cancelled']);
    expect((await rig.api.get(`subscriptions/${held}`)).health.backlog.size).toBe(1);
    expect(await rig.api.get(`events/${copy.eventId}`)).toMatchObject({
      erasedAt: expect.any(String),
      size: 0,
    });
    expect(await rig.api.get(`dead-letters/groups?subscription=${picky}`)).toMatchObject({
      items: [{ count: 1 }],
    });
    expect(await rig.api.all(`audit?target=${id}`)).toContainEqual(
      expect.objectContaining({ action: 'event.erase' }),
    );

    // Every write of the log and of a dead letter lands once more.
    await rig.putRows(
      'Log',
      before.filter(({ pk }) => pk),
    );
    for (const object of before.filter(({ Key }) => Key?.endsWith('.json') && !Key.includes('_conflict')))
      await rig.stack.s3().send(new PutObjectCommand(object));
    const sent = rig.subscriber.requests.length;
    expect(await rig.send(type, sending)).toBe(id);
    await rig.stack.settled();
    expect(await rig.api.get(`events/${id}`)).toMatchObject({ duplicates: 1, size: 0 });
    for (const path of [
      `events/${id}`,
      `events/${id}/body`,
      `dead-letters/${letter.id}`,
      `dead-letters/${letter.id}/body`,
    ])
      expect(String((await rig.api.call('GET', path)).bytes)).not.toContain(email);
    for (const path of [
      `events/${id}/replay`,
      `dead-letters/${letter.id}/replay`,
      `dead-letters/${letter.id}/reopen`,
    ])
      expect(await statusOf('POST', path, {})).toBe(409);

    await rig.api.post(`subscriptions/${held}/resume`);
    await rig.passTimeUntil(async () => expect(await namesOf(email)).toEqual([]), 310);
    expect(rig.subscriber.requests.slice(sent).map(({ headers }) => headers['webhook-id'])).toEqual([other]);
    await Promise.all([shaky, held].map((each) => rig.api.delete(`subscriptions/${each}`)));
  },
);

test('what is in flight during an erasure makes no retry and no dead letter', async () => {
  const email = person();
  const { promise: erased, resolve } = Promise.withResolvers();
  for (const [name, status] of Object.entries({ failing: 500, refusing: 422 })) {
    await subscribe(name, 'flying');
    rig.handlers[name] = async (request) => (await erased, echo(status)(request));
  }
  const id = await rig.send('flying', { body: bodyOf(email) });
  await eventually(async () => rig.receivedOfType('flying').length === 2 && (await statuses(id)));
  const [{ pk, sk, receipt, receivedAt, ttl }] = (await rig.rows('Log', 'event#')).filter(
    (row) => row.id === id,
  );
  await rig.api.delete(`events/${id}`);
  resolve();

  const bytes = Buffer.from(bodyOf(email));
  const event = {
    id,
    receipt,
    receivedAt,
    source: 'partner',
    type: 'flying',
    door: 'direct',
    body: packBody(bytes, digestBody(bytes)),
  };
  const delivery = {
    id: randomUUID(),
    eventId: id,
    subscriptionId: 'failing',
    eventRow: { pk, sk },
    eventExpiresAt: ttl * 1000,
    createdAt: receivedAt,
  };
  const queued = { Main: { kind: 'event', event }, Delivery: { kind: 'delivery', delivery, event } };
  for (const [queue, message] of Object.entries(queued)) {
    const QueueUrl = rig.stack.queueUrl(`Queues/${queue}`);
    await rig.stack.sqs().send(new SendMessageCommand({ QueueUrl, MessageBody: encodeMessage(message) }));
  }
  await rig.passTimeUntil(async () => {
    expect(await statuses(id)).toEqual(['cancelled', 'cancelled', 'cancelled']);
    expect(await namesOf(email)).toEqual([]);
  }, 310);
  expect(rig.receivedOfType('flying')).toHaveLength(2);
  expect(await rig.deadLetters({ eventId: id })).toEqual([]);
});

test("erasing a tenant ends all that it has, even in a queue, and nothing of another's", async () => {
  const emails = { acme: person(), globex: person() };
  const publish = async (tenant, email = emails[tenant], fillerBytes = 0) =>
    (await rig.api.post('events', { type: 'owned', tenant, payload: JSON.parse(bodyOf(email, fillerBytes)) }))
      .id;
  await subscribe('ledger', 'owned', { sources: ['app'], allTenants: true });
  await rig.api.post('subscriptions/ledger/pause');
  const tokens = {};
  for (const [tenant, email] of Object.entries(emails)) {
    await subscribe(tenant, 'owned', { tenant });
    rig.handlers[tenant] = echo(422);
    await Promise.all([publish(tenant), publish(tenant, email, 100_000)]);
    await rig.api.post('schedules', {
      subscription: tenant,
      type: 'due',
      runAt: rig.inSeconds(3e7),
      payload: { email },
    });
    const { token } = await rig.api.post(`tenants/${tenant}/portal-links`);
    tokens[tenant] = [token, (await rig.api.post('keys', { name: 'theirs', scope: 'viewer', tenant })).key];
  }
  await rig.stack.settled();
  const portal = rig.as(tokens.acme[0]);
  expect(await portal.all('subscriptions/acme/deliveries?limit=1')).toMatchObject([
    { status: 'dead' },
    { status: 'dead' },
  ]);
  expect((await portal.call('GET', 'subscriptions/globex/deliveries')).status).toBe(404);
  expect(await portal.all('event-types')).toEqual([]);
  const kept = await namesOf(emails.globex);

  const fault = await rig.stack.addFault({
    service: 'dynamodb',
    function: 'Router',
    effect: 'fail-before',
  });
  const queued = await publish('acme', emails.acme, 100_000);
  await rig.stack.settled();
  const env = { HOOKHOLD_URL: rig.stack.endpoints.api, HOOKHOLD_API_KEY: rig.stack.endpoints.apiKey };
  const command = spawnCommand(['erase-tenant', 'acme', '--yes', '--json'], { env });
  expect(await command.exited).toBe(0);
  expect(JSON.parse(command.stdout)).toMatchObject({
    status: 'completed',
    erased: { subscriptions: 1, keys: 1, schedules: 1, events: 2, deadLetters: 2 },
  });
  await fault.remove();
  const later = await publish('acme', person());
  await rig.passTimeUntil(async () => expect(await namesOf(emails.acme)).toEqual([]), 310);

  expect(await namesOf(emails.globex)).toEqual(kept);
  const answers = Object.values(tokens)
    .flat()
    .map(async (token) => (await rig.as(token).call('GET', 'me')).status);
  expect(await Promise.all(answers)).toEqual([401, 401, 200, 200]);
  expect(await rig.api.all('audit?action=tenant.erase')).toMatchObject([{ tenant: 'acme', outcome: 'done' }]);
  await rig.api.post('subscriptions/ledger/resume');
  await rig.passTimeUntil(async () => (await rig.backlog('ledger')).length === 0);
  expect(
    rig
      .received('ledger')
      .map(({ headers }) => headers['x-event-tenant'])
      .sort(),
  ).toEqual(['acme', 'globex', 'globex']);
  expect([later, queued].map((id) => rig.received('ledger', id).length)).toEqual([1, 0]);
  await rig.stack.clearRecords();
});

test('a dead letter is erased when nothing but its own row leads to it', async () => {
  const email = person();
  await subscribe('old', 'old');
  rig.handlers.old = echo(422);
  const id = await rig.send('old', { body: bodyOf(email) });
  await rig.stack.settled();
  // As after the log's retention, for a letter that an earlier release stored.
  const [{ delivery }] = await rig.records(id);
  for (const table of ['Log', 'Dedupe'])
    await deleteRows(table, ({ pk, sk }) => (pk + sk).includes(id) || pk.includes(delivery.id));
  expect(await namesOf(email)).toHaveLength(1);
  await rig.api.delete(`events/${id}`);
  expect(await namesOf(email)).toEqual([]);
  expect(await statusOf('DELETE', `events/${randomUUID()}`)).toBe(404);
  expect(await rig.stack.logs({ level: 'ERROR' })).toEqual([]);
});

test.each(['the request', 'a job'])(
  'copies that 0.1.0 made are found by %s, and erased with their original',
  async (finder) => {
    const [email, type] = [person(), `copied-${finder.at(-1)}`];
    await subscribe(type, type);
    const id = await rig.send(type, { body: bodyOf(email) });
    await rig.stack.settled();
    const copy = async () => {
      const { eventId } = await rig.api.post(`events/${id}/replay`, { newId: true });
      await rig.pass(2);
      return eventId;
    };
    const logged = await copy();
    rig.handlers[type] = () => 422;
    const dead = await copy();
    await rig.passTimeUntil(async () => (await rig.deadLetters({ eventId: dead })).length === 1);

    // That version noted no copy. One of them has left the log since, and only its dead letter is kept.
    for (const table of ['Log', 'Dedupe'])
      await deleteRows(
        table,
        ({ pk, sk }) => (pk + sk).includes(dead) || [`holding#${id}`, `link#${id}`].includes(pk),
      );
    await deleteRows('Log', (row) => row.isKept && [logged, dead].includes(row.id));
    const row = (await rig.rows('Log', 'event#')).find((each) => each.id === logged);
    await rig.putRows('Log', [{ ...row, linkedToReceivedAt: undefined }]);
    for (const object of await objects('Storage/DeadLetters')) {
      const Body = object.Body.replace(/"linkedToReceivedAt": \d+,/, '');
      await rig.stack.s3().send(new PutObjectCommand({ ...object, Body }));
    }
    await deleteRows('Jobs', ({ pk }) => pk === 'note-copies');

    // As when an earlier request ran out of time.
    const unfinished = jobRow('note-copies', 'note-copies', {
      state: { step: 'log' },
      dueAt: rig.stack.now(),
    });
    if (finder === 'a job') await rig.putRows('Jobs', [unfinished]);
    const { finished } = await rig.api.delete(`events/${id}`);
    if (finder === 'a job') expect(finished).toBe(false);
    await rig.api.post('tick');
    await rig.passTimeUntil(async () => expect(await namesOf(email)).toEqual([]), 30);
  },
);

test('an earlier event with the same id is erased too, although it went to no subscription', async () => {
  const email = person();
  const send = () => rig.send('unwanted', { source: 'brief', key: 'again', body: bodyOf(email) });
  const id = await send();
  await rig.stack.settled();
  await rig.pass(2 * 3600);
  expect(await send()).toBe(id);
  await rig.stack.settled();
  expect(await namesOf(email)).toHaveLength(2);
  await rig.api.delete(`events/${id}`);
  expect(await namesOf(email)).toEqual([]);
});

/** Has publish() upload a large payload, and gives the message that it would have queued. */
async function unsentPublication(tenant, email) {
  let MessageBody;
  const options = {
    queueUrl: 'unused',
    sqs: { send: async ({ input }) => void (MessageBody = input.MessageBody) },
    bucket: rig.stack.bucketName('Storage/Bodies'),
    s3: rig.stack.s3(),
  };
  const { id } = await publishDirectly({ type: 'a', tenant, payloadJson: bodyOf(email, 300_000) }, options);
  return { id, MessageBody };
}

test.each(['events', 'tenants'])(
  'what publish() queued and the router never took is erased with its %s',
  async (kind) => {
    const [email, tenant] = [person(), `unrouted-${kind}`];
    const { id, MessageBody } = await unsentPublication(tenant, email);
    const StringValue = rig.stack.resource('Publishers/Queue', 'AWS::SQS::Queue').arn;
    await rig.stack.sqs().send(
      new SendMessageCommand({
        QueueUrl: rig.stack.queueUrl('Queues/DeadLetters'),
        MessageBody,
        MessageAttributes: { queueArn: { DataType: 'String', StringValue } },
      }),
    );
    await eventually(async () => (await rig.api.all(`dead-letters?tenant=${tenant}`)).length === 1);
    expect(await namesOf(email)).toHaveLength(2);
    await rig.api.delete(`${kind}/${kind === 'events' ? id : tenant}`);
    await rig.passTimeUntil(async () => expect(await namesOf(email)).toEqual([]));
  },
);

test('what publish() queued before its tenant was erased leaves nothing, although it is given up only after', async () => {
  const [email, tenant] = [person(), 'given-up-late'];
  const message = JSON.parse((await unsentPublication(tenant, email)).MessageBody);
  // The router refuses this ordering key, and gives the message up at its third receive.
  const record = {
    messageId: randomUUID(),
    receiptHandle: 'none',
    body: JSON.stringify({ ...message, orderingKey: '' }),
    attributes: { SentTimestamp: String(rig.stack.now() - 60_000), ApproximateReceiveCount: '3' },
    messageAttributes: {},
    eventSourceARN: rig.stack.resource('Publishers/Queue', 'AWS::SQS::Queue').arn,
  };
  await rig.api.delete(`tenants/${tenant}`);
  await rig.pass(1);
  expect(await namesOf(email)).toHaveLength(1);
  await rig.stack.invoke('Router', { Records: [record] });
  await eventually(async () => expect(await namesOf(email)).toEqual([]));
  expect(await rig.api.all(`dead-letters?tenant=${tenant}`)).toEqual([]);
});
