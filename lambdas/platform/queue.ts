import {
  ChangeMessageVisibilityBatchCommand,
  DeleteMessageBatchCommand,
  GetQueueAttributesCommand,
  type Message as ReceivedMessage,
  ReceiveMessageCommand,
  SendMessageBatchCommand,
  type SendMessageBatchRequestEntry,
  type SQSClient,
} from '@aws-sdk/client-sqs';
import { optionalEnv } from '../contract/env.ts';
import { MAX_QUEUE_DELAY_SECONDS } from '../contract/limits.ts';
import type { Message } from '../contract/messages.ts';
import { entryOutcomes } from './aws-errors.ts';
import { batched } from './batching.ts';
import { encodeMessage, type Unversioned } from './codec.ts';

/** The most messages that one receive gives. */
export const MAX_RECEIVED = 10;
const COUNTS = (['', 'NotVisible', 'Delayed'] as const).map(
  (kind) => `ApproximateNumberOfMessages${kind}` as const,
);

export interface SendOptions {
  /** Rounded up to whole seconds, and cut to what SQS allows. */
  readonly delayMs?: number;
  /** Orders a FIFO queue. On a standard queue it keeps one busy group from delaying the others. */
  readonly group?: string;
  readonly dedupeId?: string;
  readonly attributes?: Readonly<Record<string, string>>;
}

type Entry = Omit<SendMessageBatchRequestEntry, 'Id'>;

const numbered = <Item>(items: Item[]): (Item & { Id: string })[] =>
  items.map((item, i) => ({ ...item, Id: String(i) }));

/** One SQS queue. Calls made in the same tick share batches. */
export class Queue {
  readonly url: string;
  private readonly client: SQSClient;

  private readonly sendEntry = batched(
    // Below the 1 MiB limit, to leave room for attributes.
    {
      maxItems: 10,
      maxBytes: 1_000_000,
      sizeOf: (entry: Entry) => Buffer.byteLength(entry.MessageBody ?? ''),
    },
    async (entries) => {
      const command = new SendMessageBatchCommand({ QueueUrl: this.url, Entries: numbered(entries) });
      return entryOutcomes(entries, await this.client.send(command));
    },
  );

  private readonly hideEntry = batched(
    { maxItems: 10 },
    async (entries: { ReceiptHandle: string; VisibilityTimeout: number }[]) => {
      const command = new ChangeMessageVisibilityBatchCommand({
        QueueUrl: this.url,
        Entries: numbered(entries),
      });
      return entryOutcomes(entries, await this.client.send(command));
    },
  );

  private readonly deleteEntry = batched({ maxItems: 10 }, async (entries: { ReceiptHandle: string }[]) => {
    const command = new DeleteMessageBatchCommand({ QueueUrl: this.url, Entries: numbered(entries) });
    return entryOutcomes(entries, await this.client.send(command));
  });

  constructor(client: SQSClient, url: string) {
    this.client = client;
    this.url = url;
  }

  /** SQS's estimate, which can be a minute behind. */
  async hasMessages(): Promise<boolean> {
    const command = new GetQueueAttributesCommand({ QueueUrl: this.url, AttributeNames: COUNTS });
    const { Attributes = {} } = await this.client.send(command);
    return COUNTS.some((name) => Attributes[name] !== '0');
  }

  static fromArn(client: SQSClient, arn: string): Queue {
    const [, , , region, account, name] = arn.split(':');
    return new Queue(client, `https://sqs.${region}.amazonaws.com/${account}/${name}`);
  }

  send(message: Unversioned<Message>, options?: SendOptions): Promise<void> {
    return this.sendText(encodeMessage(message), options);
  }

  sendText(text: string, { delayMs = 0, group, dedupeId, attributes }: SendOptions = {}): Promise<void> {
    return this.sendEntry({
      MessageBody: text,
      DelaySeconds: delayMs > 0 ? Math.min(MAX_QUEUE_DELAY_SECONDS, Math.ceil(delayMs / 1000)) : undefined,
      MessageGroupId: group,
      MessageDeduplicationId: dedupeId,
      MessageAttributes:
        attributes &&
        Object.fromEntries(
          Object.entries(attributes).map(([name, StringValue]) => [
            name,
            { DataType: 'String', StringValue },
          ]),
        ),
    });
  }

  async receive(waitSeconds: number): Promise<ReceivedMessage[]> {
    const command = new ReceiveMessageCommand({
      QueueUrl: this.url,
      MaxNumberOfMessages: MAX_RECEIVED,
      WaitTimeSeconds: waitSeconds,
      MessageSystemAttributeNames: ['All'],
      MessageAttributeNames: ['All'],
    });
    return (await this.client.send(command)).Messages ?? [];
  }

  delete(receiptHandle: string): Promise<void> {
    return this.deleteEntry({ ReceiptHandle: receiptHandle });
  }

  /** Keeps a received message out of sight for this long from now. */
  hide(receiptHandle: string, seconds: number): Promise<void> {
    return this.hideEntry({ ReceiptHandle: receiptHandle, VisibilityTimeout: Math.ceil(seconds) });
  }
}

/** Gives one `Queue` for each ARN, so that its calls share batches. */
export function queuesByArn(client: SQSClient): (arn: string) => Queue {
  const queues = new Map<string, Queue>();
  return (arn) => {
    const queue = queues.get(arn) ?? Queue.fromArn(client, arn);
    queues.set(arn, queue);
    return queue;
  };
}

export function isPublishersQueue(arn: string): boolean {
  const urls = [optionalEnv('PUBLISHERS_QUEUE_URL'), optionalEnv('PUBLISHERS_FIFO_QUEUE_URL')];
  return urls.some((url) => url?.split('/').at(-1) === arn.split(':').at(-1));
}
