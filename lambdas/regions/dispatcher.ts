import type { SQSRecord } from 'aws-lambda';
import pLimit from 'p-limit';
import { DAY_MS, DELIVERY_FUNCTION_TIMEOUT_SECONDS, MINUTE_MS } from '../contract/limits.ts';
import type { HookEvent, Message, RowKey, StandbyReport } from '../contract/messages.ts';
import type { DeliveryRecord } from '../contract/records.ts';
import { type DeliveryStore, isFinished } from '../delivery/store.ts';
import type { DedupeStore } from '../events/dedupe-store.ts';
import type { EventLog } from '../events/log.ts';
import type { JobRequests } from '../jobs/requests.ts';
import { allFinished } from '../platform/batching.ts';
import type { BodyStore } from '../platform/bodies.ts';
import { NotYetError } from '../platform/consumer/back-off.ts';
import { succeeds } from '../platform/consumer/parking.ts';
import { isFifo } from '../platform/consumer/records.ts';
import type { ErasureStore } from '../platform/erasure-store.ts';
import type { Queue } from '../platform/queue.ts';
import { isToCarry, type StandbyPauseStore } from './pause-store.ts';
import { outcomeOf, packOutcomes, recordsOf } from './reports.ts';
import type { TakeoverStore } from './takeover-store.ts';
import { LOOK_AGAIN_MS, overAt } from './takeover.ts';

/** Every request that was open when a takeover ended has been recorded by then. */
const OPEN_REQUESTS_MS = DELIVERY_FUNCTION_TIMEOUT_SECONDS * 1000;
/** How long after a takeover a resend or a conflict lets the event that has its id go home first. */
const OWNER_FIRST_MS = 30 * MINUTE_MS;
/** How long after a takeover each new event is checked for being a resend of one that the standby delivered. */
const RESENDS_MS = DAY_MS;
const RECORDS_AT_ONCE = 25;

export class WaitsForHomeError extends NotYetError {
  override readonly name = 'WaitsForHomeError';
}

export interface DispatcherParts {
  readonly region: string;
  readonly retentionDays: number;
  readonly takeovers: TakeoverStore;
  readonly standbyPauses: StandbyPauseStore;
  readonly workQueue: Queue;
  readonly waitingQueue: Queue;
  readonly jobs: JobRequests;
  readonly dedupe: DedupeStore;
  readonly eventLog: EventLog;
  readonly erasures: ErasureStore;
  readonly deliveries: DeliveryStore;
  readonly homeBodies: BodyStore;
}

/**
 * The forwarder's part in a takeover. An event's message stays queued here until home has it, whatever the standby
 * does meanwhile. So the standby's table can only spare home work, and losing it would lose no event.
 */
export class Dispatcher {
  private readonly parts: DispatcherParts;
  private askedAt = -Infinity;

  constructor(parts: DispatcherParts) {
    this.parts = parts;
  }

  /** True if the message has been dealt with here. In a takeover, it throws for one that can only wait. */
  async keepsHere(text: string, message: Message | undefined, record: SQSRecord): Promise<boolean> {
    const { takeovers, workQueue, waitingQueue } = this.parts;
    // Trouble in the standby's table must not keep events from home.
    const isUnderWay = await takeovers.isUnderWay().catch(() => false);
    if (message?.kind === 'tick') return (await succeeds(workQueue.sendText(text))) && isUnderWay;
    if (!isUnderWay) return false;
    if (isFifo(record) || this.hasWaited(record)) throw new WaitsForHomeError('Home is down.');
    // The group keeps a flood of events from delaying the worker's jobs.
    if (message?.kind === 'event')
      await workQueue.sendText(text, { group: message.event.tenant ?? 'events' });
    await waitingQueue.sendText(text);
    return true;
  }

