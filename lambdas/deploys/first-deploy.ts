import { CLOSED_QUEUE_TAG } from '../contract/queue-keeper.ts';
import type { QueueFinder } from '../platform/queue-finder.ts';

/** How long SQS says that a change to a queue may take to be seen everywhere. */
const SETTLE_MS = 60_000;

export interface FirstDeployParts {
  readonly finder: Pick<QueueFinder, 'hasTrigger'>;
  readonly tag: (arn: string, tags: Record<string, string>) => Promise<void>;
  readonly sleep: (ms: number) => Promise<void>;
}

/**
 * Closes home's intake in the deploy that creates it, because the rollback of that deploy leaves nothing to deliver
 * an event. Every trigger and sender is created after this, so a main queue that has a trigger is an older one.
 */
export async function closeIfNew(
  { finder, tag, sleep }: FirstDeployParts,
  intake: readonly string[],
): Promise<void> {
  const [main] = intake;
  if (main === undefined || (await finder.hasTrigger(main))) return;
  for (const arn of intake) await tag(arn, { [CLOSED_QUEUE_TAG]: 'true' });
  await sleep(SETTLE_MS);
}
