import { DAY_MS, MAX_RETENTION_DAYS } from '../contract/limits.ts';
import type { Delivery, HookEvent, RowKey } from '../contract/messages.ts';
import { KEPT_BODIES_PREFIX } from '../contract/tables.ts';
import { allFinished } from '../platform/batching.ts';
import type { BodyStore } from '../platform/bodies.ts';
import { derivedId, shardOf } from '../platform/ids.ts';
import type { Table } from '../platform/table.ts';
import { emptied, type EventRow, type LoggedEvent, LoggedEvents } from './log.ts';

/** Fixed, because it is part of every copy's key. */
export const KEPT_SHARDS = 64;
const REMOVED_AT_ONCE = 25;

/** The day on which a delivery's event leaves the log. The copies of one day are removed together. */
export const keptDayOf = ({ eventExpiresAt }: Delivery): number => Math.floor(eventExpiresAt / DAY_MS);

const keptPartitionKey = (day: number, shard: number): string => `kept#${day}#${shard}`;
const bodiesPrefix = (day: number): string => `${KEPT_BODIES_PREFIX}${day}/`;

/** All the deliveries of one row of the log share a copy. */
function keyFor(delivery: Delivery): RowKey {
  const name = derivedId('kept', delivery.eventRow.pk, delivery.eventRow.sk);
  return { pk: keptPartitionKey(keptDayOf(delivery), shardOf(name, KEPT_SHARDS)), sk: name };
}

/**
 * Copies of the events for which a delivery has had to wait. The log and the body bucket expire what they hold even
 * while Hookhold is down. Only a job of ours removes a copy, so an outage can only make it stay longer.
 */
export class KeptCopies extends LoggedEvents {
  private readonly bodies: BodyStore;

  constructor(table: Table, bodies: BodyStore) {
    super(table);
    this.bodies = bodies;
  }

  /** A waiting delivery's event. It is read from the log while there is no copy yet. */
  async eventOf(delivery: Delivery): Promise<LoggedEvent | undefined> {
    return (await this.get(keyFor(delivery))) ?? this.get(delivery.eventRow);
  }

  /** Removes some of a day's copies, and gives true once none is left. */
  async removeSome(day: number): Promise<boolean> {
    const shards = Array.from({ length: KEPT_SHARDS }, async (_, shard) => {
      const { rows } = await this.table.query<Pick<EventRow, 'id' | 'tenant' | 'body' | 'erasedAt'>>({
        where: '#pk = :pk',
        values: { pk: keptPartitionKey(day, shard) },
        project: '#pk, #sk, #id, #tenant, #body, #erasedAt',
        limit: REMOVED_AT_ONCE,
      });
      await allFinished(
        rows.map(async ({ pk, sk, id, tenant, body, erasedAt }) => {
          // An erased row no longer says whether its body was large.
          if ('s3' in body || erasedAt !== undefined) {
            await this.bodies.erase(bodiesPrefix(day) + sk);
            await this.erasures.forget(id, { bodyKey: bodiesPrefix(day) + sk }, tenant);
          }
          await this.table.delete({ pk, sk });
          await this.erasures.forget(id, { eventRow: { pk, sk } }, tenant);
        }),
      );
      return rows.length;
    });
    if ((await allFinished(shards)).some((count) => count > 0)) return false;
    // A writer that died may have left a body that no row names.
    const strays = await this.bodies.keysUnder(bodiesPrefix(day), REMOVED_AT_ONCE);
    await this.bodies.erase(...strays);
    return strays.length === 0;
  }

  /** Safe to repeat. It throws if the body is gone, since a copy without it would pass for a whole one. */
  async keep(delivery: Delivery, event: HookEvent): Promise<void> {
    const eventRow = keyFor(delivery);
    // Copying a large body costs far more than looking whether another instance has.
    if ('s3' in event.body && (await this.stored(eventRow))) return;
    const bodyKey = bodiesPrefix(keptDayOf(delivery)) + eventRow.sk;
    const until = delivery.eventExpiresAt + MAX_RETENTION_DAYS * DAY_MS;
    const copy = { event, expiresAt: delivery.eventExpiresAt, subscriptionIds: [], subscriptionCount: 0 };
    if ('s3' in event.body) await this.erasures.note(event, { bodyKey }, until);
    if (!(await this.erasures.mayHold(event, { eventRow }, until)))
      return this.put(eventRow, { ...emptied(copy, Date.now()), isKept: true });

    const { sha256, size } = event.body;
    const bytes = 's3' in event.body ? await this.bodies.read(event.body) : undefined;
    const body = bytes ? { sha256, size, s3: await this.bodies.put(bodyKey, bytes) } : event.body;
    await this.put(eventRow, { ...copy, event: { ...event, body }, isKept: true });
  }
}
