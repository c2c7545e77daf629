// The queue keeper closes home's intake while its first deploy can still fail. This enforces that, and ends it.
import { Aws, CfnOutput } from 'aws-cdk-lib';
import { Rule, RuleTargetInput } from 'aws-cdk-lib/aws-events';
import { LambdaFunction } from 'aws-cdk-lib/aws-events-targets';
import { Effect, type IGrantable, PolicyStatement } from 'aws-cdk-lib/aws-iam';
import type { IQueue } from 'aws-cdk-lib/aws-sqs';
import type { Construct } from 'constructs';
import { CLOSED_QUEUE_TAG, type KeeperRequest } from '../lambdas/contract/queue-keeper.ts';
import type { BundledFunction } from './bundled-function.ts';

/** A first deploy is an update if the stack had other things before. Nothing rolls back once its clean-up has begun. */
const SUCCEEDED = ['CREATE_COMPLETE', 'UPDATE_COMPLETE_CLEANUP_IN_PROGRESS', 'UPDATE_COMPLETE'];

/** It goes in each sender's own policy, because a queue's policy can't test the queue's tags. */
export function denyWhileClosed({ grantPrincipal }: IGrantable, queues: readonly IQueue[]): void {
  grantPrincipal.addToPrincipalPolicy(
    new PolicyStatement({
      effect: Effect.DENY,
      actions: ['sqs:SendMessage'],
      resources: queues.map(({ queueArn }) => queueArn),
      conditions: { StringEquals: { [`aws:ResourceTag/${CLOSED_QUEUE_TAG}`]: 'true' } },
    }),
  );
}

/** The command line finds an output only under the doors or the admin API. */
export function showIntake(doors: Construct, queues: readonly IQueue[]): void {
  new CfnOutput(doors, 'IntakeQueues', {
    value: queues.map(({ queueUrl }) => queueUrl).join(' '),
    description: 'The queues that are closed during the first deploy, for hookhold doctor.',
  });
}

/** No resource can do this, because the stack can still fail after the last of them is created. */
export function openAfterDeploy(
  scope: Construct,
  keeper: BundledFunction,
  queueArns: readonly string[],
): Rule {
  const event = RuleTargetInput.fromObject({ open: queueArns } satisfies KeeperRequest);
  return new Rule(scope, 'Deployed', {
    description: "Opens Hookhold's queues to events once its first deploy has succeeded",
    eventPattern: {
      source: ['aws.cloudformation'],
      detailType: ['CloudFormation Stack Status Change'],
      detail: { 'stack-id': [Aws.STACK_ID], 'status-details': { status: SUCCEEDED } },
    },
    targets: [new LambdaFunction(keeper.function, { event })],
  });
}
