import { Duration, Fn, Tags, Token } from 'aws-cdk-lib';
import { PolicyStatement } from 'aws-cdk-lib/aws-iam';
import { Function, type IFunction } from 'aws-cdk-lib/aws-lambda';
import { SqsEventSource } from 'aws-cdk-lib/aws-lambda-event-sources';
import { CfnQueryDefinition } from 'aws-cdk-lib/aws-logs';
import { CfnSubscription, type ITopic } from 'aws-cdk-lib/aws-sns';
import { LambdaSubscription, SqsSubscription } from 'aws-cdk-lib/aws-sns-subscriptions';
import { CfnQueue, type IQueue, Queue } from 'aws-cdk-lib/aws-sqs';
import { Construct } from 'constructs';
import { MIN_CONSUMER_CONCURRENCY } from '../../lambdas/contract/capacity.ts';
import { ConfigError } from '../../lambdas/contract/config/parse.ts';
import { ARCHIVER_TIMEOUT_SECONDS, visibilitySeconds } from '../../lambdas/contract/limits.ts';
import { SUBSCRIBER_QUEUE_TAG } from '../../lambdas/contract/queue-keeper.ts';
import { anyKey } from '../account/any-key.ts';
import { acknowledge } from '../acknowledge.ts';
import type { BundledFunction } from '../bundled-function.ts';
import type { Capacity } from '../capacity.ts';
import type { Parking } from '../parking.ts';
import { DURABLE_QUEUE, WorkQueue } from '../work-queue.ts';

export type TopicTarget = IQueue | IFunction;

export const isQueue = (target: TopicTarget): target is IQueue => 'queueArn' in target;

const MAX_FUNCTION_TIMEOUT_SECONDS = 900;
const MIN_RETRY_SECONDS = 120;
const DEFAULT_VISIBILITY_SECONDS = 30;

const subscribed = new WeakMap<ITopic, Set<TopicTarget>>();

/** The CDK's own subscription makes the grants, but can't express our filter. */
export function subscribeTo(
  scope: Construct,
  topic: ITopic,
  target: TopicTarget,
  settings: Pick<ConstructorParameters<typeof CfnSubscription>[2], 'filterPolicy' | 'redrivePolicy'>,
): CfnSubscription {
  const taken = subscribed.get(topic) ?? new Set();
  if (taken.has(target))
    throw new ConfigError(
      `${target.node.path} is subscribed already, and SNS allows that once. List all its types in one call.`,
    );
  subscribed.set(topic, taken.add(target));
  const subscriber = isQueue(target) ? new SqsSubscription(target) : new LambdaSubscription(target);
  const { protocol, endpoint, subscriptionDependency } = subscriber.bind(topic);
  const subscription = new CfnSubscription(scope, 'Subscription', {
    ...settings,
    topicArn: topic.topicArn,
    protocol,
    endpoint,
    rawMessageDelivery: isQueue(target) || undefined,
  });
  if (subscriptionDependency) subscription.node.addDependency(subscriptionDependency);
  return subscription;
}

export interface SnsSubscriberProps {
  readonly topic: ITopic;
  readonly filterPolicy: object;
  readonly name: string;
  readonly queuePrefix: string;
  readonly archiver: BundledFunction;
  readonly parking: Parking;
  readonly maxAttempts: number;
  readonly capacity: Capacity;
  /** @default a share of the quota */
  readonly maxConcurrency?: number;
}

/** It lives in its target's stack, so that home never refers to that. */
export class SnsSubscriber extends Construct {
  /** How long its queue hides a message that failed. */
  readonly retrySeconds: number;
  readonly deadLetters: WorkQueue;

  constructor(target: TopicTarget, id: string, props: SnsSubscriberProps) {
    super(target, id);
    const { topic, filterPolicy, archiver, capacity } = props;
    // One of its own, because nothing in a message that SNS gave up on says whom it was for.
    const deadLetters = new WorkQueue(this, 'DeadLetters', {
      env: 'DEAD_LETTER_QUEUE_URL',
      consumerTimeoutSeconds: ARCHIVER_TIMEOUT_SECONDS,
      parking: props.parking,
      queueName: `${props.queuePrefix}${props.name}-${this.creationId(props)}`,
    });
    this.deadLetters = deadLetters;
    acknowledge(deadLetters, 'AwsSolutions-SQS3', 'This is a dead-letter queue.');
    new SqsSubscription(deadLetters).bind(topic);
    deadLetters.addTrigger(archiver, capacity.claim(MIN_CONSUMER_CONCURRENCY));

    const queue = isQueue(target)
      ? target
      : this.queueFor(
          target,
          props.queuePrefix,
          capacity.claim(props.maxConcurrency ?? 'snsSubscriber', this),
        );
    const redrivePolicy = { deadLetterTargetArn: deadLetters.queueArn };
    const resource = queue.node.defaultChild;
    const visibility =
      resource instanceof CfnQueue ? (resource.visibilityTimeout ?? DEFAULT_VISIBILITY_SECONDS) : undefined;
    this.retrySeconds =
      visibility === undefined || Token.isUnresolved(visibility) ? MIN_RETRY_SECONDS : visibility;
    if (resource instanceof CfnQueue)
      resource.redrivePolicy ??= { ...redrivePolicy, maxReceiveCount: props.maxAttempts };
    subscribeTo(this, topic, queue, { filterPolicy, redrivePolicy });
  }

  /**
   * New each time that the subscriber is added or moved, so that the DLQ which it left before doesn't clash.
   * CloudFormation has no random value, but a saved query costs nothing and gets a UUID.
   */
  private creationId({ name, queuePrefix }: SnsSubscriberProps): string {
    const query = new CfnQueryDefinition(this, 'CreationId', {
      name: `hookhold/${queuePrefix}${name}`,
      queryString: `fields @timestamp, @message | filter @message like "${name}"`,
    });
    return Fn.select(0, Fn.split('-', query.attrQueryDefinitionId));
  }

  /** SNS would invoke a function asynchronously, and its errors would then never reach a subscription's DLQ. */
  private queueFor(fn: IFunction, queuePrefix: string, maxConcurrency: number): IQueue {
    const timeout = fn instanceof Function ? (fn.timeout?.toSeconds() ?? 0) : MAX_FUNCTION_TIMEOUT_SECONDS;
    const queue = new Queue(this, 'Queue', {
      ...DURABLE_QUEUE,
      visibilityTimeout: Duration.seconds(Math.max(MIN_RETRY_SECONDS, visibilitySeconds(timeout))),
    });
    Tags.of(queue).add(SUBSCRIBER_QUEUE_TAG, queuePrefix);
    fn.addToRolePolicy(new PolicyStatement(anyKey(this, { service: 'sqs', arn: queue.queueArn })));
    fn.addEventSource(new SqsEventSource(queue, { batchSize: 1, maxConcurrency }));
    return queue;
  }
}
