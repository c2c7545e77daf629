import * as z from 'zod';
import { MAX_BODY_BYTES } from '../contract/limits.ts';
import { PUBLISHED_BODIES_PREFIX, type StandbyPublication } from '../contract/publishers.ts';
import { createIntake, publish } from '../events/publish.ts';
import { publishMessageSchema } from '../events/publishers-queue.ts';
import { tooLarge, validated } from '../platform/errors.ts';
import { connect } from '../platform/resources.ts';

const intake = createIntake(connect('standby-publish').intake);
const schema: z.ZodType<StandbyPublication> = publishMessageSchema
  .omit({ payload: true })
  .extend({ payloadBase64: z.string(), isLarge: z.boolean().optional() });

/** Takes what `publish()` could not queue at home. Lambda doesn't say who invoked it. */
export async function handler(input: unknown): Promise<{ id: string }> {
  const { payloadBase64, isLarge, ...name } = validated(schema, input);
  const bytes = Buffer.from(payloadBase64, 'base64');
  if (bytes.length > MAX_BODY_BYTES) throw tooLarge(`The payload is larger than ${MAX_BODY_BYTES} bytes.`);
  const uploadKey = isLarge ? PUBLISHED_BODIES_PREFIX + name.nonce : undefined;
  return { id: await publish(intake, { ...name, bytes, uploadKey, door: 'publisher', by: 'a publisher' }) };
}
