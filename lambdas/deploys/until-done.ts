const PAUSE_MS = 10_000;

export interface UntilDoneParts {
  /** Gives what is left to do, if anything. */
  readonly attempt: () => Promise<string | undefined>;
  /** Has another invocation do the same. */
  readonly askAgain: () => Promise<unknown>;
  readonly report: (left: string) => void;
  readonly sleep: (ms: number) => Promise<void>;
}

/** Passes work that is not done on to the next invocation. It throws only if it can't, and Lambda then runs this one again. */
export async function untilDone({ attempt, askAgain, report, sleep }: UntilDoneParts): Promise<void> {
  const left = await attempt().catch(String);
  if (left === undefined) return;
  report(left);
  // An attempt that fails at once must not make a tight loop.
  await sleep(PAUSE_MS);
  await askAgain();
}
