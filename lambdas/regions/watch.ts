import * as z from 'zod';
import { standbyClockName } from '../contract/clocks.ts';
import { DAY_MS } from '../contract/limits.ts';
import { defineJob, type JobDefinition } from '../jobs/definition.ts';
import type { HeartbeatStore } from '../jobs/heartbeat-store.ts';
import type { JobRequests } from '../jobs/requests.ts';
import { Deadline } from '../platform/deadline.ts';
import type { Queue } from '../platform/queue.ts';
import { describeError, type Telemetry } from '../platform/telemetry.ts';
import type { EndpointStore } from '../subscriptions/endpoint-store.ts';
import { isToCarry, type StandbyPause, type StandbyPauseStore } from './pause-store.ts';
import type { ProgressStore } from './progress-store.ts';
import type { TakeoverStore } from './takeover-store.ts';
import {
  afterLook,
  FRESH_BEAT_MS,
  hasTakenOver,
  LOOK_AGAIN_MS,
  LOOK_EVERY_MS,
  type Watch,
} from './takeover.ts';

const LOOK_MS = 4000;

export interface WatchParts {
  readonly region: string;
  readonly standbyRegions: readonly string[];
  /** These are in the home region. */
  readonly home: {
    readonly heartbeats: HeartbeatStore;
    readonly main: Queue;
    readonly jobs: Queue;
    /** False if the subscription is gone there, or its id is now another tenant's. */
    pause(pause: StandbyPause): Promise<boolean>;
  };
  /** The replica's. */
  readonly atHome: EndpointStore;
  readonly takeovers: TakeoverStore;
  readonly standbyPauses: StandbyPauseStore;
  readonly progress: ProgressStore;
  readonly jobs: JobRequests;
  readonly telemetry: Telemetry;
}

export async function latestBeat(heartbeats: HeartbeatStore): Promise<number> {
  return Math.max(0, ...(await heartbeats.all()).map(({ lastTickAt = 0 }) => lastTickAt));
}

/** Home counts as reached only if its table and its queue both answer. */
async function reachHome({ home, region }: WatchParts): Promise<number> {
  const beat = await latestBeat(home.heartbeats);
  // If only its clocks have stopped, a tick gets a new beat out of it.
  await (Date.now() - beat < FRESH_BEAT_MS
    ? home.main.send({ kind: 'probe' })
    : home.jobs.send({ kind: 'tick', clock: standbyClockName(region) }));
  return beat;
}

/** A pause holds here until the replica shows it. The forwarder sends no report until it is made at home. */
async function carryPauses({ home, atHome, standbyPauses }: WatchParts): Promise<void> {
  for (const pause of await standbyPauses.all({ fresh: true })) {
    const { id, carriedAt } = pause;
    if (isToCarry(pause)) {
      const now = Date.now();
      await ((await home.pause(pause)) ? standbyPauses.markCarried(pause, now) : standbyPauses.lift(pause));
    } else if (carriedAt !== undefined) {
      const { pausedAt, resumeAt = 0 } = await atHome.state(id, { fresh: true });
      if (pausedAt !== undefined || resumeAt >= carriedAt || Date.now() - carriedAt > DAY_MS)
        await standbyPauses.lift(pause);
    }
  }
}

async function look(parts: WatchParts, last: Watch | undefined): Promise<Watch> {
  const { region, standbyRegions, progress, telemetry } = parts;
  const earlier = standbyRegions.slice(0, standbyRegions.indexOf(region));
  const beat = await new Deadline(LOOK_MS)
    .within(LOOK_MS, () => reachHome(parts))
    .catch((error: unknown) => {
      telemetry.warn('home not reached', { error: describeError(error) });
      return undefined;
    });
  // Without word of the others it fires, because a repeat is better than a callback that is late.
  const peerBeat = earlier.length === 0 ? undefined : await progress.latestBeat(earlier).catch(() => 0);
  return afterLook(last, { at: Date.now(), beat, peerBeat });
}

/** Looks at home for ever, and starts and ends takeovers. Nothing rests on its being right: a mistake costs repeats. */
export function watchHomeJob(parts: WatchParts): JobDefinition {
  const { region, standbyRegions, takeovers, progress, jobs, telemetry } = parts;
  return defineJob({
    kind: 'watch-home',
    state: z.object({}),
    async run() {
      const last = await takeovers.watch({ fresh: true });
      const watch = await look(parts, last);
      const { checkedAt: at, reachedAt, quietSince } = watch;
      await takeovers.save(watch);
      const isOver = !hasTakenOver(watch, at);
      if (watch.since !== last?.since) telemetry.warn('takeover started', { region });
      if (watch.endedAt === at) telemetry.warn('takeover ended', { region });

      // At the start they send what waits, and at the end they let it go home.
      if (watch.endedAt === at || (!isOver && !hasTakenOver(last, at)))
        await jobs.request({ kind: 'wake-drains' });
      if (!isOver) {
        telemetry.metric('Takeover');
        if (watch.firesSince !== undefined) await jobs.request({ kind: 'scan-schedules' });
        if (region !== standbyRegions.at(-1)) await progress.beat(region);
      }
      if (reachedAt === at) await carryPauses(parts);
      const isWell = isOver && reachedAt === at && quietSince === undefined;
      return { dueAt: at + (isWell ? LOOK_EVERY_MS : LOOK_AGAIN_MS) };
    },
  });
}
