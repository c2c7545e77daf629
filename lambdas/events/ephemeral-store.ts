import { DAY_MS, QUEUE_RETENTION_DAYS } from '../contract/limits.ts';
import type { HookEvent, RowKey } from '../contract/messages.ts';
import { sortableTime } from '../platform/ids.ts';
import { OrderedWrites } from '../platform/ordered-writes.ts';
import { type Table, ttlAt } from '../platform/table.ts';

const latestKey = (key: string): RowKey => ({ pk: `latest#${key}`, sk: '-' });

/** Outlasts any older event that is still in a queue. */
const expiry = (): number => ttlAt(Date.now() + (QUEUE_RETENTION_DAYS + 1) * DAY_MS);

/** Remembers the ids of ephemeral events, and the latest event for each key. */
export class EphemeralStore {
  private readonly table: Table;
  private readonly ordered: OrderedWrites;

  constructor(table: Table) {
    this.table = table;
    this.ordered = new OrderedWrites(table);
  }

  async isFirstSight(eventId: string): Promise<boolean> {
    const row = { pk: `ephemeral#${eventId}`, sk: '-', ttl: expiry() };
    return (await this.ordered.put(row, 'attribute_not_exists(#pk)')).applied;
  }

  /** Gives the time at which the key is next published, or nothing if it has had a later event. */
  async keepIfLatest(key: string, event: HookEvent, dueAt: number): Promise<number | undefined> {
    const row = await this.table.updateIf<{ dueAt: number }>(
      latestKey(key),
      'SET #event = :event, #rank = :rank, #ttl = :ttl, #dueAt = if_not_exists(#dueAt, :dueAt)',
      // The last clause lets a write whose answer was lost be repeated, until its event is taken.
      'attribute_not_exists(#rank) OR #rank < :rank OR (#rank = :rank AND attribute_exists(#dueAt))',
      { event, rank: sortableTime(event.receivedAt) + event.receipt, ttl: expiry(), dueAt },
    );
    return row?.dueAt;
  }

  /** Gives the latest event to one caller only. */
  async take(key: string, dueAt: number): Promise<HookEvent | undefined> {
    const row = await this.ordered.update<{ event?: HookEvent; dueAt?: number; takenFor: number }>(
      latestKey(key),
      'SET #takenFor = :dueAt REMOVE #dueAt',
      { dueAt },
      '#dueAt = :dueAt',
    );
    // After a lost answer the row may hold a later event, which has a flush of its own.
    return row?.takenFor === dueAt && row.dueAt === undefined ? row.event : undefined;
  }

  /** Removes an event that was taken, unless a later one has its place. Its rank stays, to refuse older ones. */
  async forget(key: string): Promise<void> {
    await this.table.updateIf(
      latestKey(key),
      'REMOVE #event',
      'attribute_exists(#event) AND attribute_not_exists(#dueAt)',
    );
  }
}
