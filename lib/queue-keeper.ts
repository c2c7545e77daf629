import {
  AspectPriority,
  Aspects,
  CfnResource,
  CustomResource,
  Duration,
  Lazy,
  RemovalPolicy,
  Stack,
} from 'aws-cdk-lib';
import { type Grant, type IGrantable, Policy, PolicyStatement } from 'aws-cdk-lib/aws-iam';
import { CfnEventSourceMapping, RecursiveLoop } from 'aws-cdk-lib/aws-lambda';
import { Construct, Dependable, type IDependable } from 'constructs';
import {
  CLOSED_QUEUE_TAG,
  type Handover,
  HANDOVER_RESOURCE_TYPE,
  type HandoverProperties,
  QUEUE_NAME_RESOURCE_TYPE,
  SUBSCRIBER_QUEUE_TAG,
} from '../lambdas/contract/queue-keeper.ts';
import { INTAKE_GUARD_SECONDS } from '../lambdas/contract/regions.ts';
import { acknowledge } from './acknowledge.ts';
import { BundledFunction, type BundledFunctionProps } from './bundled-function.ts';
import { openAfterDeploy } from './first-deploy.ts';
import type { Foundation } from './foundation.ts';
import type { Parking } from './parking.ts';
import { creationId } from './regions/names.ts';
import { allowSeeingRollbacks } from './rollback.ts';
import type { WorkQueue } from './work-queue.ts';

const TAKE = ['sqs:ReceiveMessage', 'sqs:DeleteMessage', 'sqs:GetQueueAttributes'];
const SERVICE_TIMEOUT = Duration.seconds(INTAKE_GUARD_SECONDS + 480);

export interface QueueKeeperProps extends Pick<BundledFunctionProps, 'config' | 'homeStackName'> {
  readonly parking: Parking;
}

/** CloudFormation waits only so long for a handover, so the function and its rights must stay when the rollback ends. */
function outliveRollback(scope: Construct): void {
  Aspects.of(scope).add({
    visit(each) {
      if (CfnResource.isCfnResource(each)) each.applyRemovalPolicy(RemovalPolicy.RETAIN);
    },
  });
}

/**
 * An upgrade can take events into a new queue, or park them, and then be rolled back to code that knows of neither.
 * This resource is new in that deploy too, so the rollback deletes it, and it then moves those events on.
 */
export class QueueKeeper extends Construct {
  protected readonly fn: BundledFunction;
  protected readonly resource: CustomResource;
  /** Not the role's own policy, which the function waits for. A queue may wait for the function to name it. */
  private readonly policy: Policy;
  private readonly handovers: Handover[] = [];

  constructor(
    scope: Construct,
    id: string,
    { parking, ...props }: QueueKeeperProps,
    ofHome: Omit<HandoverProperties, 'Queues'> = {},
  ) {
    super(scope, id);
    this.fn = new BundledFunction(this, 'Handler', {
      ...props,
      bundle: 'queue-keeper',
      description: 'Sees that no deploy or rollback strands a message',
      baked: {},
      timeoutSeconds: INTAKE_GUARD_SECONDS + 360,
      memoryMb: 256,
      // It invokes itself until its work is done, and Lambda would cut that chain at sixteen.
      options: { recursiveLoop: RecursiveLoop.ALLOW },
    });
    allowSeeingRollbacks(this.fn);
    this.fn.allow(['lambda:ListEventSourceMappings'], '*');
    this.policy = new Policy(this, 'Queues', { roles: [this.fn.grantPrincipal] });
    acknowledge(this.policy, 'AwsSolutions-IAM5', 'Wildcards cover the queues and stacks that it must find.');
    this.allow(['lambda:InvokeFunction'], this.fn.function.functionArn);
    if (props.config.removalPolicy !== 'destroy')
      for (const each of [this.fn, this.policy]) outliveRollback(each);
    this.resource = new CustomResource(this, 'Handover', {
      resourceType: HANDOVER_RESOURCE_TYPE,
      serviceToken: this.fn.function.functionArn,
      serviceTimeout: SERVICE_TIMEOUT,
      properties: { Queues: Lazy.uncachedAny({ produce: () => this.handovers }), ...ofHome },
    });
    const parked = parking.connectEmptier(this.fn, (consumer, queueArn) => {
      this.allow(['sqs:SendMessage'], queueArn);
      this.precede(consumer.function);
    });
    this.resource.node.addDependency(this.policy, parked);
  }

