import { RESERVED_TYPE_PREFIX } from './limits.ts';
import type { Versioned } from './messages.ts';

/** Where `publish()` finds the queue and the bucket. */
export const PUBLISH_QUEUE_ENV = 'HOOKHOLD_PUBLISH_QUEUE_URL';
/** Set only with `orderPublished`. */
export const PUBLISH_ORDERED_QUEUE_ENV = 'HOOKHOLD_PUBLISH_ORDERED_QUEUE_URL';
export const PUBLISH_BUCKET_ENV = 'HOOKHOLD_PUBLISH_BUCKET';
/** The ARNs of the standbys' functions that take events while home does not, with commas between. */
export const PUBLISH_STANDBYS_ENV = 'HOOKHOLD_PUBLISH_STANDBYS';
/** The only part of the body bucket that a publisher may write to. */
export const PUBLISHED_BODIES_PREFIX = 'published/';

/** What names a published event. */
export interface PublishedName {
  readonly type: string;
  readonly tenant?: string;
  readonly idempotencyKey?: string;
  readonly orderingKey?: string;
  /** Random for each event, and the same when a call is retried. It stands in for a key. */
  readonly nonce: string;
}

/** All that a publisher has a say in. Without a `payload`, that is in the bucket, under the nonce. */
export type PublishMessage = Versioned &
  PublishedName & { readonly kind: 'publish'; readonly payload?: string };

/** What a standby is invoked with. In base64, the largest payload fits whatever its characters. */
export type StandbyPublication = Omit<PublishMessage, 'payload'> & {
  readonly payloadBase64: string;
  /** The payload was too large for a message, so home may have an upload of it. */
  readonly isLarge?: boolean;
};

export const ORDER_IS_OFF = 'Set "orderPublished" in config, and deploy, to give events an ordering key.';

export function typeProblem(type: string): string | undefined {
  if (!/^[A-Za-z0-9][\w.:/-]{0,255}$/.test(type))
    return 'Use up to 256 letters, digits or "._:/-", such as "order.paid".';
  return type.toLowerCase().startsWith(RESERVED_TYPE_PREFIX)
    ? `Types that start with "${RESERVED_TYPE_PREFIX}" are Hookhold's own. Choose another.`
    : undefined;
}

/** It has no "#", which separates the parts of a row's key. */
export const TENANT_PATTERN = /^[A-Za-z0-9][\w.:@-]{0,127}$/;
export const TENANT_RULE = 'Use 1 to 128 letters, digits or "_-.:@", starting with a letter or digit.';

export function tenantProblem(tenant: unknown): string | undefined {
  return typeof tenant === 'string' && TENANT_PATTERN.test(tenant) ? undefined : TENANT_RULE;
}

/** For an idempotency key or an ordering key. */
export function keyProblem(key: unknown): string | undefined {
  if (typeof key !== 'string') return 'Give it as a string.';
  return /^[\x20-\x7e]{1,250}$/.test(key) ? undefined : 'Use 1 to 250 printable ASCII characters.';
}
