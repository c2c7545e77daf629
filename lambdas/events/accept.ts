import { MAX_INLINE_MESSAGE_BYTES } from '../contract/limits.ts';
import type { BodyDigest, BucketBody, HookEvent } from '../contract/messages.ts';
import { USUAL_LINE } from '../contract/request-line.ts';
import { bodyKeyOf } from '../platform/body-keys.ts';
import { digestBody, encodeMessage, packBody } from '../platform/codec.ts';
import { derivedId } from '../platform/ids.ts';

/** Real payloads shrink about sixfold, so deflating a larger one would only delay its upload. */
const MAX_DEFLATED_BYTES = 8 * MAX_INLINE_MESSAGE_BYTES;

export interface QueueOrder {
  readonly groupId: string;
  readonly deduplicationId: string;
}

export interface AcceptPorts {
  /** Resolves once the message is durably queued. `order` is given for an event with an `orderKey`. */
  send(message: string, order?: QueueOrder): Promise<void>;
  /** Stores the original bytes under this key, and says where. */
  putBody(key: string, bytes: Uint8Array): Promise<BucketBody['s3']>;
}

export type UnpackedEvent = Omit<HookEvent, 'body'>;

/** Tells apart the requests that came under one key: by body, method, path and query. */
export function contentDigest({ dedupe }: UnpackedEvent, { sha256 }: BodyDigest): string {
  const line = dedupe?.lineDigest ?? USUAL_LINE;
  return line === USUAL_LINE ? sha256 : derivedId(sha256, line);
}

/** The message for an event, with a body that is too large for it already stored. For callers that batch. */
export async function packEvent(
  head: UnpackedEvent,
  bytes: Uint8Array,
  ports: Pick<AcceptPorts, 'putBody'>,
  digest: BodyDigest = digestBody(bytes),
): Promise<string> {
  if (bytes.length <= MAX_DEFLATED_BYTES) {
    const message = encodeMessage({ kind: 'event', event: { ...head, body: packBody(bytes, digest) } });
    if (message.length <= MAX_INLINE_MESSAGE_BYTES) return message;
  }
  const s3 = await ports.putBody(bodyKeyOf(head), bytes);
  return encodeMessage({ kind: 'event', event: { ...head, body: { ...digest, s3 } } });
}

/** Once this resolves, the event may be acknowledged. A crash half way leaves only an object that expires. */
export async function acceptEvent(
  head: UnpackedEvent,
  bytes: Uint8Array,
  ports: AcceptPorts,
  digest: BodyDigest = digestBody(bytes),
): Promise<void> {
  const content = contentDigest(head, digest);
  const order =
    head.orderKey === undefined
      ? undefined
      : { groupId: `${head.source}:${head.orderKey}`, deduplicationId: `${head.id}:${content}` };
  await ports.send(await packEvent(head, bytes, ports, digest), order);
}
