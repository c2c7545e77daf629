import { Grant, type IGrantable } from 'aws-cdk-lib/aws-iam';
import { Function } from 'aws-cdk-lib/aws-lambda';
import { Construct } from 'constructs';
import { ROUTER_TIMEOUT_SECONDS } from '../lambdas/contract/limits.ts';
import {
  PUBLISH_BUCKET_ENV,
  PUBLISH_ORDERED_QUEUE_ENV,
  PUBLISH_QUEUE_ENV,
  PUBLISH_STANDBYS_ENV,
  PUBLISHED_BODIES_PREFIX,
} from '../lambdas/contract/publishers.ts';
import type { BundledFunction } from './bundled-function.ts';
import { denyWhileClosed } from './first-deploy.ts';
import type { Foundation } from './foundation.ts';
import type { StateBucket } from './storage.ts';
import { WorkQueue } from './work-queue.ts';

export interface PublishersProps {
  readonly router: BundledFunction;
  readonly archiver: BundledFunction;
  readonly jobWorker: BundledFunction;
  /** The functions that replay dead letters into their queues. */
  readonly replayers: readonly BundledFunction[];
}

/** Queues of their own for producers inside AWS, who could pose as any source in the main queue. */
export class Publishers extends Construct {
  readonly queue: WorkQueue;
  readonly queues: readonly WorkQueue[];
  /** By the variable that gives its URL to `publish()`. */
  private readonly offered: Readonly<Record<string, WorkQueue>>;
  private readonly bodies: StateBucket;
  private readonly standbyArns: readonly string[];
  private readonly addTrigger: (queue: WorkQueue) => void;

  constructor(
    scope: Construct,
    id: string,
    foundation: Foundation,
    { router, archiver, jobWorker, replayers }: PublishersProps,
  ) {
    super(scope, id);
    const { config, capacity, queues, storage, parking, names } = foundation;
    this.standbyArns = config.standbyRegions.map((region) => names.arn('lambda', region, names.publish));
    this.bodies = storage.bodies;
    this.queue = new WorkQueue(this, 'Queue', {
      env: 'PUBLISHERS_QUEUE_URL',
      consumerTimeoutSeconds: ROUTER_TIMEOUT_SECONDS,
      parking,
      redriveTo: queues.deadLetters,
    });
    const fifo = new WorkQueue(this, 'Fifo', {
      env: 'PUBLISHERS_FIFO_QUEUE_URL',
      consumerTimeoutSeconds: ROUTER_TIMEOUT_SECONDS,
      parking,
      fifo: true,
      redriveTo: queues.orderedDeadLetters,
    });
    this.queues = [this.queue, fifo];
    this.offered = {
      [PUBLISH_QUEUE_ENV]: this.queue,
      ...(config.orderPublished && { [PUBLISH_ORDERED_QUEUE_ENV]: fifo }),
    };
    this.addTrigger = (queue) => queue.addTrigger(router, capacity.claim('publishers'));
    for (const queue of this.queues) {
      for (const fn of [router, archiver]) fn.setEnv(queue.envName, queue.queueUrl);
      for (const fn of replayers) queue.connect(fn);
    }
    // It removes old uploads only when no message in these can need one.
    const arns = [...this.queues, queues.deadLetters, queues.orderedDeadLetters].map(
      ({ queueArn }) => queueArn,
    );
    jobWorker.setEnv('UPLOAD_QUEUE_ARNS', arns.join(','));
    jobWorker.allow(['sqs:GetQueueAttributes'], ...arns);
  }

  /** Gives the queues their triggers, and gives what `publish()` needs in its environment. */
  use(): Readonly<Record<string, string>> {
    const offered = Object.entries(this.offered);
    for (const [, queue] of offered) if (!queue.hasTrigger) this.addTrigger(queue);
    return {
      ...Object.fromEntries(offered.map(([name, { queueUrl }]) => [name, queueUrl])),
      [PUBLISH_BUCKET_ENV]: this.bodies.bucketName,
      ...(this.standbyArns.length > 0 && { [PUBLISH_STANDBYS_ENV]: this.standbyArns.join(',') }),
    };
  }

  grant(grantee: IGrantable): Grant {
    const environment = this.use();
    if (grantee instanceof Function)
      for (const [name, value] of Object.entries(environment)) grantee.addEnvironment(name, value);
    denyWhileClosed(grantee, Object.values(this.offered));
    const uploads = [this.bodies.arnForObjects(`${PUBLISHED_BODIES_PREFIX}*`)];
    const atHome = Grant.addToPrincipal({
      grantee,
      actions: ['sqs:SendMessage'],
      resourceArns: Object.values(this.offered).map(({ queueArn }) => queueArn),
    }).combine(Grant.addToPrincipal({ grantee, actions: ['s3:PutObject'], resourceArns: uploads }));
    if (this.standbyArns.length === 0) return atHome;
    const resourceArns = [...this.standbyArns];
    return atHome.combine(
      Grant.addToPrincipal({ grantee, actions: ['lambda:InvokeFunction'], resourceArns }),
    );
  }
}
