import { randomBytes, randomUUID } from 'node:crypto';
import { createRequire } from 'node:module';
import { expect, test } from '@jest/globals';
import { eventually, SENDER_SECRET, spawnCommand } from '../support/index.ts';
import { signAs } from '../support/providers.ts';
import { HOME, rig, STANDBY } from './shared-stack.ts';

const require = createRequire(import.meta.url);
const DAY = 86_400;

/** Keeps three senders going while `disturb` runs, and for a few events before and after. Gives ids by key. */
async function underLoad(doors, disturb) {
  const acknowledged = new Map();
  let running = true;
  const senders = [0, 1, 2].map(async () => {
    while (running && acknowledged.size < 500) {
      const key = randomUUID();
      // A sender tries its next URL, with the same key.
      for (const door of doors) {
        const { status, text } = await rig.post('load', { door, key });
        if (status !== 200) continue;
        acknowledged.set(key, JSON.parse(text).id);
        break;
      }
      expect(acknowledged.has(key)).toBe(true);
    }
  });
  const more = (count = 9) => {
    const wanted = acknowledged.size + count;
    return Promise.race([eventually(() => acknowledged.size >= wanted), ...senders]);
  };
  try {
    await more();
    await disturb(more);
    await more();
  } finally {
    running = false;
  }
  await Promise.all(senders);
  return acknowledged;
}

/** Each key arrived, and only under the id that was acknowledged. */
const allArrive = (acknowledged) =>
  rig.passTimeUntil(() => {
    const byKey = Map.groupBy(
      rig.received('load'),
      ({ body }) => /"key":"([\w-]+)"/.exec(body.toString())?.[1],
    );
    for (const [key, id] of acknowledged)
      expect([...new Set(byKey.get(key)?.map(({ headers }) => headers['webhook-id']))]).toEqual([id]);
  }, 120);

const edgeSends = async (region) =>
  (await rig.stack.calls({ function: 'Edge', action: 'SendMessage', region })).filter(
    ({ status }) => status === 200,
  );

const openLetters = () => rig.api.all('dead-letters?status=open');

