import { MAX_BODY_BYTES, MAX_INLINE_MESSAGE_BYTES } from '../contract/limits.ts';
import type { RowKey, StoredBody } from '../contract/messages.ts';
import type { Attempt, DeliveryRecord, StandbyOutcome, WaitingDelivery } from '../contract/records.ts';
import { type DeliveryStore, withoutResponses } from '../delivery/store.ts';
import type { BodyStore } from '../platform/bodies.ts';
import { digestBody, packBody } from '../platform/codec.ts';
import { ROWS_PER_PAGE } from '../platform/merged-page.ts';

/** A request as a standby records it. Its view of a subscription may be out of date, so it notes which it had. */
export type StandbyAttempt = Attempt & Pick<StandbyOutcome, 'subscriptionCreatedAt'>;

/** `leftAt` is the end of the takeover after which its drain found it waiting, with no request open. */
export type StandbyRecord = DeliveryRecord & { readonly leftAt?: number };

export function leftToHome(
  { delivery, attemptCount, dueAt }: WaitingDelivery,
  leftAt: number | undefined,
): Omit<StandbyRecord, 'updatedAt'> {
  return { delivery, attemptCount, status: 'waiting', nextAttemptAt: dueAt, leftAt };
}

/** The records of one logged event's deliveries. Its id may have been another event's too. */
export async function recordsOf(
  deliveries: DeliveryStore,
  eventId: string,
  { sk }: RowKey,
): Promise<StandbyRecord[]> {
  const records: DeliveryRecord[] = [];
  let after: string | undefined;
  do {
    const page = await deliveries.page(eventId, { limit: ROWS_PER_PAGE, after });
    records.push(...page.rows.filter(({ delivery }) => delivery.eventRow.sk === sk));
    after = page.next;
  } while (after !== undefined);
  return records;
}

/** Undefined for a delivery that home should begin afresh: one with no attempt, or with a URL that only home may call. */
export async function outcomeOf(
  deliveries: DeliveryStore,
  { delivery, status, attemptCount, nextAttemptAt, success }: DeliveryRecord,
  region: string,
): Promise<StandbyOutcome | undefined> {
  const failures = attemptCount > (success ? 1 : 0) ? await deliveries.failedAttempts(delivery.id) : [];
  const last: StandbyAttempt | undefined = (success ?? failures).at(-1);
  if (!last || (!success && failures.some(({ errorKind }) => errorKind === 'blocked-address')))
    return undefined;
  const fromHere = (requests: readonly StandbyAttempt[]): Attempt[] =>
    requests.map(({ subscriptionCreatedAt, ...request }) => ({ ...request, relay: region }));
  return {
    subscriptionId: delivery.subscriptionId,
    subscriptionCreatedAt: last.subscriptionCreatedAt,
    createdAt: delivery.createdAt,
    attemptCount,
    nextAttemptAt,
    failures: fromHere(failures),
    success: success && fromHere(success),
    isOver: status === 'dead' || undefined,
  };
}

/** Outcomes that are too many for a message lose their responses, because no erasure would find them in the bucket. */
export async function packOutcomes(
  outcomes: readonly StandbyOutcome[],
  homeBodies: Pick<BodyStore, 'put'>,
): Promise<StoredBody> {
  const whole = Buffer.from(JSON.stringify(outcomes));
  const inline = whole.length <= MAX_BODY_BYTES ? packBody(whole) : undefined;
  if (inline && inline.deflated.length <= MAX_INLINE_MESSAGE_BYTES) return inline;
  const bare = outcomes.map((outcome) => ({
    ...outcome,
    failures: withoutResponses(outcome.failures),
    success: outcome.success && withoutResponses(outcome.success),
  }));
  const bytes = Buffer.from(JSON.stringify(bare));
  const digest = digestBody(bytes);
  return { ...digest, s3: await homeBodies.put(`reports/${digest.sha256}`, bytes) };
}

/** None if they are gone, and then the deliveries are only repeated. */
export async function unpackOutcomes(
  bodies: Pick<BodyStore, 'readIfIntact'>,
  packed: StoredBody,
): Promise<StandbyOutcome[]> {
  return JSON.parse((await bodies.readIfIntact(packed))?.toString() ?? '[]') as StandbyOutcome[];
}
