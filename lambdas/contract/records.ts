import type { Severity } from './config/dead-letters.ts';
import type { BodyDigest, Delivery, HookEvent, Versioned } from './messages.ts';

/** Why a request to a subscriber failed. */
export const REQUEST_ERROR_KINDS = [
  'http-status',
  'timeout',
  'dns',
  'refused',
  'network',
  'tls',
  'blocked-address',
  'token',
] as const;
export type RequestErrorKind = (typeof REQUEST_ERROR_KINDS)[number];

/** One request to one URL. An attempt makes several when it falls back; they share its number. */
export interface Attempt {
  readonly number: number;
  readonly at: number;
  readonly url: string;
  /** The `X-Provider-Relay` value. */
  readonly relay: string;
  readonly latencyMs: number;
  readonly status?: number;
  readonly errorKind?: RequestErrorKind;
  /** The start of the response body, or the error's message. */
  readonly response?: string;
  /** The few that explain the answer, such as `location`. */
  readonly responseHeaders?: Readonly<Record<string, string>>;
}

export const DELIVERY_STATUSES = ['waiting', 'retrying', 'delivered', 'dead', 'cancelled'] as const;
export type DeliveryStatus = (typeof DELIVERY_STATUSES)[number];

/** What has become of a delivery. A first delivery has no record until something does. */
export interface DeliveryRecord {
  readonly delivery: Delivery;
  readonly status: DeliveryStatus;
  readonly attemptCount: number;
  readonly updatedAt: number;
  readonly nextAttemptAt?: number;
  readonly deadLetterId?: string;
  /** The requests of the attempt that succeeded. Failed attempts have rows of their own. */
  readonly success?: readonly Attempt[];
  /** The subscriber pulled and acknowledged it. */
  readonly pulled?: true;
}

/** How far a standby got with one delivery. */
export interface StandbyOutcome extends Pick<DeliveryRecord, 'attemptCount' | 'nextAttemptAt' | 'success'> {
  readonly subscriptionId: string;
  /** Tells the subscription that it was sent to from others that have had the id. */
  readonly subscriptionCreatedAt?: number;
  /** The delivery's. */
  readonly createdAt: number;
  readonly failures: readonly Attempt[];
  /** The standby gave it up. */
  readonly isOver?: true;
}

/** Why a delivery becomes a dead letter. */
export interface Ending {
  readonly errorKind: DeadLetterKind;
  readonly reason: string;
}

/** A delivery's next attempt. Held deliveries and retries both wait as these. */
export interface WaitingDelivery {
  readonly delivery: Delivery;
  /** The attempts made so far. A `WaitingDelivery` behind its delivery's record is stale. */
  readonly attemptCount: number;
  readonly dueAt: number;
  /** When the delivery first had to wait. */
  readonly since: number;
  /** The subscription's total paused time at `since`, so that only later pauses extend the retry window. */
  readonly pausedMsBefore: number;
  readonly lastDelayMs?: number;
  /** It was in a batch that was rejected, so it goes by itself. */
  readonly alone?: true;
  /** A secret or one of our own dependencies kept it from going on. */
  readonly postponed?: true;
  /** Its attempts are over, and it waits only because its dead letter could not be written yet. */
  readonly ending?: Ending;
  /** Whether its event had a kept copy before this was stored. If false, its message makes one. Version 0.1.0 made none. */
  readonly hasCopy?: boolean;
}

