import { Fn, Stack } from 'aws-cdk-lib';
import { Grant, type IGrantable, PolicyStatement } from 'aws-cdk-lib/aws-iam';
import { type ITopic, Topic } from 'aws-cdk-lib/aws-sns';
import { Construct } from 'constructs';
import { MAX_CONSUMER_CONCURRENCY, MIN_CONSUMER_CONCURRENCY } from '../../lambdas/contract/capacity.ts';
import { knownSources } from '../../lambdas/contract/config/index.ts';
import { ConfigError } from '../../lambdas/contract/config/parse.ts';
import type { SnsSubscriberWiring } from '../../lambdas/contract/sns-subscribers.ts';
import { MAX_RECEIVES } from '../../lambdas/contract/limits.ts';
import { SUBSCRIBER_QUEUE_TAG } from '../../lambdas/contract/queue-keeper.ts';
import { anyKey } from '../account/any-key.ts';
import { acknowledge } from '../acknowledge.ts';
import type { BundledFunction } from '../bundled-function.ts';
import type { Foundation } from '../foundation.ts';
import { share } from '../regions/sibling-stack.ts';
import type { Router } from '../router.ts';
import { SubscriberDirectory } from './directory.ts';
import { filterPolicy, type TopicFilter } from './filter-policy.ts';
import { isQueue, SnsSubscriber, subscribeTo, type TopicTarget } from './subscriber.ts';

export interface SubscribeOptions extends TopicFilter {
  /** How often a message is received before it is a dead letter. A queue's own redrive policy wins. @default 20 */
  readonly maxAttempts?: number;
  /** For a function. @default up to a tenth of the Lambda quota, and at least 2 */
  readonly maxConcurrency?: number;
}

export interface TopicsProps {
  readonly router: Router;
  readonly archiver: BundledFunction;
  readonly replayers: readonly BundledFunction[];
  readonly standbys: readonly Stack[];
}

/** The hubs, and the subscriptions of a team's own queues and functions. */
export class Topics extends Construct {
  private readonly foundation: Foundation;
  private readonly props: TopicsProps;
  private readonly hubs = new Map<string, Topic>();
  private readonly subscribers = new Set<string>();
  private readonly directory: SubscriberDirectory;
  private sharedBodiesArn?: string;

  constructor(scope: Construct, id: string, foundation: Foundation, props: TopicsProps) {
    super(scope, id);
    this.foundation = foundation;
    this.props = props;
    this.directory = new SubscriberDirectory([props.router.handler, props.archiver, ...props.replayers]);
    const { config, names } = foundation;
    // Even with no subscriber, because one that was removed may have left messages.
    this.connectArchiver();
    if (config.ephemeral.length === 0) return;
    for (const place of [this, ...props.standbys]) {
      const { region } = Stack.of(place);
      const hub = new Topic(place, 'Hub', { topicName: names.hub, enforceSSL: true });
      acknowledge(hub, 'AwsSolutions-SNS2', 'The topic holds a message only while it passes it on.');
      props.router.handler.allow(['sns:Publish'], names.arn('sns', region, names.hub));
      if (place === this) props.router.handler.setEnv('HUB_TOPIC_ARN', hub.topicArn);
      this.hubs.set(region, hub);
    }
  }

  subscribe(name: string, target: TopicTarget, options: SubscribeOptions): SnsSubscriber {
    const { config, names, parking, capacity, keys, dataRules } = this.foundation;
    const { router, archiver } = this.props;
    const { region } = Stack.of(this);
    this.check(name, target, [region]);
    const { maxAttempts = 20, maxConcurrency, sources, eventTypes } = options;
    const checkRange = (option: string, value: number, least: number, most: number): void => {
      if (Number.isInteger(value) && value >= least && value <= most) return;
      throw new ConfigError(
        `The subscriber "${name}", ${option}: Give a whole number from ${least} to ${most}.`,
      );
    };
    checkRange('maxAttempts', maxAttempts, 1, MAX_RECEIVES);
    if (maxConcurrency !== undefined)
      checkRange('maxConcurrency', maxConcurrency, MIN_CONSUMER_CONCURRENCY, MAX_CONSUMER_CONCURRENCY);
    const known = knownSources(config.sources);
    const policy = filterPolicy(name, options, { known, takesReplays: true });
    const subscriber = new SnsSubscriber(target, `Hookhold-${name}`, {
      topic: router.topic,
      filterPolicy: policy,
      name,
      queuePrefix: names.snsSubscriberQueuePrefix,
      archiver,
      parking,
      maxAttempts,
      capacity,
      maxConcurrency,
    });
    this.directory.add(subscriber, {
      name,
      kind: isQueue(target) ? 'queue' : 'function',
      target: target.node.path,
      sources,
      eventTypes,
      maxAttempts,
      retrySeconds: subscriber.retrySeconds,
    });
    dataRules.cover(subscriber);
    // SNS drops a message that it can write to neither the queue nor the DLQ.
    if (!keys.allowSns(subscriber)) dataRules.withholdKey(subscriber.deadLetters);
    if (!isQueue(target)) this.grantReadBodies(target);
    return subscriber;
  }

