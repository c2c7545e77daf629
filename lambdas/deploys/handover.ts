import type { Context, SQSRecord } from 'aws-lambda';
import type { Abandoned, HandoverProperties, HandoverRequest } from '../contract/queue-keeper.ts';
import { isErrorNamed, unless } from '../platform/aws-errors.ts';
import { UnreadableMessageError } from '../platform/codec.ts';
import { emptyQueue } from '../platform/consumer/leftovers.ts';
import { succeeds } from '../platform/consumer/parking.ts';
import { isFifo } from '../platform/consumer/records.ts';
import { remindedLane } from '../platform/consumer/reminders.ts';
import type { QueueFinder } from '../platform/queue-finder.ts';
import type { Queue, SendOptions } from '../platform/queue.ts';
import { becomesEmpty } from '../regions/intake-guard.ts';
import { unparkAll, type UnparkParts } from './unpark.ts';

export interface HandoverParts extends UnparkParts {
  readonly finder: Pick<QueueFinder, 'startingWith' | 'sourcesOf' | 'hasTrigger' | 'hasMessages'>;
  readonly queueAt: (arn: string) => Queue;
  /** Turns what a publisher queued into an event of this queue. */
  readonly acceptPublished: (record: SQSRecord, to: Queue) => Promise<void>;
  readonly sleep: (ms: number) => Promise<void>;
}

export interface Unmoved {
  /** The ARNs of those that may still hold messages. */
  readonly queues: readonly string[];
  readonly hasParked: boolean;
}

const SUBSCRIBER_GONE = encodeURIComponent('It was for an SNS subscriber that a rollback removed.');

/** The rollback deletes the bucket once it is empty, and a person may delete a queue. */
const isGone = (error: unknown): boolean => isErrorNamed(error, 'NoSuchBucket', 'QueueDoesNotExist');

/** The keeper may use only the queues that Hookhold made for a subscriber. A team's own is theirs to empty. */
async function isOurs({ finder }: HandoverParts, arn: string): Promise<boolean> {
  const refusals = ['AccessDenied', 'AccessDeniedException', 'QueueDoesNotExist'];
  return (await unless(finder.hasMessages(arn), ...refusals)) !== undefined;
}

/** The queues that the rollback leaves with no consumer. One that the stack had before still has its trigger. */
async function findAbandoned(
  parts: HandoverParts,
  { Queues, Subscribers }: HandoverProperties,
): Promise<Abandoned[]> {
  const { finder } = parts;
  const found: Abandoned[] = [];
  for (const each of Queues) if (!(await finder.hasTrigger(each.From))) found.push(each);
  if (!Subscribers) return found;
  for (const dlq of await finder.startingWith(Subscribers.Prefix)) {
    // An upgrade replaces a subscriber's DLQ with one whose name ends differently.
    const To = dlq.replace(/[^-]+$/, Subscribers.ReleasedSuffix);
    if (await finder.hasTrigger(To)) {
      if (To !== dlq) found.push({ From: dlq, To });
    } else if (!(await finder.hasTrigger(dlq))) {
      for (const From of [dlq, ...(await finder.sourcesOf(dlq))])
        if (await isOurs(parts, From)) found.push({ From, To: Subscribers.DeadLetters, isSubscribers: true });
    }
  }
  return found;
}

function copy(record: SQSRecord, to: Queue, order: SendOptions = {}): Promise<void> {
  const given = Object.entries(record.messageAttributes).map(([name, value]) => [name, value.stringValue]);
  // SQS says this only of a message that it moved itself, and the archiver must know if it is a publisher's.
  const { DeadLetterQueueSourceArn: queueArn, SentTimestamp: sentAt } = record.attributes;
  const attributes = { ...Object.fromEntries(given), ...(queueArn && { queueArn, sentAt }) } as Record<
    string,
    string
  >;
  return to.sendText(record.body, { ...order, attributes });
}

/** Moves what a rolled-back deploy parked, or took into its new queues, to the queues that stay. */
export async function handOver(
  parts: HandoverParts,
  request: HandoverRequest,
  context: Context,
): Promise<Unmoved & { readonly next: HandoverRequest }> {
  const { finder, queueAt, acceptPublished, sleep, hasTime } = parts;
  const handovers = request.abandoned ?? (await findAbandoned(parts, request.handOver));
  const next = { ...request, abandoned: handovers };

  async function accept(record: SQSRecord, to: Queue): Promise<void> {
    try {
      await acceptPublished(record, to);
    } catch (error) {
      if (!(error instanceof UnreadableMessageError)) throw error;
      // With the reason in front it can't pass for an event, and becomes a dead letter.
      await to.sendText(`${error.message}\n${record.body}`);
    }
  }
  async function send(record: SQSRecord): Promise<void> {
    // What it stands for is sent too.
    if (remindedLane(record.body) !== undefined) return;
    const { eventSourceARN, attributes, messageId } = record;
    const handover = handovers.find(({ From }) => From === eventSourceARN);
    if (handover?.isSubscribers)
      return queueAt(handover.To).sendText(record.body, { attributes: { reason: SUBSCRIBER_GONE } });
    if (handover) return (handover.Published ? accept : copy)(record, queueAt(handover.To));
    const dedupeId = isFifo(record) ? messageId : undefined;
    return copy(record, queueAt(eventSourceARN), { group: attributes.MessageGroupId, dedupeId });
  }
  async function move(from: string): Promise<boolean> {
    await emptyQueue(queueAt(from), from, context, async (records) => {
      const outcomes = await Promise.all(records.map((record) => succeeds(send(record))));
      return records.filter((_, at) => outcomes[at]);
    });
    return finder.hasMessages(from);
  }

  let left: Unmoved = { queues: [], hasParked: false };
  const holdsAny = (): boolean => left.hasParked || left.queues.length > 0;
  async function holdsMessages(): Promise<boolean> {
    // A call that fails is tried again at the next look.
    const hasParked = !(await unparkAll(parts, send).catch(isGone));
    const queues: string[] = [];
    for (const { From } of handovers)
      if (await move(From).catch((error) => !isGone(error))) queues.push(From);
    left = { queues, hasParked };
    return holdsAny();
  }

  // It waits even if it finds nothing, because an instance of the upgrade's code may still be running.
  if ((await becomesEmpty({ holdsMessages, sleep, hasTime })) || holdsAny()) return { ...left, next };
  return { ...left, queues: handovers.map(({ From }) => From), next };
}
