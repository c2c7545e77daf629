import { MINUTE_MS } from '../../contract/limits.ts';
import { defineJob, type JobDefinition, type JobResult, type Lease } from '../../jobs/definition.ts';
import type { LeasedJob } from '../../jobs/store.ts';
import { allFinished } from '../../platform/batching.ts';
import { chunks } from '../../platform/chunks.ts';
import { Pacer } from '../../platform/pacer.ts';
import { type ActionParts, applyTo, wasApplied } from './actions.ts';
import { BODIES_AT_ONCE, selectPage } from './selection.ts';
import { type BulkState, counted, countedAsQueued, finished, storedBulkState } from './state.ts';
import { BULK_RETENTION_MS, type BulkItem, type BulkStore, type Cancellation } from './store.ts';
import { isAnyDown, settle, trafficAt } from './traffic.ts';
import { trialRoom, withSamples } from './trial.ts';

/** A step sends one second of replays, plus up to `CATCH_UP_MS` of late ones: SQS delays are whole seconds. */
const STEP_MS = 1000;
const CATCH_UP_MS = 1000;
const MIN_OUTSTANDING = 20;
/** How long a job that has sent everything waits to hear how the last ones went. */
const LAST_OUTCOMES_MS = MINUTE_MS;
/** The same for a cancelled job, for which someone is waiting. */
const CANCELLED_OUTCOMES_MS = 3000;

interface Run {
  readonly parts: ActionParts;
  readonly store: BulkStore;
  readonly job: LeasedJob;
  readonly lease: Lease;
}

const isReplay = ({ request }: BulkState): boolean => request.action.startsWith('replay-');
const windowOf = ({ request }: BulkState): number =>
  Math.max(MIN_OUTSTANDING, Math.ceil(2 * request.ratePerSecond));
const stillWaiting = ({ outstanding: { length } }: BulkState): string | undefined =>
  length > 0 ? `${length} replays still wait in their subscription's backlog.` : undefined;

/** Works through a selection. Each run takes one step and then frees its worker. */
export function bulkJob(parts: ActionParts): JobDefinition {
  const store = parts.bulkStore;
  return defineJob({
    kind: 'bulk',
    state: storedBulkState,
    async run({ state, lease }) {
      const run = { parts, store, job: lease.job, lease };
      // A cancellation that came as the job ended has made it due once more.
      if (state.finishedAt !== undefined) return { state, expiresAt: state.finishedAt + BULK_RETENTION_MS };
      const cancellation = await store.cancellation(lease.job.id);
      if (cancellation) return windDown(run, state, cancellation);
      return state.status === 'selecting' ? select(run, state) : step(run, await settle(parts, state));
    },
  });
}

/** Stores the whole selection before anything is sent, so that nothing the job causes can join it. */
async function select({ parts, store, job, lease }: Run, initial: BulkState): Promise<JobResult<BulkState>> {
  let state = initial;
  while (lease.mayContinue() && !(await store.cancellation(job.id))) {
    const { items, next } = await selectPage(parts, state.request, state.createdAt, state.selectedUpTo);
    if (items.length > 0) await store.putChunk(job, state.chunks, items);
    const chunks = state.chunks + Math.sign(items.length);
    state = { ...state, chunks, total: state.total + items.length, selectedUpTo: next };
    if (next === undefined) {
      const { confirmedCount = Infinity, keepGoing } = {
        confirmedCount: undefined,
        keepGoing: false,
        ...state.request,
      };
      if (state.total > confirmedCount)
        return finished(
          state,
          'stopped',
          `${state.total} are open now, and ${confirmedCount} were confirmed, so none was discarded.`,
        );
      const status = isReplay(state) && !keepGoing ? 'trying' : 'running';
      return { dueAt: Date.now(), state: { ...state, status, nextSlotAt: Date.now() } };
    }
    await lease.save(state);
  }
  return { dueAt: Date.now(), state };
}

/** Pauses for a tenth of the time since the last progress, so that a long wait costs little. */
function waiting(state: BulkState, detail?: string): JobResult<BulkState> {
  const now = Date.now();
  const pauseMs = Math.min(MINUTE_MS, Math.max(STEP_MS, (now - state.lastProgressAt) / 10));
  return {
    dueAt: now + pauseMs,
    state: { ...state, detail, nextSlotAt: Math.max(state.nextSlotAt, now + pauseMs) },
  };
}

/** The items that come next: a trial's samples, or else the rest of the current chunk. */
async function upcomingOf({ store, job }: Run, state: BulkState): Promise<readonly BulkItem[] | undefined> {
  const { processed, total, samples = [], next } = state;
  if (processed === total) return [];
  return samples.length > 0 ? samples : (await store.chunk(job.id, next.chunk))?.slice(next.offset);
}

