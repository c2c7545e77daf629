import type { DoorWiring, Intake } from '../contract/doors.ts';
import { replicaId } from '../contract/regions.ts';
import type { AcceptPorts } from '../events/accept.ts';
import type { DoorAws } from './aws.ts';
import { nearestFirst } from './nearest.ts';
import type { ReadVersion } from './secrets.ts';

/** The body needs a bucket, and this door has none. */
export class NoBucketError extends Error {
  override readonly name = 'NoBucketError';
}

/** How long a region that failed is tried last, so that not every sender waits for it. */
const AVOID_MS = 10_000;
/** Order is not kept across regions, so an ordered event waits this much longer for the home region. */
const ORDERED_PATIENCE_MS = 5500;
const ORDERED_PAUSE_MS = 250;
const STANDBY_WAIT_MS = 1500;
/** How long home counts as down after that wait, unless it takes an ordered event sooner. */
const HOME_DOWN_MS = 30_000;

/** Chooses the region for each of a door's calls, and moves on to the next when one fails. */
export class Intakes {
  private readonly aws: DoorAws;
  private readonly wiring: DoorWiring;
  private readonly byDistance: readonly Intake[];
  private readonly failedAt = new Map<string, number>();
  private homeDownUntil = 0;

  constructor(aws: DoorAws, wiring: DoorWiring, here = '') {
    this.aws = aws;
    this.wiring = wiring;
    this.byDistance = nearestFirst(wiring.intakes, here);
  }

  /** Returns the intake that took the event. An ordered event goes to a standby only once home counts as down. */
  async send(
    route: 'nearest' | 'home' | 'ordered',
    deadline: number,
    send: (ports: AcceptPorts) => Promise<void>,
  ): Promise<Intake> {
    const { intakes } = this.wiring;
    const sendTo = (places: readonly Intake[], until: number): Promise<Intake> =>
      this.inTurn(places, until, async (intake, share) => {
        await send(intakePorts(this.aws, intake, share));
        if (route === 'ordered' && intake === intakes[0]) this.homeDownUntil = 0;
        return intake;
      });
    if (route !== 'ordered' || intakes.length === 1 || Date.now() < this.homeDownUntil)
      return sendTo(route === 'nearest' ? this.nearest() : intakes, deadline);

    const giveUpAt = deadline + ORDERED_PATIENCE_MS;
    while (performance.now() < giveUpAt) {
      try {
        return await sendTo(intakes.slice(0, 1), giveUpAt);
      } catch (error) {
        if (error instanceof NoBucketError) throw error;
        await new Promise((resume) => setTimeout(resume, ORDERED_PAUSE_MS));
      }
    }
    this.homeDownUntil = Date.now() + HOME_DOWN_MS;
    return sendTo(intakes.slice(1), giveUpAt + STANDBY_WAIT_MS);
  }

  /** Home is asked too when a replica is missing, and only home can say that a secret is unset. */
  async readSecret(id: string, ...[stage, deadline]: Parameters<ReadVersion>): ReturnType<ReadVersion> {
    const { homeRegion } = this.wiring;
    const regions = [...new Set([...this.nearest().map(({ region }) => region), homeRegion])];
    let replicaHasNone = false;
    const read = async ({ region }: { region: string }, until: number): ReturnType<ReadVersion> => {
      if (region === homeRegion)
        return this.aws.getSecret(
          /^arn:[^:]+:secretsmanager:([^:]+)/.exec(id)?.[1] ?? region,
          id,
          stage,
          until,
        );
      const version = await this.aws.getSecret(region, replicaId(id, region), stage, until);
      if (version) return version;
      replicaHasNone = true;
      throw new NoReplicaError(`The secret has no value in ${region}, and ${homeRegion} did not answer.`);
    };
    try {
      return await this.inTurn(
        regions.map((region) => ({ region })),
        deadline,
        read,
      );
    } catch (error) {
      // Most secrets have no previous version, and a bad signature is still refused while home is down.
      if (stage === 'AWSPREVIOUS' && replicaHasNone) return undefined;
      throw error;
    }
  }

  private nearest(): readonly Intake[] {
    if (this.failedAt.size === 0) return this.byDistance;
    const isAvoided = ({ region }: Intake): number =>
      Number(Date.now() - (this.failedAt.get(region) ?? -Infinity) < AVOID_MS);
    return this.byDistance.toSorted((a, b) => isAvoided(a) - isAvoided(b));
  }

  /** Each gets an even share of the time that is left. */
  private async inTurn<Place extends { readonly region: string }, Result>(
    places: readonly Place[],
    deadline: number,
    attempt: (place: Place, deadline: number) => Promise<Result>,
  ): Promise<Result> {
    let failure: unknown;
    for (const [index, place] of places.entries()) {
      const now = performance.now();
      try {
        return await attempt(place, now + (deadline - now) / (places.length - index));
      } catch (error) {
        if (error instanceof NoBucketError) throw error;
        if (!(error instanceof NoReplicaError)) this.failedAt.set(place.region, Date.now());
        failure = error;
      }
    }
    throw failure;
  }
}

class NoReplicaError extends Error {
  override readonly name = 'NoReplicaError';
}

function intakePorts(aws: DoorAws, intake: Intake, deadline: number): AcceptPorts {
  const { region, queueUrl, orderedQueueUrl, bodyBucket } = intake;
  return {
    async send(MessageBody, order) {
      if (!order) return aws.sendMessage(region, { QueueUrl: queueUrl, MessageBody }, deadline);
      if (!orderedQueueUrl) throw new Error(`The intake in ${region} has no ordered queue.`);
      const fifo = { MessageGroupId: order.groupId, MessageDeduplicationId: order.deduplicationId };
      return aws.sendMessage(region, { QueueUrl: orderedQueueUrl, MessageBody, ...fifo }, deadline);
    },
    async putBody(key, bytes) {
      if (!bodyBucket) throw new NoBucketError();
      const location = { region, bucket: bodyBucket, key };
      await aws.putObject(location, bytes, deadline);
      return location;
    },
  };
}
