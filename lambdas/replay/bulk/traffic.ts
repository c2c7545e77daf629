import type { Subscription } from '../../contract/config/subscriptions.ts';
import type { Delivery } from '../../contract/messages.ts';
import type { BacklogStore } from '../../delivery/backlog-store.ts';
import type { Backlogs } from '../../delivery/backlog.ts';
import type { DeliveryStore } from '../../delivery/store.ts';
import type { Partitions } from '../../platform/partitions.ts';
import type { EndpointStore } from '../../subscriptions/endpoint-store.ts';
import type { SubscriptionRegistry } from '../../subscriptions/registry.ts';
import { type BulkState, counted, countedAsQueued } from './state.ts';
import type { BulkItem } from './store.ts';

/** A subscription counts as backlogged once a delivery has been due for this long. */
const QUEUEING_MS = 2000;

type Addressed = Pick<BulkItem, 'subscriptionId'>;

export interface Traffic {
  /** A subscription whose own deliveries are waiting. */
  readonly backlogged?: string;
  /** The lowest of the subscriptions' limits. */
  readonly ratePerSecond: number;
}

export interface TrafficParts {
  readonly subscriptions: SubscriptionRegistry;
  readonly endpoints: EndpointStore;
  readonly partitions: Partitions;
  readonly backlog: BacklogStore;
  readonly backlogs: Backlogs;
  readonly deliveries: DeliveryStore;
}

async function subscriptionsOf(parts: TrafficParts, items: readonly Addressed[]): Promise<Subscription[]> {
  const ids = new Set(items.flatMap(({ subscriptionId }) => subscriptionId ?? []));
  const found = await Promise.all([...ids].map((id) => parts.subscriptions.find(id)));
  return found.flatMap((each) => each.subscription ?? []);
}

/** How much room the subscriptions of these items have for replays. */
export async function trafficAt(parts: TrafficParts, items: readonly Addressed[]): Promise<Traffic> {
  const [found, partitions] = await Promise.all([
    subscriptionsOf(parts, items),
    parts.partitions.forReading(),
  ]);
  const pushed = found.filter(({ pullOnly }) => !pullOnly);
  const fronts = await Promise.all(pushed.map(({ id }) => parts.backlog.front(id, partitions, 1)));
  return {
    backlogged: fronts.flat().find(({ dueAt }) => dueAt < Date.now() - QUEUEING_MS)?.delivery.subscriptionId,
    ratePerSecond: Math.min(...pushed.map(({ ratePerSecond = Infinity }) => ratePerSecond)),
  };
}

export async function isAnyDown(parts: TrafficParts, items: readonly Addressed[]): Promise<boolean> {
  const states = await Promise.all(
    (await subscriptionsOf(parts, items)).map(({ id }) => parts.endpoints.state(id)),
  );
  return states.some((state) => (state.breakerOpenedAt ?? state.disabledAt) !== undefined);
}

async function whyFailed({ deliveries }: TrafficParts, deliveryId: string): Promise<string> {
  const last = (await deliveries.latestFailures(deliveryId, { limit: 1 })).requests.at(-1);
  if (!last) return 'It became a dead letter before it was tried.';
  return last.status === undefined
    ? `The request failed (${last.errorKind}).`
    : `The endpoint answered ${last.status}.`;
}

/** Counts the replays that were attempted since the last step. One that waits to be pulled counts as queued. */
export async function settle(parts: TrafficParts, state: BulkState): Promise<BulkState> {
  const [records, subscriptions] = await Promise.all([
    Promise.all(state.outstanding.map((replay) => parts.deliveries.get(replay as Delivery))),
    subscriptionsOf(parts, state.outstanding),
  ]);
  const pulling = new Set(subscriptions.filter(({ pullOnly }) => pullOnly).map(({ id }) => id));
  const statuses = state.outstanding.map(({ subscriptionId }, at) =>
    pulling.has(subscriptionId) ? 'queued' : (records[at]?.status ?? 'waiting'),
  );
  const having = (...wanted: string[]): BulkState['outstanding'] =>
    state.outstanding.filter((_, at) => wanted.includes(statuses[at] ?? ''));
  if (having('waiting').length === statuses.length) return state;
  let settled: BulkState = {
    ...state,
    succeeded: state.succeeded + having('delivered').length,
    outstanding: having('waiting'),
    lastProgressAt: Date.now(),
  };
  settled = having('queued').reduce(countedAsQueued, settled);
  for (const why of await Promise.all(having('retrying', 'dead').map(({ id }) => whyFailed(parts, id))))
    settled = counted(settled, 'failed', why);
  return having('cancelled').reduce((sum) => counted(sum, 'skipped', 'Its replay was cancelled.'), settled);
}