  subscribeToHub(name: string, target: TopicTarget, filter: TopicFilter): void {
    const { config } = this.foundation;
    if (this.hubs.size === 0)
      throw new ConfigError(
        `The subscriber "${name}" has no hub to subscribe to. List some types under "ephemeral".`,
      );
    this.check(name, target, [...this.hubs.keys()]);
    const hub = this.hubs.get(Stack.of(target).region) as ITopic;
    const known = [...new Set(config.ephemeral.flatMap(({ sources }) => sources))];
    const policy = filterPolicy(name, filter, { known, takesReplays: false });
    subscribeTo(new Construct(target, `Hookhold-${name}`), hub, target, { filterPolicy: policy });
    if (!isQueue(target)) this.grantReadBodies(target);
  }

  /** An object's key holds its event's id and hash, and the grant lists nothing, so only a message leads to one. */
  grantReadBodies(grantee: IGrantable): Grant {
    const home = Stack.of(this);
    let arn = this.foundation.storage.bodies.arnForObjects('*');
    const { grantPrincipal } = grantee;
    if (Construct.isConstruct(grantPrincipal)) {
      const stack = Stack.of(grantPrincipal);
      if (stack.region !== home.region) {
        stack.addStackDependency(home);
        arn = this.sharedBodiesArn ??= share(this, 'BodiesArn', arn);
      }
      acknowledge(
        grantPrincipal,
        'AwsSolutions-IAM5',
        "Wildcards cover the objects in Hookhold's body bucket, and a KMS key that a rollback took away.",
      );
    }
    const grant = Grant.addToPrincipal({ grantee, actions: ['s3:GetObject'], resourceArns: [arn] });
    // With a bucket key, S3 names the bucket to KMS, and not the object.
    const { resources, ...access } = anyKey(this, { service: 's3', arn: Fn.select(0, Fn.split('/', arn)) });
    const decrypt = Grant.addToPrincipal({ grantee, ...access, resourceArns: resources });
    return this.foundation.keys.extend(grant.combine(decrypt), grantee, 'read');
  }

  private check(name: string, target: TopicTarget, regions: readonly string[]): void {
    const refuse = (problem: string): never => {
      throw new ConfigError(`The subscriber "${name}": ${problem}`);
    };
    if (!/^[A-Za-z\d][\w-]{0,31}$/.test(name)) refuse('Name it with 1 to 32 letters, digits, "-" or "_".');
    if (this.subscribers.has(name)) refuse('Another has that name. Choose a new one.');
    if (!regions.includes(Stack.of(target).region))
      refuse(`Put ${target.node.path} in a stack whose env has the region ${regions.join(' or ')}.`);
    if (isQueue(target) && target.fifo) refuse('The topic keeps no order, so give it a standard queue.');
    this.subscribers.add(name);
  }

  private connectArchiver(): void {
    const { names, queues, storage, parking } = this.foundation;
    const { archiver } = this.props;
    const wiring: SnsSubscriberWiring = {
      queuePrefix: names.snsSubscriberQueuePrefix,
      mainQueueArn: queues.main.queueArn,
      bodyBucket: storage.bodies.bucketName,
    };
    archiver.setEnv('FAN_OUT_WIRING', JSON.stringify(wiring));
    const queuesNamed = (pattern: string): string => names.arn('sqs', Stack.of(this).region, pattern);
    const deadLetterQueues = queuesNamed(`${wiring.queuePrefix}*`);
    parking.connectConsumer(archiver, deadLetterQueues);

    // With these it finds the queues of removed subscribers, and empties them.
    archiver.allow(['sqs:ListQueues'], queuesNamed('*'));
    archiver.allow(['sqs:ListDeadLetterSourceQueues'], deadLetterQueues);
    archiver.allow(['lambda:ListEventSourceMappings'], '*');
    archiver.grantPrincipal.addToPrincipalPolicy(
      new PolicyStatement({
        actions: ['sqs:ReceiveMessage', 'sqs:DeleteMessage'],
        resources: [queuesNamed('*')],
        conditions: { StringEquals: { [`aws:ResourceTag/${SUBSCRIBER_QUEUE_TAG}`]: wiring.queuePrefix } },
      }),
    );
  }
}