  /** A FIFO queue's name before `.fifo`: `wanted` if the stack has that queue already, or else one that is free. */
  fifoName(wanted: string): string {
    return new CustomResource(this, 'FifoName', {
      resourceType: QUEUE_NAME_RESOURCE_TYPE,
      serviceToken: this.fn.function.functionArn,
      serviceTimeout: SERVICE_TIMEOUT,
      properties: { Name: wanted },
    }).ref;
  }

  /** If a rollback leaves `from` with no trigger, its messages go to `to`, which every release has. */
  handOver(from: WorkQueue, to: WorkQueue, more: Pick<Handover, 'Published'> = {}): void {
    this.handovers.push({ From: from.queueArn, To: to.queueArn, ...more });
    this.allow(TAKE, from.queueArn);
    this.allow(['sqs:SendMessage'], to.queueArn);
    this.precedeTrigger(from);
  }

  /** A new trigger is then gone by the time that the rollback comes to this resource. */
  precedeTrigger(queue: WorkQueue): void {
    Aspects.of(queue).add(
      { visit: (each) => each instanceof CfnEventSourceMapping && this.precede(each) },
      { priority: AspectPriority.MUTATING },
    );
  }

  /** These send to the queues, or park their messages. They start after this exists, and a rollback ends them before it looks. */
  precede(...senders: IDependable[]): void {
    for (const root of senders.flatMap((sender) => Dependable.of(sender).dependencyRoots))
      if (Stack.of(root) === Stack.of(this)) root.node.addDependency(this.resource);
  }

  /** A role learns which of its policies hold a grant only at synthesis, in an aspect that runs before this one. */
  precedeGrant(grant: Grant, { grantPrincipal }: IGrantable): void {
    if (!Construct.isConstruct(grantPrincipal)) return this.precede(grant);
    Aspects.of(grantPrincipal).add({ visit: (each) => each === grantPrincipal && this.precede(grant) });
  }

  protected allow(actions: string[], resource: string, conditions?: Record<string, unknown>): void {
    this.policy.addStatements(new PolicyStatement({ actions, resources: [resource], conditions }));
  }
}

/** Home's, which also looks after the queues of publishers and of SNS subscribers. */
export class HomeQueueKeeper extends QueueKeeper {
  readonly intake: readonly WorkQueue[];

  constructor(scope: Construct, id: string, foundation: Foundation, publishers: readonly WorkQueue[]) {
    const { config, names, queues, storage, parking } = foundation;
    const stack = Stack.of(scope);
    const queuesNamed = (pattern: string): string => names.arn('sqs', stack.region, pattern);
    const prefix = names.snsSubscriberQueuePrefix;
    const Subscribers = {
      Prefix: queuesNamed(prefix),
      ReleasedSuffix: creationId(),
      DeadLetters: queues.deadLetters.queueArn,
    };
    const intake = [queues.main, queues.ordered, ...publishers];
    const Intake = intake.map(({ queueArn }) => queueArn);
    super(scope, id, { config, parking }, { Subscribers, Intake });
    this.intake = intake;

    this.resource.node.addDependency(openAfterDeploy(this, this.fn, Intake));
    for (const arn of Intake) {
      this.allow(['sqs:TagQueue', 'sqs:UntagQueue'], arn, {
        'ForAllValues:StringEquals': { 'aws:TagKeys': [CLOSED_QUEUE_TAG] },
      });
    }

    this.handOver(queues.ordered, queues.main);
    this.handOver(queues.orderedDeadLetters, queues.deadLetters);
    for (const queue of publishers) this.handOver(queue, queues.main, { Published: 'true' });
    storage.bodies.connect(this.fn, ['GetObject']);

    this.allow([...TAKE, 'sqs:SendMessage', 'sqs:ListDeadLetterSourceQueues'], queuesNamed(`${prefix}*`));
    this.allow(TAKE, queuesNamed('*'), {
      StringEquals: { [`aws:ResourceTag/${SUBSCRIBER_QUEUE_TAG}`]: prefix },
    });
    // With these it finds the queues that 0.1.0 made for subscribed functions, and gives them their one tag.
    this.allow(['sqs:ListQueues', 'sqs:GetQueueUrl'], queuesNamed('*'));
    // This call names a queue and no stack, so there may be no stack's ARN for IAM to match.
    this.allow(['cloudformation:DescribeStackResources'], '*');
    this.allow(
      ['cloudformation:ListStackResources'],
      stack.formatArn({ service: 'cloudformation', resource: 'stack', resourceName: '*' }),
    );
    this.allow(['sqs:TagQueue'], queuesNamed('*'), {
      StringEquals: { [`aws:RequestTag/${SUBSCRIBER_QUEUE_TAG}`]: prefix },
      'ForAllValues:StringEquals': { 'aws:TagKeys': [SUBSCRIBER_QUEUE_TAG] },
    });
  }
}
