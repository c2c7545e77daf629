import { Duration } from 'aws-cdk-lib';
import { RecursiveLoop } from 'aws-cdk-lib/aws-lambda';
import { SqsEventSource } from 'aws-cdk-lib/aws-lambda-event-sources';
import { Queue, QueueEncryption } from 'aws-cdk-lib/aws-sqs';
import { Construct } from 'constructs';
import { SECOND_CLOCK_SECONDS } from '../../lambdas/contract/clocks.ts';
import { QUEUE_RETENTION_DAYS } from '../../lambdas/contract/limits.ts';
import { acknowledge } from '../acknowledge.ts';
import { BundledFunction } from '../bundled-function.ts';
import type { Foundation } from '../foundation.ts';
import { grantNeeds } from '../needs.ts';

/** A message that renews itself through a FIFO queue's delay, and owes nothing to EventBridge. */
export class SecondClock extends Construct {
  private readonly queue: Queue;

  constructor(scope: Construct, id: string, { config, resources }: Foundation) {
    super(scope, id);
    this.queue = new Queue(this, 'Queue', {
      fifo: true,
      deliveryDelay: Duration.seconds(SECOND_CLOCK_SECONDS),
      visibilityTimeout: Duration.seconds(SECOND_CLOCK_SECONDS),
      retentionPeriod: Duration.days(QUEUE_RETENTION_DAYS),
      encryption: QueueEncryption.SQS_MANAGED,
      enforceSSL: true,
    });
    acknowledge(
      this.queue,
      'AwsSolutions-SQS3',
      'Its message holds no data, and moving it would stop the clock.',
    );

    const fn = new BundledFunction(this, 'Ticker', {
      bundle: 'second-clock',
      description: 'Ticks, and renews its own message',
      config,
      baked: {},
      timeoutSeconds: 20,
      memoryMb: 256,
      // Lambda would otherwise cut the chain at sixteen.
      options: { recursiveLoop: RecursiveLoop.ALLOW },
    });
    grantNeeds(fn, 'second-clock', { ...resources, clockQueue: this });
    fn.allowAnyKey();
    // There is one message group, so this takes one Lambda at most and needs no cap.
    fn.target.addEventSource(new SqsEventSource(this.queue));
  }

  /** Lets a function start the clock, which does nothing while it runs. */
  connect(fn: BundledFunction): void {
    fn.setEnv('CLOCK_QUEUE_URL', this.queue.queueUrl);
    fn.allow(['sqs:SendMessage'], this.queue.queueArn);
  }
}
