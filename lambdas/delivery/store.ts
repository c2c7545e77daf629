import { DAY_MS } from '../contract/limits.ts';
import type { Delivery, RowKey } from '../contract/messages.ts';
import type { Attempt, DeliveryRecord } from '../contract/records.ts';
import { allFinished } from '../platform/batching.ts';
import { sortableTime } from '../platform/ids.ts';
import { mergedPage, type MergedPage, type Paging } from '../platform/merged-page.ts';
import { type Table, ttlAt } from '../platform/table.ts';

const deliveriesPartitionKey = (eventId: string): string => `delivery#${eventId}`;

const keyFor = ({ eventId, subscriptionId, id }: Delivery): RowKey => ({
  pk: deliveriesPartitionKey(eventId),
  sk: `${subscriptionId}#${id}`,
});

/**
 * A record keeps its delivery from being repeated, so it outlasts the event's row. A delivery can do so after an outage,
 * and an entry that a late write brought back may be found only when its kept copy goes, up to a day after that row.
 */
const expiryOf = ({ eventExpiresAt }: Delivery): number =>
  ttlAt(Math.max(eventExpiresAt + 2 * DAY_MS, Date.now() + DAY_MS));

export const hasResponse = (requests: readonly Attempt[]): boolean =>
  requests.some(({ response, responseHeaders }) => response || responseHeaders);

export const withoutResponses = (requests: readonly Attempt[]): Attempt[] =>
  requests.map(({ response, responseHeaders, ...request }) => request);

export function isFinished(record: DeliveryRecord | undefined): boolean {
  return record !== undefined && record.status !== 'waiting' && record.status !== 'retrying';
}

/** What became of each delivery, and its attempts. */
export class DeliveryStore {
  private readonly table: Table;

  constructor(table: Table) {
    this.table = table;
  }

  get(delivery: Delivery): Promise<DeliveryRecord | undefined> {
    return this.table.get<DeliveryRecord>(keyFor(delivery));
  }

  /** A success always stands. Anything else is dropped if the record has moved past it. */
  async record(record: Omit<DeliveryRecord, 'updatedAt'>): Promise<void> {
    const { delivery, status, attemptCount } = record;
    const row = {
      ...keyFor(delivery),
      ...record,
      updatedAt: Date.now(),
      ttl: expiryOf(delivery),
    };
    if (status === 'delivered') return this.table.put(row);
    await this.table.putIf(
      row,
      'attribute_not_exists(#pk) OR (#status IN (:waiting, :retrying) AND #attemptCount <= :attemptCount)',
      { waiting: 'waiting', retrying: 'retrying', attemptCount },
    );
  }

  /** A row for each failed attempt, so that the hundredth costs no more to write than the first. */
  addFailedAttempt(delivery: Delivery, requests: readonly Attempt[]): Promise<void> {
    const [{ at = 0, number = 0 } = {}] = requests;
    const key = { pk: `attempt#${delivery.id}`, sk: `${sortableTime(at)}#${number}` };
    return this.table.put({ ...key, requests, ttl: expiryOf(delivery) });
  }

  /** Takes the responses out of a delivery's record and its failed attempts. */
  async scrub({ delivery, success }: DeliveryRecord): Promise<void> {
    const values = { pk: `attempt#${delivery.id}` };
    const failed = await this.table.queryAll<{ requests: Attempt[] }>({ where: '#pk = :pk', values });
    const stored = failed.filter(({ requests }) => hasResponse(requests));
    await allFinished(
      stored.map((row) => this.table.put({ ...row, requests: withoutResponses(row.requests) })),
    );
    if (success && hasResponse(success))
      await this.table.updateIf(keyFor(delivery), 'SET #success = :success', 'attribute_exists(#success)', {
        success: withoutResponses(success),
      });
  }

  /** Oldest first. */
  async failedAttempts(deliveryId: string): Promise<Attempt[]> {
    const values = { pk: `attempt#${deliveryId}` };
    const rows = await this.table.queryAll<{ requests: Attempt[] }>({ where: '#pk = :pk', values });
    return rows.flatMap((row) => row.requests);
  }

  /** The records of one event's deliveries, by subscription. */
  page(eventId: string, paging: Paging): Promise<MergedPage<DeliveryRecord>> {
    return mergedPage<DeliveryRecord>(this.table, {
      ...paging,
      partitions: [deliveriesPartitionKey(eventId)],
    });
  }

  /** The records of one event's deliveries to one subscription: the first, and any replays. */
  toSubscription(eventId: string, subscriptionId: string): Promise<DeliveryRecord[]> {
    return this.table.queryAll<DeliveryRecord>({
      where: '#pk = :pk AND begins_with(#sk, :prefix)',
      values: { pk: deliveriesPartitionKey(eventId), prefix: `${subscriptionId}#` },
    });
  }

  /** The requests of the latest failed attempts, oldest first. */
  async latestFailures(deliveryId: string, paging: Paging): Promise<{ requests: Attempt[]; next?: string }> {
    const options = { ...paging, partitions: [`attempt#${deliveryId}`], newestFirst: true };
    const { rows, next } = await mergedPage<{ requests: Attempt[] }>(this.table, options);
    return { requests: rows.reverse().flatMap(({ requests }) => requests), next };
  }
}