  /** Has the standby look at home now, rather than at its next turn. */
  async noteFailure(): Promise<void> {
    if (Date.now() - this.askedAt < LOOK_AGAIN_MS) return;
    this.askedAt = Date.now();
    await succeeds(this.parts.jobs.request({ kind: 'watch-home' }));
  }

  /** Calls `send` with the report of what the standby did with this event, if anything, and then forgets its content. */
  async sendHome(
    event: HookEvent,
    record: SQSRecord,
    send: (report?: StandbyReport) => Promise<void>,
  ): Promise<void> {
    const { takeovers, standbyPauses, dedupe, eventLog, erasures, deliveries } = this.parts;
    if (isFifo(record) || !(this.hasWaited(record) || (await this.isKnown(event).catch(() => false))))
      return send();
    if ((await standbyPauses.all()).some(isToCarry)) throw new WaitsForHomeError('A pause goes home first.');
    const watch = await takeovers.watch();
    const sinceEndMs = Date.now() - overAt(watch);

    const claim = await dedupe.claim(event, await eventLog.rowFor(event));
    if (claim.outcome === 'conflict') {
      // If it got home first it would be delivered, and the event that was delivered here would be the conflict.
      if ((await erasures.markedAt(event.id)) === undefined && sinceEndMs < OWNER_FIRST_MS)
        throw new WaitsForHomeError('The event that has its id goes first.');
      return send();
    }
    const [logged, records] = await Promise.all([
      eventLog.get(claim.eventRow),
      recordsOf(deliveries, event.id, claim.eventRow),
    ]);
    if (claim.outcome === 'duplicate') {
      const isOwnerHome = await erasures.isErased({ id: event.id, receivedAt: claim.ownerAt });
      if (!isOwnerHome && sinceEndMs < OWNER_FIRST_MS)
        throw new WaitsForHomeError('What it repeats goes first.');
      // It may still reach the router first, and own the id there.
      return send(logged && (await this.report(logged.event.receipt, records)));
    }
    const atRest = records.filter((each) => isFinished(each) || each.leftAt === overAt(watch));
    const isSettled = !logged || atRest.length >= logged.subscriptionCount;
    if (!isSettled && sinceEndMs < OPEN_REQUESTS_MS)
      throw new WaitsForHomeError('A request may still be open.');
    await send(await this.report(event.receipt, records));
    await this.forget(event, claim.eventRow, records);
  }

  private hasWaited({ eventSourceARN }: SQSRecord): boolean {
    return eventSourceARN.split(':').at(-1) === this.parts.waitingQueue.url.split('/').at(-1);
  }

  private async isKnown({ id }: HookEvent): Promise<boolean> {
    const { takeovers, dedupe } = this.parts;
    return Date.now() - overAt(await takeovers.watch()) < RESENDS_MS && (await dedupe.find(id)) !== undefined;
  }

  private async report(
    receipt: string,
    records: readonly DeliveryRecord[],
  ): Promise<StandbyReport | undefined> {
    const { deliveries, region, homeBodies } = this.parts;
    const limit = pLimit(RECORDS_AT_ONCE);
    const found = await allFinished(records.map((record) => limit(outcomeOf, deliveries, record, region)));
    const outcomes = found.filter((outcome) => outcome !== undefined);
    return outcomes.length === 0
      ? undefined
      : { receipt, outcomes: await packOutcomes(outcomes, homeBodies) };
  }

  /** An erasure reaches only home's copy. The mark also keeps a later takeover from sending the event. */
  private async forget(
    { id, receivedAt }: HookEvent,
    eventRow: RowKey,
    records: readonly DeliveryRecord[],
  ): Promise<void> {
    const { erasures, eventLog, deliveries, retentionDays } = this.parts;
    await erasures.mark(id, receivedAt, Date.now() + retentionDays * DAY_MS);
    await eventLog.scrub(eventRow, () => Promise.resolve());
    const limit = pLimit(RECORDS_AT_ONCE);
    await allFinished(records.map((record) => limit(() => deliveries.scrub(record))));
  }
}