/** Ends a cancelled job with exact counts, which include what a failed run did and never stored. */
async function windDown(
  run: Run,
  stored: BulkState,
  { by, at }: Cancellation,
): Promise<JobResult<BulkState>> {
  const { parts } = run;
  const upcoming = (stored.status !== 'selecting' && (await upcomingOf(run, stored))) || [];
  let state = stored;
  // Waves go out in order, so the first one that shows no trace was never begun.
  for (const wave of chunks(upcoming.slice(0, windowOf(stored)), { maxItems: BODIES_AT_ONCE })) {
    const traces = await Promise.all(
      wave.map(async (item) => !isSampled(stored, item) && wasApplied(parts, stored, item)),
    );
    const begun = wave.slice(0, traces.lastIndexOf(true) + 1);
    if (begun.length === 0) break;
    state = await sendWave(parts, state, begun, upcoming);
    if (begun.length < wave.length) break;
  }
  state = await settle(parts, state);
  if (state.outstanding.length > 0 && Date.now() - at < CANCELLED_OUTCOMES_MS)
    return { dueAt: Date.now() + STEP_MS, state };
  return finished(state, 'cancelled', [`Cancelled by ${by}.`, stillWaiting(state)].join(' ').trim());
}

async function step(run: Run, settled: BulkState): Promise<JobResult<BulkState>> {
  const { parts, store } = run;
  const state: BulkState =
    settled.succeeded > 0 ? { ...settled, status: 'running' } : await withSamples(store, settled);
  const { request, outstanding, failed } = state;
  const allSent = state.processed === state.total;
  const upcoming = await upcomingOf(run, state);
  if (!upcoming) return finished(state, 'stopped', 'Its selection expired while it waited. Start it again.');

  if (state.status === 'trying' && failed > 0) {
    // An open breaker holds the remaining trial replays, so the job must not wait for them to fail.
    if (await isAnyDown(parts, outstanding.length > 0 ? outstanding : upcoming.slice(0, 1)))
      return finished(state, 'stopped', 'The endpoint is down. Repair it, then start again.');
    if (outstanding.length === 0 && (allSent || trialRoom(state) === 0)) {
      const advice = allSent ? '' : ' To send the rest anyway, start again and have it keep going.';
      return finished(state, 'stopped', `The ${failed} replays that it tried all failed.${advice}`);
    }
  }
  if (allSent && (outstanding.length === 0 || Date.now() - state.lastProgressAt > LAST_OUTCOMES_MS))
    return finished(state, 'completed', stillWaiting(state));
  if (allSent) return waiting(state);

  const candidates = upcoming.slice(0, Math.min(trialRoom(state), windowOf(state) - outstanding.length));
  if (candidates.length === 0) return waiting(state, 'Waiting for the replays that it has sent to be tried.');
  const traffic = isReplay(state) ? await trafficAt(parts, candidates) : undefined;
  if (traffic?.backlogged) {
    // A late write can bring back an entry after its drain has ended, and only a drain removes it.
    await parts.backlogs.wakeDrain(traffic.backlogged, Date.now() + MINUTE_MS);
    return waiting(state, `Waiting for the backlog of ${traffic.backlogged} to clear.`);
  }

  const now = Date.now();
  const ratePerSecond = Math.min(request.ratePerSecond, traffic?.ratePerSecond ?? Infinity);
  const slots = new Pacer(state.nextSlotAt, CATCH_UP_MS).peek(ratePerSecond, candidates.length + 1);
  const items = candidates.slice(0, slots.filter((slotAt) => slotAt < now + STEP_MS).length);
  let sent = state;
  for (const wave of chunks(items, { maxItems: BODIES_AT_ONCE })) {
    if (await store.cancellation(run.job.id)) return { dueAt: Date.now(), state: sent };
    if (!run.lease.mayContinue()) break;
    sent = await sendWave(parts, sent, wave, upcoming);
  }
  const nextSlotAt = slots[sent.processed - state.processed] ?? now;
  const dueAt = sent.processed === sent.total ? now : nextSlotAt;
  return { dueAt, state: { ...sent, nextSlotAt, detail: undefined } };
}

const isSampled = ({ sampled = [] }: BulkState, { position }: BulkItem): boolean =>
  sampled.includes(position);

/** A crash before the state is stored repeats these items, which is safe: each replay's id comes from the job's. */
async function sendWave(
  parts: ActionParts,
  state: BulkState,
  wave: readonly BulkItem[],
  upcoming: readonly BulkItem[],
): Promise<BulkState> {
  const { samples = [], sampled = [], next } = state;
  const items = wave.filter((item) => !isSampled(state, item));
  const results = await allFinished(items.map((item) => applyTo(parts, state, item)));
  const endsChunk = wave.at(-1) === upcoming.at(-1);
  const moved =
    samples.length > 0
      ? {
          samples: samples.slice(wave.length),
          sampled: [...sampled, ...wave.map(({ position }) => position)],
        }
      : {
          processedUpTo: wave.at(-1)?.position,
          next: endsChunk
            ? { chunk: next.chunk + 1, offset: 0 }
            : { ...next, offset: next.offset + wave.length },
        };
  return results.reduce<BulkState>(
    (sum, result) => {
      if (result === 'done')
        return isReplay(sum) ? countedAsQueued(sum) : { ...sum, succeeded: sum.succeeded + 1 };
      if ('skipped' in result) return counted(sum, 'skipped', result.skipped);
      return { ...sum, outstanding: [...sum.outstanding, result] };
    },
    { ...state, ...moved, processed: state.processed + items.length, lastProgressAt: Date.now() },
  );
}
