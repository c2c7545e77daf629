import type { SQSRecord } from 'aws-lambda';
import { MAX_BACKOFF_SECONDS, MINUTE_MS, PARK_AFTER_MS } from '../../contract/limits.ts';
import { sqsClient } from '../aws-clients.ts';
import type { Deadline } from '../deadline.ts';
import { Queue, queuesByArn } from '../queue.ts';
import type { Granted } from '../resources.ts';
import { ParkedStore } from './parked-store.ts';
import { Parking, succeeds } from './parking.ts';
import { ageMs, asFirstSent, isFifo, originAttributes, receiveCount } from './records.ts';
import { remindedLane } from './reminders.ts';

/** A message waits hidden this often, for seconds. Hidden messages count against a queue's limit in flight. */
const MAX_HIDDEN_WAITS = 2;
/** A send that fails may have landed, and copies that are copied again would multiply. */
const PAUSE_AFTER_FAILED_COPY_MS = 5 * MINUTE_MS;

function backoffSeconds(receives: number, random: number): number {
  return Math.min(MAX_BACKOFF_SECONDS, 2 * 1.5 ** receives) * (0.5 + random / 2);
}

/** Thrown for a message that has to wait although nothing has gone wrong with it. */
export class NotYetError extends Error {}

export interface BackOffParts {
  readonly queueAt: (arn: string) => Queue;
  readonly parking: Parking;
  /** Others write to the queue, so what a message says about its origin can't be believed. @default false */
  readonly isOpenToOthers?: boolean;
}

/** Makes a message that failed wait. In a standard queue a delayed copy, which is not in flight, takes its place. */
export class BackOff {
  private readonly parts: BackOffParts;
  private pausedUntil = 0;

  constructor(parts: BackOffParts) {
    this.parts = parts;
  }

  /** The message as it was first sent, if this is a copy. */
  original(received: SQSRecord): SQSRecord {
    return this.mayCopy(received) ? asFirstSent(received) : received;
  }

  /** True if the message may be deleted, because something else now stands for it. */
  async putOff(received: SQSRecord, deadline: Deadline): Promise<boolean> {
    const record = this.original(received);
    const seconds = backoffSeconds(receiveCount(record), Math.random());
    const keeping = deadline.within(deadline.remainingMs() / 2, () =>
      this.parts.parking.afterFailure(record),
    );
    if (await keeping.catch(() => false)) return true;

    const waitsLong = receiveCount(record) > MAX_HIDDEN_WAITS || ageMs(received) >= PARK_AFTER_MS;
    if (waitsLong && !isFifo(record) && Date.now() >= this.pausedUntil) {
      if (await succeeds(deadline.race(this.copy(record, seconds)))) return true;
      this.pausedUntil = Date.now() + PAUSE_AFTER_FAILED_COPY_MS;
    }
    await this.hide(received, seconds);
    return false;
  }

  async hide({ eventSourceARN, receiptHandle }: SQSRecord, seconds: number): Promise<void> {
    // Failing that, it comes back after the queue's own visibility timeout.
    await succeeds(this.parts.queueAt(eventSourceARN).hide(receiptHandle, seconds));
  }

  private mayCopy(record: SQSRecord): boolean {
    return !isFifo(record) && (!this.parts.isOpenToOthers || remindedLane(record.body) !== undefined);
  }

  private copy(record: SQSRecord, seconds: number): Promise<void> {
    if (!this.mayCopy(record)) return this.parts.parking.replace(record);
    return this.parts.queueAt(record.eventSourceARN).sendText(record.body, {
      delayMs: seconds * 1000,
      group: record.attributes.MessageGroupId,
      attributes: originAttributes(record),
    });
  }
}

/** What a consumer needs in order to make messages wait. All of it is in the function's own region. */
export function createBackOff({ parkingBucket, bodyBucket }: Granted<'backOff'>): BackOffParts {
  // The SDK's own retries could each leave a copy of a message. The queue's retry does as well.
  const queueAt = queuesByArn(sqsClient(undefined, { maxAttempts: 1 }));
  const store = new ParkedStore(parkingBucket.s3, parkingBucket.name);
  return { queueAt, parking: new Parking(store, bodyBucket, queueAt) };
}
