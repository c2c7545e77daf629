import { DAY_MS } from '../contract/limits.ts';
import type { RowKey } from '../contract/messages.ts';
import { type Table, ttlAt } from '../platform/table.ts';
import { hasTakenOver, type Watch } from './takeover.ts';

/** How old a worker's view of the takeover, or of on-call's pauses, can be. */
export const STANDBY_CACHE_MS = 500;
const COUNTS_KEPT_MS = 400 * DAY_MS;

const WATCH_KEY: RowKey = { pk: 'takeover', sk: '-' };
const countsKey = (since: number): RowKey => ({ pk: 'takeover', sk: String(since) });

export type TakeoverCounts = Record<'events' | 'attempts' | 'delivered' | 'callbacks', number>;
export const NO_COUNTS: Readonly<TakeoverCounts> = { events: 0, attempts: 0, delivered: 0, callbacks: 0 };

/** Reads one value at most once in `STANDBY_CACHE_MS`. A fresh answer comes from a read that began after the call. */
export function cached<Value>(read: () => Promise<Value>): (options?: { fresh?: boolean }) => Promise<Value> {
  let last: { readonly at: number; readonly value: Promise<Value> } | undefined;
  return (options) => {
    if (last && !options?.fresh && Date.now() - last.at < STANDBY_CACHE_MS) return last.value;
    last = { at: Date.now(), value: read() };
    last.value.catch(() => (last = undefined));
    return last.value;
  };
}

/** A standby's own record of its takeovers. */
export class TakeoverStore {
  private readonly table: Table;

  readonly watch = cached((): Promise<Watch | undefined> => this.table.get<Watch>(WATCH_KEY));

  constructor(table: Table) {
    this.table = table;
  }

  async isUnderWay(options?: { fresh?: boolean }): Promise<boolean> {
    return hasTakenOver(await this.watch(options), Date.now());
  }

  /** A write that lands late is dropped. */
  async save(watch: Watch): Promise<void> {
    const isLatest = 'attribute_not_exists(#checkedAt) OR #checkedAt < :checkedAt';
    await this.table.putIf({ ...watch, ...WATCH_KEY }, isLatest, { checkedAt: watch.checkedAt });
  }

  /** Adds to the latest takeover's counts. They only inform people, so a write that lands twice does no harm. */
  async count(counts: TakeoverCounts): Promise<void> {
    const { since } = (await this.watch()) ?? {};
    if (since === undefined) return;
    await this.table.update(
      countsKey(since),
      'SET #ttl = :ttl ADD #events :events, #attempts :attempts, #delivered :delivered, #callbacks :callbacks',
      { ...counts, ttl: ttlAt(Date.now() + COUNTS_KEPT_MS) },
    );
  }

  async counts(since: number): Promise<TakeoverCounts> {
    const row = await this.table.get<TakeoverCounts>(countsKey(since));
    const { events, attempts, delivered, callbacks } = row ?? NO_COUNTS;
    return { events, attempts, delivered, callbacks };
  }
}
