import { Duration } from 'aws-cdk-lib';
import type { CfnFunction } from 'aws-cdk-lib/aws-lambda';
import { Schedule, ScheduleExpression } from 'aws-cdk-lib/aws-scheduler';
import { LambdaInvoke } from 'aws-cdk-lib/aws-scheduler-targets';
import { Role, ServicePrincipal } from 'aws-cdk-lib/aws-iam';
import { Construct, type IDependable } from 'constructs';
import { NEEDS } from '../lambdas/contract/needs.ts';
import { acknowledge } from './acknowledge.ts';
import { BundledFunction, type BundledFunctionProps } from './bundled-function.ts';
import { StateBucket } from './storage.ts';

const CONSUMER_ACTIONS = [
  'sqs:ReceiveMessage',
  'sqs:DeleteMessage',
  'sqs:ChangeMessageVisibility',
  'sqs:GetQueueAttributes',
  // For the delayed copy of a message that failed, and the reminder of one that is parked.
  'sqs:SendMessage',
];

export interface ParkingProps extends Pick<BundledFunctionProps, 'config' | 'homeStackName'> {
  /** This region's body bucket. */
  readonly bodies: StateBucket;
}

type ConsumerListener = (fn: BundledFunction, queueArn: string) => void;

/** Where the old messages of one region's queues wait, for as long as it takes. */
export class Parking extends Construct {
  readonly bucket: StateBucket;
  readonly bodies: StateBucket;
  private readonly reminder: BundledFunction;
  private readonly consumers: Parameters<ConsumerListener>[] = [];
  private onConsumer?: ConsumerListener;

  constructor(scope: Construct, id: string, { bodies, ...common }: ParkingProps) {
    super(scope, id);
    this.bodies = bodies;
    this.bucket = new StateBucket(this, 'Messages', 'PARKING_BUCKET', common.config, []);
    this.reminder = new BundledFunction(this, 'Reminder', {
      ...common,
      bundle: 'reminder',
      description: 'Reminds queues of parked messages whose reminder is gone',
      baked: {},
      timeoutSeconds: 900,
      memoryMb: 256,
    });
    this.bucket.connect(this.reminder, ['GetObject', 'PutObject']);

    const role = new Role(this, 'ScheduleRole', {
      assumedBy: new ServicePrincipal('scheduler.amazonaws.com'),
    });
    acknowledge(role, 'AwsSolutions-IAM5', "The wildcard covers the function's versions.");
    new Schedule(this, 'Hourly', {
      description: "Looks for Hookhold's forgotten parked messages",
      schedule: ScheduleExpression.rate(Duration.hours(1)),
      target: new LambdaInvoke(this.reminder.function, { role, retryAttempts: 0 }),
    });
  }

  /** Lets a function see what is parked. */
  connectReader(fn: BundledFunction): void {
    this.bucket.connect(fn, ['GetObject']);
  }

  /**
   * Lets a function take out all that is parked. `onConsumer` is told of each consumer that can park, whenever
   * it is connected. Gives what must last for as long as the function may be called.
   */
  connectEmptier(fn: BundledFunction, onConsumer: ConsumerListener): IDependable {
    this.bucket.connect(fn, ['GetObject', 'DeleteObject']);
    this.bodies.connect(fn, ['PutObject']);
    this.onConsumer = onConsumer;
    for (const consumer of this.consumers) onConsumer(...consumer);
    return this.bucket;
  }

  /** Lets a function consume the queues with this ARN, make their messages wait, and park them. */
  connectConsumer(fn: BundledFunction, queueArn: string): void {
    fn.allow(CONSUMER_ACTIONS, queueArn);
    fn.allowAnyKey();
    this.reminder.allow(['sqs:SendMessage'], queueArn);
    this.consumers.push([fn, queueArn]);
    this.onConsumer?.(fn, queueArn);
    this.bucket.connect(fn, NEEDS.backOff.parkingBucket);
    this.bodies.connect(fn, NEEDS.backOff.bodyBucket);
    // Each wait is a new message in the function's own queue, and Lambda would cut that chain at sixteen.
    (fn.function.node.defaultChild as CfnFunction).recursiveLoop = 'Allow';
  }
}
