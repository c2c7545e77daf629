import { CfnOutput, Fn, Stack } from 'aws-cdk-lib';
import { standbyClockName } from '../../lambdas/contract/clocks.ts';
import { hasOrder } from '../../lambdas/contract/config/index.ts';
import type { EnvName } from '../../lambdas/contract/env.ts';
import type { Intake } from '../../lambdas/contract/doors.ts';
import { MAX_REQUEST_TIMEOUT_SECONDS } from '../../lambdas/contract/limits.ts';
import { NEEDS } from '../../lambdas/contract/needs.ts';
import {
  type ForwarderConfig,
  RELAY_OVERHEAD_SECONDS,
  STANDBY_ERASURES_PREFIX,
  type StandbyRelayConfig,
} from '../../lambdas/contract/regions.ts';
import { acknowledge } from '../acknowledge.ts';
import { BundledFunction } from '../bundled-function.ts';
import { Capacity } from '../capacity.ts';
import { EventBridgeClock } from '../clocks/eventbridge-clock.ts';
import { DirectDoor } from '../doors/direct-door.ts';
import { describeIntake, type DoorProps } from '../doors/wiring.ts';
import { Leftovers } from '../leftovers.ts';
import { grantNeeds } from '../needs.ts';
import { Parking } from '../parking.ts';
import { QueueKeeper } from '../queue-keeper.ts';
import { bodyBucket } from '../storage.ts';
import { WorkQueue } from '../work-queue.ts';
import { emptyEarlierIntakes } from './earlier-intakes.ts';
import type { HomeLink } from './home-link.ts';
import { IntakeGuard } from './intake-guard.ts';
import { creationId, type SharedNames } from './names.ts';
import { StandbyDelivery } from './standby-delivery.ts';
import { usesRelays } from './standby-relays.ts';
import { share, SiblingStack } from './sibling-stack.ts';

/** Long enough for the SDK to give up on a home that doesn't answer, so that the messages back off. */
const FORWARDER_TIMEOUT_SECONDS = 60;
const PUBLISH_TIMEOUT_SECONDS = 15;

export interface StandbyStackProps extends DoorProps {
  readonly region: string;
  readonly instanceName: string;
  readonly names: SharedNames;
}

/** A region that acknowledges events by itself, forwards them home, and delivers them while home is down. */
export class StandbyStack extends SiblingStack {
  readonly door: DirectDoor;
  readonly parking: Parking;
  /** Undefined unless `standby.deliver` is on. */
  readonly delivery?: StandbyDelivery;
  /** An `Intake` as JSON, for the edge stack. */
  readonly edgeIntake: string;

