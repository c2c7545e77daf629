import { arnOf } from '../../assembly/resource-types.ts';
import type { Emulators } from '../../emulators/index.ts';
import type { Reply } from '../../emulators/thread.ts';
import { AwsError, inRegion, jsonReply, replyJson, type Service, targetAction } from '../call.ts';
import type { QueueTags } from '../queue-tags.ts';
import {
  attributeProblem,
  checkBatchIds,
  identifierProblem,
  type MessageAttributes,
  messageBytes,
} from './message-limits.ts';

const MAX_DELAY_SECONDS = 900;
const POLL_STEP_SECONDS = 0.05;
const MAX_ATTRIBUTES = 10;
const MAX_BATCH_BYTES = 1024 * 1024;
const MESSAGE_ACTIONS = /^(ReceiveMessage|(SendMessage|DeleteMessage|ChangeMessageVisibility)(Batch)?)$/;

interface Entry {
  readonly Id?: string;
  readonly MessageBody?: string;
  readonly DelaySeconds?: number;
  readonly MessageGroupId?: string;
  readonly MessageDeduplicationId?: string;
  readonly MessageAttributes?: MessageAttributes;
}

interface Input extends Entry {
  readonly QueueUrl?: string;
  readonly QueueName?: string;
  readonly Entries?: readonly Entry[];
  readonly WaitTimeSeconds?: number;
  readonly Tags?: Readonly<Record<string, string>>;
  readonly TagKeys?: readonly string[];
}

function entryProblem(entry: Entry, fifo: boolean): string | undefined {
  const { DelaySeconds: delay = 0, MessageAttributes: attributes = {} } = entry;
  if (!Number.isInteger(delay) || delay < 0 || delay > MAX_DELAY_SECONDS)
    return `Value ${delay} for parameter DelaySeconds is invalid. It must be from 0 to ${MAX_DELAY_SECONDS}.`;
  if (fifo && delay > 0) return 'DelaySeconds is not valid for a FIFO queue.';
  if (!fifo && entry.MessageDeduplicationId !== undefined)
    return 'MessageDeduplicationId is only for FIFO queues.';
  if (Object.keys(attributes).length > MAX_ATTRIBUTES)
    return `A message has at most ${MAX_ATTRIBUTES} attributes.`;
  return (
    attributeProblem(attributes) ??
    identifierProblem('MessageGroupId', entry.MessageGroupId) ??
    identifierProblem('MessageDeduplicationId', entry.MessageDeduplicationId)
  );
}

export function sqs(emulators: Emulators, tags: QueueTags): Service {
  return {
    part: 'sqs',
    protocol: 'json',
    denial: ['AccessDenied', 403],
    read(request) {
      const action = targetAction(request);
      const input = JSON.parse(request.body.toString()) as Input;
      const name = input.QueueName ?? input.QueueUrl?.split('/').at(-1) ?? '*';
      const resource = arnOf('sqs', request.region, name);
      const fifo = name.endsWith('.fifo');
      const entries = action.endsWith('Batch') ? (input.Entries ?? []) : undefined;
      const emulator = (): NonNullable<ReturnType<typeof emulators.messaging.get>> =>
        inRegion(emulators.messaging, request.region, 'QueueDoesNotExist');

      async function perform(changes: Input = {}): Promise<Reply> {
        const { output = '', code, message = '' } = await emulator().call(action, { ...input, ...changes });
        if (code) throw new AwsError(code, message);
        return { status: 200, body: output };
      }

      async function receive(): Promise<Reply> {
        const deadline = performance.now() + Math.min(input.WaitTimeSeconds ?? 0, 20) * 1000;
        for (;;) {
          const reply = await perform({ WaitTimeSeconds: 0 });
          const secondsLeft = (deadline - performance.now()) / 1000;
          if (reply.body !== '{}' || secondsLeft <= 0) return reply;
          // In short steps, because the emulator's timers don't follow a clock that is hurried.
          while (
            performance.now() < deadline &&
            !(await emulator().untilReceivable(name, POLL_STEP_SECONDS))
          );
          if (request.abandoned()) return reply;
        }
      }

      /** A bad entry fails alone, in an answer whose status is 200. */
      async function sendBatch(all: readonly Entry[], fails: (position: number) => boolean): Promise<Reply> {
        const failed: object[] = [];
        const Entries = all.filter((entry, position) => {
          const { Id } = entry;
          const Message = entryProblem(entry, fifo);
          if (Message) failed.push({ Id, SenderFault: true, Code: 'InvalidParameterValue', Message });
          else if (fails(position))
            failed.push({ Id, SenderFault: false, Code: 'InternalError', Message: 'A fault.' });
          else return true;
        });
        if (failed.length === 0) return perform();
        const output = Entries.length > 0 ? replyJson<{ Failed?: object[] }>(await perform({ Entries })) : {};
        return jsonReply({ Successful: [], ...output, Failed: [...(output.Failed ?? []), ...failed] });
      }

      return {
        action,
        needs: [
          {
            action: `sqs:${action.replace(/Batch$/, '')}`,
            resource,
            context: {
              ...tags.contextOf(resource, input.Tags),
              ...(input.TagKeys && { 'aws:TagKeys': input.TagKeys }),
            },
          },
        ],
        isLongPoll: (input.WaitTimeSeconds ?? 0) > 0,
        mayRepeatMessages: action === 'ReceiveMessage' && !fifo,
        check() {
          const problem = action === 'SendMessage' ? entryProblem(input, fifo) : undefined;
          if (problem) throw new AwsError('InvalidParameterValue', problem);
          if (!entries) return;
          checkBatchIds(entries.map(({ Id }) => Id));
          const bytes = entries.reduce(
            (sum, entry) => sum + messageBytes(entry.MessageBody, entry.MessageAttributes),
            0,
          );
          if (bytes > MAX_BATCH_BYTES)
            throw new AwsError('BatchRequestTooLong', `A batch holds at most ${MAX_BATCH_BYTES} bytes.`);
        },
        send() {
          const { method, url, headers, body } = request;
          if (action === 'ListQueueTags') return Promise.resolve(jsonReply({ Tags: tags.of(resource) }));
          // fauxqs would store the queue anew, which drops its messages from the disk.
          if (action === 'TagQueue' || action === 'UntagQueue') {
            tags.add(resource, input.Tags ?? {});
            tags.remove(resource, input.TagKeys ?? []);
            return Promise.resolve(jsonReply({}));
          }
          if (!MESSAGE_ACTIONS.test(action)) return emulator().request({ method, url, headers, body });
          if (entries) return sendBatch(entries, () => false);
          return action === 'ReceiveMessage' ? receive() : perform();
        },
        sendPartly: entries && ((fails) => sendBatch(entries, fails)),
      };
    },
  };
}