/** What the workers share about one subscription's endpoint. Passive mode is one of these for all. */
export interface EndpointState {
  readonly pausedAt?: number;
  /** The length of all earlier pauses. */
  readonly pausedMs?: number;
  /** The endpoint answered 410, or is a tenant's and has failed for days. */
  readonly disabledAt?: number;
  /** The events whose first attempts failed since the last success. */
  readonly failing?: ReadonlySet<string>;
  /** When the first of them failed. */
  readonly failingSince?: number;
  /** The first few events that the endpoint has rejected, as with a 400, since the last delivery. */
  readonly rejected?: ReadonlySet<string>;
  readonly rejectingSince?: number;
  /** When a success last emptied `failing`. */
  readonly aliveAt?: number;
  readonly breakerOpenedAt?: number;
  /** Absent from an open breaker when someone has asked for a probe now. */
  readonly nextProbeAt?: number;
  /** When the breaker opened, until the job that sends the notice has seen it. */
  readonly untoldDownAt?: number;
  /** When the breaker last closed. */
  readonly recoveredAt?: number;
  /** The `recoveredAt` for which `replayOnRecovery` has started its replay. */
  readonly replayedFor?: number;
  /** Nothing is sent before this, and the pace ramps up after it. */
  readonly resumeAt?: number;
  readonly primaryFailures?: number;
  /** When `primaryFailures` last changed. */
  readonly primarySeenAt?: number;
  readonly primaryDownUntil?: number;
  /** The first moment that its rate limit has not yet given out. */
  readonly nextSlotAt?: number;
  /** The end of the slots that the drain last took. */
  readonly takenUntil?: number;
  readonly lastFailure?: Pick<Attempt, 'at' | 'status' | 'errorKind'>;
}

/** Whose trouble each kind of dead letter is. */
export const DEAD_LETTER_FAULTS = {
  'http-status': 'subscriber',
  timeout: 'subscriber',
  dns: 'subscriber',
  refused: 'subscriber',
  network: 'subscriber',
  tls: 'subscriber',
  'blocked-address': 'subscriber',
  token: 'subscriber',
  expired: 'subscriber',
  'subscription-removed': 'subscriber',
  filter: 'subscriber',
  transform: 'subscriber',
  'fan-out': 'subscriber',
  conflict: 'sender',
  poison: 'hookhold',
  'crash-loop': 'hookhold',
  'receives-exhausted': 'hookhold',
} as const;
export type DeadLetterKind = keyof typeof DEAD_LETTER_FAULTS;
export type Fault = (typeof DEAD_LETTER_FAULTS)[DeadLetterKind];

export const DEAD_LETTER_STATUSES = ['open', 'replaying', 'resolved', 'discarded'] as const;
export type DeadLetterStatus = (typeof DEAD_LETTER_STATUSES)[number];

export type EventFacts = Omit<HookEvent, 'body'> & { readonly body: BodyDigest };

/** The immutable S3 object. */
export interface DeadLetterObject extends Versioned {
  readonly id: string;
  readonly createdAt: number;
  readonly fault: Fault;
  readonly errorKind: DeadLetterKind;
  readonly reason: string;
  readonly delivery?: Delivery;
  readonly event?: EventFacts;
  readonly attempts: readonly Attempt[];
  readonly lastResponse?: Attempt;
  /** For a fault of ours: the message as it was, and the queue to replay it into. */
  readonly message?: {
    readonly queueArn?: string;
    readonly text: string;
    /** For a publisher's message, which has no event to say when it was received. */
    readonly publishedAt?: number;
  };
  readonly bodyBase64?: string;
}

/** The index row beside the object. */
export interface DeadLetter {
  readonly id: string;
  readonly status: DeadLetterStatus;
  readonly createdAt: number;
  readonly expiresAt: number;
  readonly fault: Fault;
  readonly errorKind: DeadLetterKind;
  readonly responseStatus?: number;
  readonly reason: string;
  readonly severity: Severity;
  readonly subscriptionId?: string;
  /** The event's. */
  readonly tenant?: string;
  /** It was owed to the tenant's own subscription, so it is not the team's trouble. */
  readonly toTenant?: true;
  readonly eventId?: string;
  readonly source?: string;
  readonly type?: string;
  readonly attemptCount: number;
  /** When its first and its last request were made, if any was. */
  readonly firstFailedAt?: number;
  readonly lastFailedAt?: number;
  readonly objectKey: string;
}

/** Stored in job rows, and the start of each job's id. */
export const JOB_KINDS = [
  'sweep',
  'drain',
  'wake-drains',
  'mend-lines',
  'remove-kept',
  'bulk',
  'replay-on-recovery',
  'sns-replay',
  'schedule',
  'reconcile-schedules',
  'health-notice',
  'dead-letter-notice',
  'erase-event',
  'erase-tenant',
  'note-copies',
  'remove-uploads',
  'watch-home',
  'scan-schedules',
] as const;
export type JobKind = (typeof JOB_KINDS)[number];

export type Failure = Pick<Attempt, 'status' | 'errorKind'>;
