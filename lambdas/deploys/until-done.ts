import type { KeeperRequest } from '../contract/queue-keeper.ts';

const PAUSE_MS = 10_000;

export interface Unfinished {
  readonly reason: string;
  readonly next: KeeperRequest;
}

export interface UntilDoneParts {
  /** Gives what is left to do, if anything. */
  readonly attempt: (request: KeeperRequest) => Promise<Unfinished | undefined>;
  readonly stackStatus: (stackId: string) => Promise<string | undefined>;
  /** Has another invocation take this request. */
  readonly ask: (request: KeeperRequest) => Promise<unknown>;
  readonly report: (reason: string) => void;
  readonly sleep: (ms: number) => Promise<void>;
}

async function isFutile({ stackStatus }: UntilDoneParts, { reason, next }: Unfinished): Promise<boolean> {
  // Every deploy asks for this, so under a policy that forbids it each would start another endless chain.
  if ('open' in next) return reason.startsWith('AccessDenied');
  // Nothing reads a deleted stack's queues, and a parked message would expire in one.
  return (await stackStatus(next.stackId).catch(() => undefined)) === 'DELETE_COMPLETE';
}

/** Passes work that is not done on to the next invocation. It throws only if it can't, and Lambda then runs this one again. */
export async function untilDone(parts: UntilDoneParts, request: KeeperRequest): Promise<void> {
  const { attempt, ask, report, sleep } = parts;
  const left = await attempt(request).catch((error: unknown) => ({ reason: String(error), next: request }));
  if (!left) return;
  report(left.reason);
  // An attempt that fails at once must not make a tight loop.
  await sleep(PAUSE_MS);
  if (!(await isFutile(parts, left))) await ask(left.next);
}