  constructor(home: HomeLink, props: StandbyStackProps) {
    const { config, region, instanceName, names, stackName } = props;
    const description = `A standby region of ${stackName}`;
    super(Stack.of(home), { instanceName, part: `Standby-${region}`, region, description });
    const { eventRetentionDays, peakEventsPerSecond } = config;
    const common = { config, homeStackName: stackName };

    const capacity = new Capacity(this, 'Capacity', common);
    const bodies = bodyBucket(this, config);
    const parking = new Parking(this, 'Parking', { ...common, bodies });
    this.parking = parking;
    const keeper = new QueueKeeper(this, 'QueueKeeper', { ...common, parking });
    const intakeName = names.intakePrefix + creationId();
    const queue = this.intakeQueue('Intake', 'MAIN_QUEUE_URL', parking, intakeName);
    const orderedQueue = this.intakeQueue(
      'OrderedIntake',
      'ORDERED_QUEUE_URL',
      parking,
      `${keeper.fifoName(intakeName)}.fifo`,
    );
    // What the standby has taken in hand waits here, so that new events don't queue behind it.
    const waitingQueue = this.intakeQueue('Waiting', 'WAITING_QUEUE_URL', parking);
    for (const each of [orderedQueue, waitingQueue]) keeper.handOver(each, queue);
    const resources = { mainQueue: queue, orderedQueue, waitingQueue, bodyBucket: bodies };
    const intake = { region, queue, orderedQueue };

    this.door = new DirectDoor(this, 'Door', {
      ...props,
      secretLocations: home.secretLocations,
      settings: { ...config.directDoor, webAclArn: config.standby.webAclArns[region] },
      intake,
      bodies,
    });
    keeper.precede(this.door.handler.function);
    home.doorSecrets(this.door.handler);
    const forEdge: Intake = { ...describeIntake(intake), doorHost: this.door.api.host };
    this.edgeIntake = share(this, 'EdgeIntake', JSON.stringify(forEdge));
    new CfnOutput(this, 'DirectUrl', {
      value: this.door.api.baseUrl,
      description: "This region's door. Senders post to <this>/in/<source>.",
    });

    const forwarder = new BundledFunction(this, 'Forwarder', {
      ...common,
      bundle: 'forwarder',
      description: 'Moves events and ticks to the home region',
      baked: { eventRetentionDays, peakEventsPerSecond } satisfies ForwarderConfig,
      timeoutSeconds: FORWARDER_TIMEOUT_SECONDS,
    });
    forwarder.setEnv('HOME_WIRING', home.wiring);
    forwarder.allow(['sqs:SendMessage'], ...home.queueArns);
    forwarder.allow(['s3:PutObject'], home.bodiesArn);
    const homeBucketArn = Fn.select(0, Fn.split('/', home.bodiesArn));
    forwarder.allow(['s3:ListBucket'], homeBucketArn);
    forwarder.allow(['s3:DeleteObject'], `${homeBucketArn}/${STANDBY_ERASURES_PREFIX}${region}/*`);
    bodies.connect(forwarder, NEEDS.forwarding.bodyBucket);
    queue.connectConsumer(forwarder, capacity.claim('forwarder'));
    if (hasOrder(config)) orderedQueue.addTrigger(forwarder, capacity.claim('forwarder'));
    new Leftovers(forwarder, [orderedQueue, waitingQueue]);
    emptyEarlierIntakes(forwarder, parking, intakeName, [queue, orderedQueue]);

    if (home.delivery) {
      const link = home.delivery;
      this.delivery = new StandbyDelivery(this, 'Delivery', {
        ...props,
        home,
        link,
        capacity,
        parking,
        forwarder,
        resources,
      });
      waitingQueue.addTrigger(forwarder, capacity.claim('forwarder'));
      keeper.precede(forwarder.function);
    }

    const publish = new BundledFunction(this, 'Publish', {
      ...common,
      bundle: 'standby-publish',
      description: 'Takes the events that publish() could not queue at home',
      baked: {},
      timeoutSeconds: PUBLISH_TIMEOUT_SECONDS,
      options: { functionName: names.publish },
    });
    grantNeeds(publish, 'standby-publish', resources);

    // Its ticks take the way that events do, so its heartbeat also shows that the forwarder works.
    const clock = new EventBridgeClock(this, 'Clock', { clock: standbyClockName(region), queue });
    const senders = [
      this.door.api,
      clock,
      publish.function,
      ...(this.delivery ? [this.delivery.worker.function] : []),
    ];
    new IntakeGuard(this, 'IntakeGuard', {
      ...common,
      queues: [queue, orderedQueue, waitingQueue],
      parking,
      forwarder,
      senders,
    });

    if (!usesRelays(config)) return;
    new BundledFunction(this, 'Relay', {
      ...common,
      bundle: 'relay',
      description: "Makes the requests that can't reach a subscriber from home",
      baked: { privateNetworks: config.standby.relayPrivateNetworks } satisfies StandbyRelayConfig,
      timeoutSeconds: MAX_REQUEST_TIMEOUT_SECONDS + RELAY_OVERHEAD_SECONDS,
      options: { functionName: names.relay },
    });
  }

  private intakeQueue(id: string, env: EnvName, parking: Parking, queueName?: string): WorkQueue {
    const queue = new WorkQueue(this, id, {
      env,
      consumerTimeoutSeconds: FORWARDER_TIMEOUT_SECONDS,
      queueName,
      parking,
      fifo: env === 'ORDERED_QUEUE_URL',
    });
    acknowledge(
      queue,
      'AwsSolutions-SQS3',
      'Messages wait here for home, where bad ones become dead letters.',
    );
    return queue;
  }
}
