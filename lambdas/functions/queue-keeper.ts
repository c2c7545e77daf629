import { setTimeout as sleep } from 'node:timers/promises';
import { CloudFormationClient, DescribeStacksCommand } from '@aws-sdk/client-cloudformation';
import { InvokeCommand, LambdaClient } from '@aws-sdk/client-lambda';
import { GetQueueUrlCommand, TagQueueCommand, UntagQueueCommand } from '@aws-sdk/client-sqs';
import type { CloudFormationCustomResourceEvent, Context, SQSRecord } from 'aws-lambda';
import { requiredEnv } from '../contract/env.ts';
import {
  CLOSED_QUEUE_TAG,
  type HandoverProperties,
  type KeeperRequest,
  QUEUE_NAME_RESOURCE_TYPE,
  SUBSCRIBER_QUEUE_TAG,
} from '../contract/queue-keeper.ts';
import { closeIfNew } from '../deploys/first-deploy.ts';
import { handOver } from '../deploys/handover.ts';
import { patiently } from '../deploys/patiently.ts';
import { fifoQueueName } from '../deploys/queue-name.ts';
import { logicalIdAt, untaggedQueues } from '../deploys/untagged-queues.ts';
import { type Unfinished, untilDone } from '../deploys/until-done.ts';
import { acceptPublished } from '../events/publishers-queue.ts';
import { CLIENT_OPTIONS, s3Client, sqsClient } from '../platform/aws-clients.ts';
import { unless } from '../platform/aws-errors.ts';
import { BodyStore } from '../platform/bodies.ts';
import { ParkedStore } from '../platform/consumer/parked-store.ts';
import { answerCloudFormation, type Outcome } from '../platform/custom-resource.ts';
import { QueueFinder, queueNameIn } from '../platform/queue-finder.ts';
import { type Queue, queuesByArn } from '../platform/queue.ts';
import { isUndoingUpdate } from '../platform/rollback.ts';
import { createTelemetry } from '../platform/telemetry.ts';

/** Kept back from the function's time, for a last pause, a last look, asking again and the answer. */
const ANSWER_MS = 60_000;

const telemetry = createTelemetry('queue-keeper', requiredEnv('STACK_NAME'));
const s3 = s3Client();
const bodies = new BodyStore({ s3, name: requiredEnv('BODY_BUCKET') });
const parkingBucket = requiredEnv('PARKING_BUCKET');
const parked = new ParkedStore(s3, parkingBucket);
const sqs = sqsClient();
const cloudFormation = new CloudFormationClient({ ...CLIENT_OPTIONS, maxAttempts: 8 });
const lambda = new LambdaClient({ ...CLIENT_OPTIONS, maxAttempts: 8 });
const finder = new QueueFinder();
const queueAt = queuesByArn(sqs);

function acceptInto(record: SQSRecord, to: Queue): Promise<void> {
  const intake = { send: (text: string) => to.sendText(text), putBody: bodies.put.bind(bodies) };
  return acceptPublished(record, intake, bodies);
}

async function logicalIdOf(arn: string): Promise<string | undefined> {
  const { QueueUrl = '' } = await sqs.send(new GetQueueUrlCommand({ QueueName: queueNameIn(arn) }));
  return logicalIdAt(cloudFormation, QueueUrl);
}

async function tag(arn: string, Tags: Record<string, string>): Promise<void> {
  await sqs.send(new TagQueueCommand({ QueueUrl: queueAt(arn).url, Tags }));
}

async function create(event: CloudFormationCustomResourceEvent): Promise<Outcome> {
  if (event.ResourceType === QUEUE_NAME_RESOURCE_TYPE)
    return { physicalId: await fifoQueueName(finder, event.ResourceProperties.Name, event) };
  const { Subscribers, Intake = [] } = event.ResourceProperties as unknown as HandoverProperties;
  if (Subscribers) {
    for (const arn of await untaggedQueues({ finder, logicalIdOf }, Subscribers.Prefix))
      await tag(arn, { [SUBSCRIBER_QUEUE_TAG]: queueNameIn(Subscribers.Prefix) });
  }
  await closeIfNew({ finder, tag, sleep }, Intake);
  return {};
}

/** Does as much as one invocation can. Gives what is left to do, if anything. */
async function attempt(request: KeeperRequest, context: Context): Promise<Unfinished | undefined> {
  if ('open' in request) {
    const TagKeys = [CLOSED_QUEUE_TAG];
    for (const arn of request.open)
      await unless(
        sqs.send(new UntagQueueCommand({ QueueUrl: queueAt(arn).url, TagKeys })),
        'QueueDoesNotExist',
      );
    return undefined;
  }
  const hasTime = (): boolean => context.getRemainingTimeInMillis() > ANSWER_MS;
  const parts = { finder, queueAt, acceptPublished: acceptInto, sleep, parked, bodies, hasTime };
  const { queues, hasParked, next } = await handOver(parts, request, context);
  const places = [
    ...(hasParked ? [`the bucket ${parkingBucket}`] : []),
    ...queues.map((arn) => `the queue ${queueNameIn(arn)}`),
  ];
  return places.length === 0 ? undefined : { reason: `Events may still be in ${places.join(', ')}.`, next };
}

async function stackStatus(StackName: string): Promise<string | undefined> {
  return (await cloudFormation.send(new DescribeStacksCommand({ StackName }))).Stacks?.[0]?.StackStatus;
}

function follow(request: KeeperRequest, context: Context): Promise<void> {
  const itself = { FunctionName: context.invokedFunctionArn, InvocationType: 'Event' } as const;
  return untilDone(
    {
      attempt: (each) => attempt(each, context),
      stackStatus,
      ask: (next) => lambda.send(new InvokeCommand({ ...itself, Payload: JSON.stringify(next) })),
      report: (reason) => telemetry.warn('not done yet', { reason }),
      sleep,
    },
    request,
  );
}

async function answer(event: CloudFormationCustomResourceEvent, context: Context): Promise<Outcome> {
  if (event.RequestType === 'Create') return patiently(() => create(event), sleep);
  const isHandoverEnding = event.RequestType === 'Delete' && event.ResourceType !== QUEUE_NAME_RESOURCE_TYPE;
  const properties = event.ResourceProperties as unknown as HandoverProperties;
  if (isHandoverEnding && (await isUndoingUpdate(event)))
    await follow({ stackId: event.StackId, handOver: properties }, context);
  return {};
}

/** Sees that neither a deploy nor its rollback leaves messages where nothing reads them. */
export async function handler(
  event: CloudFormationCustomResourceEvent | KeeperRequest,
  context: Context,
): Promise<void> {
  if (!('RequestType' in event)) return follow(event, context);
  const outcome = await answer(event, context).catch((error: unknown) => ({
    failure: `The queues could not be looked after. Try again. ${String(error)}`,
  }));
  await answerCloudFormation(event, outcome);
}
