import { randomUUID } from 'node:crypto';
import type { LambdaClient } from '@aws-sdk/client-lambda';
import type { S3Client } from '@aws-sdk/client-s3';
import type { SQSClient } from '@aws-sdk/client-sqs';
import { MAX_BODY_BYTES } from '../lambdas/contract/limits.ts';
import { FORMAT_VERSION } from '../lambdas/contract/messages.ts';
import {
  keyProblem,
  ORDER_IS_OFF,
  PUBLISH_BUCKET_ENV,
  PUBLISH_ORDERED_QUEUE_ENV,
  PUBLISH_QUEUE_ENV,
  PUBLISH_STANDBYS_ENV,
  PUBLISHED_BODIES_PREFIX,
  type PublishMessage,
  tenantProblem,
  typeProblem,
} from '../lambdas/contract/publishers.ts';
import { asciiJson } from '../lambdas/platform/codec.ts';
import { publishedId, publishedOrderKey } from '../lambdas/platform/ids.ts';
import { sendWithFailover } from './publish-failover.ts';

/** SQS takes 1 MiB, but the router's 6 MB must hold ten messages, each escaped once more. */
const MAX_MESSAGE_BYTES = 256 * 1024;
/** How long home has before a standby is tried. An event that goes round it may lose its place in order. */
const HOME_MS = { usual: 2000, uploaded: 5000, ordered: 10_000 };

export type EventToPublish = {
  readonly type: string;
  /** It reaches only this tenant's subscriptions, and those with `allTenants`. @default no tenant */
  readonly tenant?: string;
  /** Events of one type and tenant that share a key are one event, here and through the admin API. */
  readonly idempotencyKey?: string;
  /** An `ordered` subscription gets one tenant's events with this key in the order they were published. */
  readonly orderingKey?: string;
} & (
  | {
      /** Any JSON value. A `bigint` is written as a number with all its digits. */
      readonly payload: unknown;
    }
  | {
      /** JSON text, which subscribers get exactly as it is. */
      readonly payloadJson: string;
    }
);

export interface PublishOptions {
  /** @default HOOKHOLD_PUBLISH_QUEUE_URL, which `grantPublish` sets on a Lambda function */
  readonly queueUrl?: string;
  /** For events with an ordering key. @default HOOKHOLD_PUBLISH_ORDERED_QUEUE_URL */
  readonly orderedQueueUrl?: string;
  /** For payloads too large for a message. @default HOOKHOLD_PUBLISH_BUCKET */
  readonly bucket?: string;
  /** The ARNs of the functions to try when home fails. @default HOOKHOLD_PUBLISH_STANDBYS */
  readonly standbys?: readonly string[];
  /** @default a client for the queue's region, with the SDK's usual credentials */
  readonly sqs?: SQSClient;
  /** @default the same */
  readonly s3?: S3Client;
  /** Gives the client for a standby's region. @default one with the SDK's usual credentials */
  readonly lambda?: (region: string) => LambdaClient;
}

/** The event was refused before anything was sent. */
export class PublishError extends Error {
  override readonly name = 'PublishError';
}

const sqsClients = new Map<string | undefined, SQSClient>();
const s3Clients = new Map<string | undefined, S3Client>();

function setting(given: string | undefined, name: string): string {
  const value = given ?? process.env[name];
  if (value) return value;
  throw new PublishError(`${name} is not set. Give the function hookhold.publisherEnvironment.`);
}

function orderedQueueUrl(options: PublishOptions): string {
  const url = options.orderedQueueUrl ?? process.env[PUBLISH_ORDERED_QUEUE_ENV];
  if (url) return url;
  throw new PublishError(`orderingKey: ${PUBLISH_ORDERED_QUEUE_ENV} is not set. ${ORDER_IS_OFF}`);
}

