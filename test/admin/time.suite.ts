import { randomBytes } from 'node:crypto';
import { beforeAll, expect, test } from '@jest/globals';
import { signIn } from '../support/admin.ts';
import { rejected, subscribePicky } from '../dead-letters/api.suite.ts';
import { arrived, deadLetterOf, letterBecomes, publish, require, rig, subscribe } from './shared-stack.ts';

const { DeleteObjectCommand } = require('@aws-sdk/client-s3');
const HOUR_SECONDS = 3600;

const inAnHour = () => new Date(rig.stack.now() + HOUR_SECONDS * 1000).toISOString();

export function time() {
  beforeAll(subscribePicky);

  test('the overview shows a queue that the router has fallen behind on', async () => {
    const ageOf = async (queue) =>
      (await rig.api.get('overview')).metrics.queues.find(({ id }) => id === queue).oldestSeconds;
    const fault = await rig.stack.addFault({
      function: 'Router',
      resource: 'Storage/Dedupe',
      effect: 'fail-before',
    });
    await publish('nobody');
    await rig.stack.settled();
    await rig.stack.advanceClock(10);
    expect((await rig.api.get('overview')).metrics.recentErrors).toBeGreaterThan(0);
    await rig.stack.advanceClock(390);
    expect(await ageOf('main')).toBeGreaterThanOrEqual(400);
    await fault.remove();
    await rig.stack.settled();
    await rig.stack.advanceClock(60);
    await rig.stack.settled();
    expect(await ageOf('main')).toBeLessThan(400);
  });

  test('tokens, keys, subscriptions and overlaps end when they should', async () => {
    const { bearer } = await signIn(rig.stack.endpoints.api, 'operator');
    const { key } = await rig.api.post('keys', { name: 'brief', scope: 'viewer', expiresAt: inAnHour() });
    await Promise.all([
      subscribe('brief', { expiresAt: inAnHour() }),
      subscribe('overlapping', { eventTypes: ['brief'] }),
    ]);
    for (const overlapHours of [5, 1])
      await rig.api.post('subscriptions/overlapping/rotate-secret', { overlapHours });
    await rig.stack.advanceClock(2 * HOUR_SECONDS);

    for (const token of [bearer, key])
      expect((await rig.as(token).call('GET', 'me')).json.message).toContain('expired');
    await publish('brief');
    const [{ headers }] = await arrived('overlapping', 1);
    expect(headers['webhook-signature'].split(' ')).toHaveLength(2);
    await rig.stack.settled();
    expect([rig.received('brief'), (await rig.api.get('subscriptions/brief')).health.state]).toEqual([
      [],
      'expired',
    ]);
  });

  test('a dead letter replays after its event and body have expired, and goes when its own retention ends', async () => {
    await subscribe('short-lived', { eventTypes: ['payment.late'] });
    rig.handlers['short-lived'] = () => 400;
    const brief = await deadLetterOf('short-lived', await publish('payment.late'));
    const body = randomBytes(200_000);
    const { id, eventId } = await rejected({ body });
    const { bucket: Bucket, key: Key } = (await rig.rows('Log', 'event#')).find((row) => row.id === eventId)
      .body.s3;
    await rig.stack.s3().send(new DeleteObjectCommand({ Bucket, Key }));
    await rig.stack.advanceClock(32 * 24 * HOUR_SECONDS);

    expect((await rig.api.call('GET', `events/${eventId}`)).status).toBe(404);
    await rig.api.post(`dead-letters/${id}/replay`);
    await letterBecomes(id, 'resolved');
    expect(rig.subscriber.requestsFor(eventId).at(-1).body.equals(body)).toBe(true);
    expect((await rig.api.call('GET', `dead-letters/${brief.id}`)).status).toBe(404);
    expect(await rig.api.all('dead-letters/groups?subscription=short-lived')).toEqual([]);
  });

  test('the first key can be revoked, and a new value of its secret takes its place', async () => {
    await rig.api.post(`keys/${(await rig.api.get('me')).id}/revoke`);
    expect((await rig.api.call('GET', 'me')).status).toBe(401);
    const replacement = randomBytes(24).toString('hex');
    await rig.stack.putSecret('api-key', replacement);
    await rig.stack.advanceClock(61);
    expect((await rig.as(replacement).get('me')).scope).toBe('operator');
  });
}
