import { CLOSED_QUEUE_TAG } from '../../lambdas/contract/queue-keeper.ts';
import { poll } from '../shared/waiting.ts';
import { type Check, fail, ok } from './check.ts';

/** The stack has this check's output only once its first deploy has succeeded, so opening the intake is safe. */
export const checkIntake: Check = async (patient) => {
  const { aws, outputs } = patient.needAccount();
  const { region } = await patient.needApi();
  const urls = (await outputs())('IntakeQueues').split(' ');
  const { ListQueueTagsCommand, SQSClient } = await import('@aws-sdk/client-sqs');
  // By default the SDK would go to the host in a queue's URL, and not to the endpoint that the user has set.
  class IntakeClient extends SQSClient {
    constructor(config: object) {
      super({ ...config, useQueueUrlAsEndpoint: false });
    }
  }
  async function isClosed(QueueUrl: string): Promise<boolean> {
    const { Tags = {} } = await aws.call("read the intake's tags", [IntakeClient], (client) =>
      client.send(new ListQueueTagsCommand({ QueueUrl })),
    );
    return CLOSED_QUEUE_TAG in Tags;
  }
  // Just after the first deploy, the event that opens them may be on its way.
  const isOpen = async (): Promise<true | undefined> =>
    !(await Promise.all(urls.map(isClosed))).includes(true) || undefined;
  if (await poll(patient.patienceMs, isOpen)) return ok("Home's intake is open.");
  return fail(
    "Home's intake is still closed, so the direct door and publishing fail. CloudFormation's event for the end of the " +
      "first deploy didn't open it, and a deploy that changes nothing sends no other. To open it, run: " +
      `for url in ${urls.join(' ')}; do aws sqs untag-queue --region ${region} --queue-url $url --tag-keys ${CLOSED_QUEUE_TAG}; done`,
  );
};
