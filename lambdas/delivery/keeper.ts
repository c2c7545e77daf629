import { LRUCache } from 'lru-cache';
import { DAY_MS, HOUR_MS } from '../contract/limits.ts';
import type { Delivery, HookEvent } from '../contract/messages.ts';
import type { WaitingDelivery } from '../contract/records.ts';
import { type KeptCopies, keptDayOf } from '../events/kept-copies.ts';
import type { JobRequests } from '../jobs/requests.ts';
import { unless } from '../platform/aws-errors.ts';
import { allFinished } from '../platform/batching.ts';
import type { WaitingPlaces } from './place-store.ts';

export interface KeeperParts {
  readonly keptCopies: KeptCopies;
  readonly places: WaitingPlaces;
  readonly jobs: JobRequests;
}

/** Far longer than it takes to store a copy and the row that needs it. */
const WRITING_MS = HOUR_MS;

/**
 * A queued delivery can come back from an outage after its event has left the log. That day's copies may be being
 * removed, and one that is made now could go before the delivery's row is stored. So it uses a later day.
 */
export const withTimeToKeep = (delivery: Delivery): Delivery => ({
  ...delivery,
  eventExpiresAt: Math.max(delivery.eventExpiresAt, Date.now() + DAY_MS),
});

/** Gives a waiting delivery's event a kept copy, so that the delivery outlasts an outage of any length. */
export class Keeper {
  private readonly parts: KeeperParts;
  private readonly done = new LRUCache<string, Promise<void>>({ max: 20_000 });

  constructor(parts: KeeperParts) {
    this.parts = parts;
  }

  keep(delivery: Delivery, event: HookEvent): Promise<void> {
    return this.useCopy(delivery, event);
  }

  /** For a stored delivery. It lacks a copy only if an earlier release stored it, or if making one failed. */
  async adopt({ delivery, hasCopy }: WaitingDelivery): Promise<void> {
    const found = hasCopy ? undefined : await this.parts.keptCopies.eventOf(delivery);
    // The log's row can outlast its body. A parked message may still have that, and then makes the copy.
    if (found)
      await unless(this.useCopy(delivery, found.isKept ? undefined : found.event), 'UnreadableMessageError');
  }

  /** The job that removes the copy comes first, so that no crash leaves one for ever. */
  private async useCopy(delivery: Delivery, toCopy: HookEvent | undefined): Promise<void> {
    const { keptCopies, places, jobs } = this.parts;
    const day = keptDayOf(delivery);
    const [dayEnd, writtenBy] = [(day + 1) * DAY_MS, Date.now() + WRITING_MS];
    const askForRemoval = (): Promise<void> =>
      jobs.request({ kind: 'remove-kept', subject: String(day) }, Math.max(dayEnd, writtenBy));
    // Once that job can run, it may have undone what this instance remembers.
    const isLate = dayEnd < writtenBy;
    const unlessDone = (key: string, work: () => Promise<void>): Promise<void> =>
      isLate ? work() : this.once(`${day}#${key}`, work);
    const { subscriptionId, order, eventRow } = delivery;
    await unlessDone('job', askForRemoval);
    await allFinished([
      unlessDone(`place#${subscriptionId}#${order?.key}`, () => places.note(delivery)),
      ...(toCopy
        ? [unlessDone(`copy#${eventRow.pk}#${eventRow.sk}`, () => keptCopies.keep(delivery, toCopy))]
        : []),
    ]);
    // It may also have ended meanwhile, without seeing these writes.
    if (isLate) await askForRemoval();
  }

  /** So that a wide fan-out makes one copy, and a long backlog one note. The next caller repeats what failed. */
  private once(key: string, work: () => Promise<void>): Promise<void> {
    const doing =
      this.done.get(key) ??
      work().catch((error: unknown) => {
        this.done.delete(key);
        throw error;
      });
    this.done.set(key, doing);
    return doing;
  }
}