function jsonOf(event: EventToPublish): string {
  try {
    if ('payloadJson' in event) {
      JSON.parse(event.payloadJson);
      return event.payloadJson;
    }
    const mark = randomUUID();
    return JSON.stringify(event.payload, (_, value: unknown) =>
      typeof value === 'bigint' ? `${mark}${value}` : value,
    ).replace(new RegExp(`"${mark}(-?\\d+)"`, 'g'), '$1');
  } catch (cause) {
    throw new PublishError('payload: Give a JSON value, or valid JSON text as payloadJson.', { cause });
  }
}

async function upload(
  payload: string,
  nonce: string,
  region: string | undefined,
  options: PublishOptions & { bucket: string },
  abortSignal?: AbortSignal,
): Promise<void> {
  const Bucket = options.bucket;
  // Loaded only now, so that most producers never pay for it.
  const { PutObjectCommand, S3Client } = await import('@aws-sdk/client-s3');
  const client = options.s3 ?? s3Clients.get(region) ?? new S3Client({ region });
  if (!options.s3) s3Clients.set(region, client);
  await client.send(new PutObjectCommand({ Bucket, Key: PUBLISHED_BODIES_PREFIX + nonce, Body: payload }), {
    abortSignal,
  });
}

/** Publishes one of your own events, under the source `app`. Once this resolves, Hookhold owns it. */
export async function publish(event: EventToPublish, options: PublishOptions = {}): Promise<{ id: string }> {
  const { type, tenant, idempotencyKey, orderingKey } = event;
  const problems = {
    type: typeProblem(typeof type === 'string' ? type : ''),
    tenant: tenant === undefined ? undefined : tenantProblem(tenant),
    idempotencyKey: idempotencyKey === undefined ? undefined : keyProblem(idempotencyKey),
    orderingKey: orderingKey === undefined ? undefined : keyProblem(orderingKey),
  };
  for (const [field, problem] of Object.entries(problems))
    if (problem) throw new PublishError(`${field}: ${problem}`);
  const payload = jsonOf(event);
  if (Buffer.byteLength(payload) > MAX_BODY_BYTES)
    throw new PublishError(`payload: It is larger than ${MAX_BODY_BYTES} bytes.`);

  const QueueUrl = orderingKey ? orderedQueueUrl(options) : setting(options.queueUrl, PUBLISH_QUEUE_ENV);
  const region = /\/\/sqs\.([\w-]+)\./.exec(QueueUrl)?.[1];
  const nonce = randomUUID();
  const message: PublishMessage = {
    v: FORMAT_VERSION,
    kind: 'publish',
    type,
    tenant,
    idempotencyKey,
    orderingKey,
    nonce,
  };
  const inline = payload.length <= MAX_MESSAGE_BYTES && asciiJson({ ...message, payload });
  const fits = inline && inline.length <= MAX_MESSAGE_BYTES;
  const bucket = fits ? undefined : setting(options.bucket, PUBLISH_BUCKET_ENV);

  // Loaded only now, so that a program which only calls the admin API never loads the AWS SDK.
  const { SendMessageCommand, SQSClient } = await import('@aws-sdk/client-sqs');
  const client =
    options.sqs ?? sqsClients.get(region) ?? new SQSClient({ region, useQueueUrlAsEndpoint: false });
  if (!options.sqs) sqsClients.set(region, client);
  const order = orderingKey && { MessageGroupId: publishedOrderKey(message), MessageDeduplicationId: nonce };
  await sendWithFailover({
    queueUrl: QueueUrl,
    async sendHome(abortSignal) {
      if (bucket !== undefined) await upload(payload, nonce, region, { ...options, bucket }, abortSignal);
      const MessageBody = fits ? inline : asciiJson(message);
      await client.send(new SendMessageCommand({ QueueUrl, MessageBody, ...order }), { abortSignal });
    },
    homeMs: HOME_MS[order ? 'ordered' : fits ? 'usual' : 'uploaded'],
    isOrdered: Boolean(order),
    standbys: options.standbys ?? process.env[PUBLISH_STANDBYS_ENV]?.split(',').filter(Boolean) ?? [],
    publication: () => ({
      ...message,
      payloadBase64: Buffer.from(payload).toString('base64'),
      isLarge: !fits,
    }),
    lambda: options.lambda,
  });
  return { id: publishedId(message) };
}
