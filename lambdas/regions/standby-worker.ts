import { MINUTE_MS } from '../contract/limits.ts';
import type { DeliveryMessage, JobMessage, MainMessage } from '../contract/messages.ts';
import type { MetricName } from '../contract/metrics.ts';
import { ephemeralRuleFor } from '../events/ephemeral.ts';
import type { JobRunner } from '../jobs/runner.ts';
import { sweep } from '../jobs/sweep.ts';
import { allFinished } from '../platform/batching.ts';
import type { Received } from '../platform/consumer/consumer.ts';
import { isOurFault } from '../platform/consumer/quarantine.ts';
import { receiveCount } from '../platform/consumer/records.ts';
import type { Environment } from '../platform/environment.ts';
import { describeError, type Telemetry } from '../platform/telemetry.ts';
import { WaitsForHomeError } from './dispatcher.ts';
import type { Standby } from './index.ts';
import type { StandbyDelivery } from './standby-delivery.ts';
import { NO_COUNTS, type TakeoverCounts, type TakeoverStore } from './takeover-store.ts';
import { LOOK_EVERY_MS, overAt } from './takeover.ts';

/** About an hour of tries. */
const MAX_RECEIVES = 20;
/** Events are home this long after a takeover. One that never reached the waiting queue went without a mark. */
const GOES_HOME_MS = 10 * MINUTE_MS;

const COUNTED: Partial<Record<MetricName, keyof TakeoverCounts>> = {
  Accepted: 'events',
  Attempts: 'attempts',
  Delivered: 'delivered',
  ScheduleLateness: 'callbacks',
};

export type WorkMessage = Extract<MainMessage, { kind: 'event' | 'fan-out' }> | DeliveryMessage | JobMessage;

export interface StandbyWorkerParts extends Environment, Standby, StandbyDelivery {
  readonly runner: JobRunner;
}

/** Also keeps the counts that on-call sees. Await `saved` before each invocation ends. */
export function counting(
  telemetry: Telemetry,
  takeovers: TakeoverStore,
): Telemetry & { saved(): Promise<unknown> } {
  let counts: TakeoverCounts | undefined;
  let saving: Promise<unknown> = Promise.resolve();
  return {
    ...telemetry,
    metric(name, value, dimension) {
      const count = COUNTED[name];
      if (count) (counts ??= { ...NO_COUNTS })[count]++;
      telemetry.metric(name, value, dimension);
    },
    flush() {
      if (counts) saving = Promise.allSettled([saving, takeovers.count(counts)]);
      counts = undefined;
      telemetry.flush();
    },
    saved: () => saving,
  };
}

async function handle(parts: StandbyWorkerParts, { message, record }: Received<WorkMessage>): Promise<void> {
  const { config, router, fanOut, deliverer, runner, takeovers, eventLog, erasures, jobs, jobStore } = parts;
  switch (message.kind) {
    case 'event':
      if (ephemeralRuleFor(config.ephemeral, message.event)) return;
      if (!(await takeovers.isUnderWay({ fresh: true }))) {
        // Home may fall again before it has the event, and nothing else would bring it back to this queue.
        const isRecent = Date.now() - overAt(await takeovers.watch()) < GOES_HOME_MS;
        if (isRecent && (await erasures.markedAt(message.event.id)) === undefined)
          throw new WaitsForHomeError('The takeover is over, and the event has not gone home yet.');
        return;
      }
      await allFinished(router.handle([{ message, record }]));
      // The forwarder may have taken it home, and emptied its row, just before that was written.
      if (!(await takeovers.isUnderWay()))
        await eventLog.scrub(await eventLog.rowFor(message.event), () => Promise.resolve());
      return;
    case 'fan-out':
      return fanOut.deliverSlice(message, deliverer);
    case 'delivery':
      return deliverer.deliver(message);
    case 'job':
      await allFinished(
        runner.runAll([{ id: message.jobId, dueAt: message.dueAt, isRedelivery: receiveCount(record) > 1 }]),
      );
      return;
    case 'tick':
      await jobs.requestAgain({ kind: 'watch-home' }, Date.now() + LOOK_EVERY_MS);
      if (await sweep(jobStore, jobs)) await jobs.request({ kind: 'sweep' });
  }
}

/** A standby has no DLQ. It gives up what it can't handle, because home still gets the event. */
export async function handleInStandby(
  parts: StandbyWorkerParts,
  received: Received<WorkMessage>,
): Promise<void> {
  const { messageId } = received.record;
  if (receiveCount(received.record) > MAX_RECEIVES)
    return parts.telemetry.error('left to home', { messageId });
  try {
    await handle(parts, received);
  } catch (error) {
    if (!isOurFault(error)) throw error;
    parts.telemetry.error('left to home', { messageId, error: describeError(error) });
  }
}
