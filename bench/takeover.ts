import { setTimeout as sleep } from 'node:timers/promises';
import { Api } from '../cli/target/api.ts';
import { hookholdAssembly, Rig } from '../local/load/rig.ts';
import { inParallel, sampleBody, Sender } from '../local/load/sender.ts';
import { atMost, type Report } from './support/figures.ts';

const [HOME, STANDBY] = ['eu-west-1', 'us-east-1'];
const STEP_SECONDS = 3;
/** When the trouble starts and ends, and when the last event is sent. */
const [FROM, UNTIL, QUIET] = [30, 210, 270];
/** Longer than any call waits for its answer. */
const HANG_MS = 30_000;
const SENDING_MS = 90_000;

/** One event and one callback every three seconds of the stack's time, before, during and after the trouble. */
async function play(rig: Rig, part: string, name: string, report: Report): Promise<void> {
  const { cloud, endpoints } = rig.stack;
  const api = new Api(() => Promise.resolve({ url: endpoints.api ?? '', key: endpoints.apiKey ?? '' }));
  const sender = new Sender(endpoints.standbys?.[STANDBY]);
  const lateness = { event: 0, callback: 0 };
  const startedAt = cloud.clock.now() + 10_000;
  const seconds = (): number => (cloud.clock.now() - startedAt) / 1000;
  const count = QUIET / STEP_SECONDS;
  await inParallel(count, 4, (n) => {
    const runAt = new Date(startedAt + n * STEP_SECONDS * 1000).toISOString();
    return api.call('POST /v1/schedules', {
      body: { subscription: 'origin', type: 'due', payload: {}, runAt },
    });
  });

  const ids = new Set<string>();
  const repeats = { event: 0, callback: 0 };
  let firstFromStandby = Infinity;
  const sentAt = new Map<string, number>();
  // Until the last report has gone home.
  while (seconds() < UNTIL + 600) {
    const isBusy = seconds() < QUIET + 30;
    cloud.outages.set(part, seconds() >= FROM && seconds() < UNTIL);
    if (seconds() < QUIET) sentAt.set(await sender.send(sampleBody(1024)), cloud.clock.now());
    await rig.stack.advanceClock(isBusy ? STEP_SECONDS : 60);
    await rig.settled();
    for (const { eventId, headers } of rig.arrivals.splice(0)) {
      const kind = sentAt.has(eventId) ? 'event' : 'callback';
      const since = sentAt.get(eventId) ?? Date.parse(String(headers['x-scheduled-for']));
      if (headers['x-provider-relay'] === STANDBY)
        firstFromStandby = Math.min(firstFromStandby, seconds() - FROM);
      if (ids.has(eventId)) repeats[kind]++;
      else lateness[kind] = Math.max(lateness[kind], (cloud.clock.now() - since) / 1000);
      ids.add(eventId);
    }
  }
  report(atMost(`${name}: seconds to the standby's first delivery`, firstFromStandby, 120));
  report(atMost(`${name}: seconds late, the latest event`, lateness.event, 120));
  report(atMost(`${name}: seconds late, the latest callback`, lateness.callback, 120));
  report(atMost(`${name}: lost`, count + sentAt.size - ids.size, 0));
  report({ measure: `${name}: repeats, of ${sentAt.size} events`, hookhold: repeats.event });
  report({ measure: `${name}: repeats, of ${count} callbacks`, hookhold: repeats.callback });
}

/** Timeouts run on the real clock, so this plays in real time: ten events a second, until the standby has caught up. */
async function playHanging(rig: Rig, report: Report): Promise<void> {
  const { cloud, endpoints } = rig.stack;
  const sender = new Sender(endpoints.standbys?.[STANDBY]);
  const sentAt = new Map<string, number>();
  cloud.gate.faults.add({ function: STANDBY, region: HOME, effect: 'fail-before', delayMs: HANG_MS });
  const startedAt = performance.now();
  while (performance.now() - startedAt < SENDING_MS) {
    const [id] = await Promise.all([sender.send(sampleBody(1024)), sleep(100)]);
    sentAt.set(id, performance.now());
  }
  const arrivals = (): Rig['arrivals'] => rig.arrivals.filter(({ eventId }) => sentAt.has(eventId));
  await rig.until(() => new Set(arrivals().map(({ eventId }) => eventId)).size === sentAt.size);
  const first = Math.min(...arrivals().map(({ at }) => at - startedAt));
  const latest = Math.max(...arrivals().map(({ at, eventId }) => at - (sentAt.get(eventId) ?? at)));
  report(atMost("Calls hang: seconds to the standby's first delivery", first / 1000, 120));
  report(atMost('Calls hang: seconds late, the latest event', latest / 1000, 120));
  report({
    measure: `Calls hang: repeats, of ${sentAt.size} events`,
    hookhold: arrivals().length - sentAt.size,
  });
}

/** Three minutes without home, and three in which the regions can't reach each other. Then calls to home hang. */
export async function takeover(report: Report): Promise<void> {
  const rig = await Rig.start({
    assembly: hookholdAssembly((url) => ({
      region: HOME,
      standbyRegions: [STANDBY],
      standby: { relay: false, relayPrivateNetworks: ['127.0.0.0/8'] },
      subscriptions: { origin: { url } },
    })),
  });
  try {
    for (let minute = 0; minute < 2; minute++) await rig.stack.advanceClock(60).then(() => rig.settled());
    await play(rig, HOME, 'Home lost', report);
    await play(rig, 'partition', 'Partition', report);
    await playHanging(rig, report);
  } finally {
    await rig.stop();
  }
}