export function failover() {
  test('with the edge down, senders use the direct doors', async () => {
    const acknowledged = await underLoad(['edge', 'standby'], async (more) => {
      await rig.stack.setDown('edge');
      await more();
      expect((await rig.post('load', { door: 'edge' })).status).toBe(503);
    });
    await allArrive(acknowledged);
    for (const id of acknowledged.values()) expect(rig.received('load', id)).toHaveLength(1);
  });

  test('the edge writes to the nearest region, and to the next when it fails', async () => {
    await rig.stack.clearRecords();
    const acknowledged = await underLoad(['edge'], async (more) => {
      expect(await edgeSends(STANDBY)).not.toHaveLength(0);
      await rig.stack.addFault({ function: 'Edge', region: STANDBY, effect: 'fail-before' });
      await more();
    });
    expect((await edgeSends(HOME)).length).toBeGreaterThanOrEqual(9);
    await allArrive(acknowledged);
  });

  test('a region that hangs is given up on, and then avoided', async () => {
    await rig.stack.advanceClock(11);
    await rig.stack.settled();
    await rig.stack.killFunctions('Edge');
    const hang = await rig.stack.addFault({
      function: 'Edge',
      region: STANDBY,
      effect: 'fail-before',
      delayMs: 20_000,
    });
    await rig.stack.clearRecords();
    const ids = [await rig.send('load', { door: 'edge' }), await rig.send('load', { door: 'edge' })];
    expect(await hang.hits()).toBe(1);
    await rig.passTimeUntil(
      () => ids.forEach((id) => expect(rig.received('load', id)).not.toHaveLength(0)),
      120,
    );
  });

  test('one event that enters two regions at once is delivered once', async () => {
    const keys = Array.from({ length: 8 }, () => randomUUID());
    const answers = await Promise.all(
      keys.map((key) => Promise.all(['direct', 'standby'].map((door) => rig.send('load', { door, key })))),
    );
    await rig.stack.settled();
    for (const [id, other] of answers) {
      expect(other).toBe(id);
      expect(rig.received('load', id)).toHaveLength(1);
    }
  });

  test('what is acknowledged during days without home arrives whole and in order, with no dead letter', async () => {
    const { stack } = rig;
    const lettersBefore = await openLetters();
    const large = randomBytes(1_200_000);
    const largeIds = [];
    const acknowledged = await underLoad(['edge', 'standby'], async (more) => {
      await stack.setDown(HOME);
      // Cold doors must find their secrets without home.
      await stack.killFunctions('Standby-us-east-1/Door');
      await more();
    });
    for (const door of ['edge', 'standby']) largeIds.push(await rig.send('load', { door, body: large }));
    for (let number = 0; number < 6; number++) {
      const body = JSON.stringify({
        account: 'a',
        number,
        padding: number === 2 && large.toString('hex', 0, 99_000),
      });
      await rig.send('entry', { door: 'standby', source: 'ledger', body });
    }
    expect((await rig.post('load', { door: 'standby', secret: 'another' })).status).toBe(401);
    expect(await (await fetch(`${rig.doorUrl('standby')}/health`)).json()).toMatchObject({ region: STANDBY });
    for (let day = 0; day < 2; day++) {
      await stack.settled();
      await stack.advanceClock(2 * DAY);
    }
    await stack.settled();

    await stack.clearRecords();
    await stack.setDown(HOME, false);
    await allArrive(acknowledged);
    await rig.passTimeUntil(() => {
      for (const id of largeIds) expect(rig.received('load', id)[0].body.equals(large)).toBe(true);
      expect(rig.received('entry').map(({ body }) => JSON.parse(body).number)).toEqual([0, 1, 2, 3, 4, 5]);
    }, 120);
    expect(await openLetters()).toEqual(lettersBefore);

    await stack.setDown(STANDBY);
    expect((await rig.api.get(`events/${largeIds[0]}/body`)).equals(large)).toBe(true);
  }, 60_000);

  test('the edge sends ordered events home, however far that is', async () => {
    await rig.stack.clearRecords();
    await rig.send('unwanted', { door: 'edge', source: 'ledger', body: '{"account":"b"}' });
    const sends = await rig.stack.calls({ function: 'Edge', action: 'SendMessage', resource: 'Ordered' });
    expect(sends.map(({ region }) => region)).toEqual([HOME]);
  });

  test.each([
    ['small', ''],
    ['too large for the edge', randomBytes(99_000).toString('hex')],
  ])('an ordered event that is %s stays at home while home is slow', async (_size, padding) => {
    await rig.stack.clearRecords();
    const slow = { function: 'Edge', action: 'SendMessage', region: HOME, effect: 'delay', delayMs: 1700 };
    const fault = await rig.stack.addFault(slow);
    await rig.send('unwanted', {
      door: 'edge',
      source: 'ledger',
      body: JSON.stringify({ account: 'c', padding }),
    });
    expect(await fault.hits()).toBeGreaterThan(0);
    const sends = await rig.stack.calls({ action: 'SendMessage', resource: 'Ordered' });
    expect(new Set(sends.map(({ region }) => region))).toEqual(new Set([HOME]));
  });

  test('a forwarder that dies after sending loses nothing', async () => {
    const fault = await rig.stack.addFault({
      function: 'Forwarder',
      action: 'PutObject',
      effect: 'kill-after',
      times: 1,
    });
    const body = randomBytes(100_000);
    const id = await rig.send('load', { door: 'standby', body });
    await rig.passTimeUntil(() => expect(rig.received('load', id)[0].body.equals(body)).toBe(true), 120);
    expect(await fault.hits()).toBe(1);
  });

  test.each(['fail-before', 'kill-after'])(
    'a standby keeps no body that home has, even if deleting it meets %s',
    async (effect) => {
      const { ListObjectsV2Command } = require('@aws-sdk/client-s3');
      const fault = await rig.stack.addFault({ function: 'Forwarder', action: 'DeleteObject', effect });
      const body = randomBytes(100_000);
      const id = await rig.send('load', { door: 'standby', body });
      await rig.passTimeUntil(async () => (await fault.hits()) > 0);
      await fault.remove();
      const listing = new ListObjectsV2Command({
        Bucket: rig.stack.bucketName('us-east-1/Bodies'),
        Prefix: id,
      });
      await rig.passTimeUntil(async () => {
        expect((await rig.stack.s3(STANDBY).send(listing)).Contents ?? []).toEqual([]);
        expect(await rig.stack.queueDepth('us-east-1/Intake')).toMatchObject({ inFlight: 0, delayed: 0 });
      }, 120);
      expect((await rig.api.get(`events/${id}/body`)).equals(body)).toBe(true);
    },
  );

  test('forwarding an event leaves the body of another that waits under the same id', async () => {
    const { ListObjectsV2Command } = require('@aws-sdk/client-s3');
    const [body, key] = [randomBytes(100_000), 'sent-twice'];
    const fault = await rig.stack.addFault({
      function: 'Forwarder',
      action: 'PutObject',
      effect: 'fail-before',
    });
    const id = await rig.send('load', { door: 'standby', body, key });
    expect(await rig.send('load', { door: 'standby', body, key })).toBe(id);
    const keysIn = async (region, bucket) => {
      const listing = new ListObjectsV2Command({ Bucket: rig.stack.bucketName(bucket), Prefix: id });
      return (await rig.stack.s3(region).send(listing)).Contents ?? [];
    };
    expect(await keysIn(STANDBY, 'us-east-1/Bodies')).toHaveLength(2);
    await fault.remove();
    await rig.passTimeUntil(async () => expect(await keysIn(STANDBY, 'us-east-1/Bodies')).toEqual([]), 120);
    expect(await keysIn(undefined, 'Storage/Bodies')).toHaveLength(2);
    await rig.passTimeUntil(async () => (await rig.api.get(`events/${id}/body`)).equals(body));
  });

  test("a standby's unreadable message, and an event whose body is gone, become dead letters at home", async () => {
    const { SendMessageCommand } = require('@aws-sdk/client-sqs');
    const s3 = { region: STANDBY, bucket: rig.stack.bucketName('us-east-1/Bodies'), key: 'gone' };
    const event = { id: randomUUID(), receipt: 'r', source: 'partner', type: 'load', door: 'direct' };
    const orphan = {
      v: 1,
      kind: 'event',
      event: { ...event, receivedAt: rig.stack.now(), body: { sha256: 'x', size: 1, s3 } },
    };
    for (const MessageBody of ['not JSON', JSON.stringify(orphan)])
      await rig.stack
        .sqs(STANDBY)
        .send(new SendMessageCommand({ QueueUrl: rig.stack.queueUrl('us-east-1/Intake'), MessageBody }));
    await rig.passTimeUntil(async () => {
      const reasons = (await openLetters()).map(({ reason }) => reason);
      expect(reasons).toEqual(
        expect.arrayContaining([
          expect.stringMatching(/not JSON/),
          expect.stringMatching(/The body .* is no longer/),
        ]),
      );
    }, 10);
  });

  test("the standby's clock has a heartbeat at home", async () => {
    await rig.passTimeUntil(async () => {
      const clocks = await rig.api.all('clocks');
      expect(clocks.find(({ id }) => id === `eventbridge-${STANDBY}`).status).toBe('alive');
    }, 30);
  });

  test('a provider that signs the URL may sign the hostname, at any door', async () => {
    const sign = (host) =>
      signAs({ provider: 'twilio' }, SENDER_SECRET, `CallSid=${randomUUID()}`, {
        url: `https://${host}/in/calls`,
        contentType: 'application/x-www-form-urlencoded',
      });
    for (const door of ['edge', 'standby']) {
      const status = async ({ headers, body }) =>
        (await fetch(`${rig.doorUrl(door)}/in/calls`, { method: 'POST', headers, body })).status;
      expect([await status(sign('hooks.example.com')), await status(sign('other.example.com'))]).toEqual([
        200, 401,
      ]);
    }
  });

  test('doctor finds a secret with no replica, which the doors meanwhile read from home', async () => {
    const { CreateSecretCommand } = require('@aws-sdk/client-secrets-manager');
    const secret = new CreateSecretCommand({ Name: 'only-at-home', SecretString: SENDER_SECRET });
    await rig.stack.secretsManager().send(secret);
    await rig.send('unwanted', { door: 'standby', source: 'imported' });

    const doctor = spawnCommand([
      'doctor',
      '--data',
      rig.stack.dataDir,
      '--only',
      'doors,replicas',
      '--json',
    ]);
    expect(await doctor.exited).toBe(1);
    const { items } = JSON.parse(doctor.stdout);
    expect(items.filter(({ status }) => status !== 'ok')).toEqual([
      {
        check: 'replicas',
        status: 'fail',
        message: expect.stringContaining(`sources/imported has no replica in ${STANDBY}`),
      },
    ]);
    expect(items).toContainEqual({
      check: 'doors',
      status: 'ok',
      message: expect.stringMatching(`^${STANDBY}: A request`),
    });
  });
}
