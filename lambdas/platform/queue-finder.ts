import { LambdaClient, ListEventSourceMappingsCommand } from '@aws-sdk/client-lambda';
import { paginateListDeadLetterSourceQueues, paginateListQueues } from '@aws-sdk/client-sqs';
import { CLIENT_OPTIONS, sqsClient } from './aws-clients.ts';
import { Queue } from './queue.ts';

const PAGE_SIZE = 1000;

export const queueNameIn = (arnOrUrl: string): string => arnOrUrl.replace(/^.*[:/]/, '');

/** The ARN of a queue in the same account and region as `beside`, which is the ARN of anything. */
export function queueArnBeside(beside: string, name: string): string {
  const [arn, partition, , region, account] = beside.split(':');
  return [arn, partition, 'sqs', region, account, name].join(':');
}

const arnsOf = (beside: string, urls: readonly string[] = []): string[] =>
  urls.map((url) => queueArnBeside(beside, queueNameIn(url)));

/** Finds queues that no template names, and tells what state a queue is in. It takes and gives ARNs. */
export class QueueFinder {
  private readonly paging = { client: sqsClient(), pageSize: PAGE_SIZE };
  private readonly lambda = new LambdaClient(CLIENT_OPTIONS);

  async startingWith(prefix: string): Promise<string[]> {
    const found: string[] = [];
    for await (const page of paginateListQueues(this.paging, { QueueNamePrefix: queueNameIn(prefix) }))
      found.push(...arnsOf(prefix, page.QueueUrls));
    return found;
  }

  /** The queues whose DLQ this is. */
  async sourcesOf(arn: string): Promise<string[]> {
    const found: string[] = [];
    for await (const page of paginateListDeadLetterSourceQueues(this.paging, { QueueUrl: this.urlOf(arn) }))
      found.push(...arnsOf(arn, page.queueUrls));
    return found;
  }

  async hasTrigger(EventSourceArn: string): Promise<boolean> {
    const answer = await this.lambda.send(new ListEventSourceMappingsCommand({ EventSourceArn }));
    return Boolean(answer.EventSourceMappings?.length);
  }

  async withoutTrigger(arns: readonly string[]): Promise<string[]> {
    const found: string[] = [];
    for (const arn of arns) if (!(await this.hasTrigger(arn))) found.push(arn);
    return found;
  }

  hasMessages(arn: string): Promise<boolean> {
    return Queue.fromArn(this.paging.client, arn).hasMessages();
  }

  private urlOf(arn: string): string {
    return Queue.fromArn(this.paging.client, arn).url;
  }
}
