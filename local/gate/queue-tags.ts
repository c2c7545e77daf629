import type { Deployment } from '../assembly/deployment.ts';
import type { DataFolder } from '../data-folder.ts';
import type { Access } from './iam.ts';

type Tags = Readonly<Record<string, string>>;

export interface QueueTags {
  /** The condition keys of a call to a queue. `requested` are the tags that the call would add. */
  contextOf(arn: string, requested?: Tags): Access['context'];
  of(arn: string): Tags;
  add(arn: string, tags: Tags): void;
  remove(arn: string, keys: readonly string[]): void;
}

const KEY = 'queue-tags';

const asKeys = (kind: string, tags: Tags): Access['context'] =>
  Object.fromEntries(Object.entries(tags).map(([key, value]) => [`aws:${kind}/${key}`, [value]]));

/** A queue keeps the tags that a call gave it, and those that it had when it left the templates. */
export function queueTags(deployment: Deployment, data: DataFolder): QueueTags {
  let known: Record<string, Access['context']> | undefined;
  // Queues' names can hold secrets' values and local hosts, which are not known when the gate is made.
  function read(): Record<string, Access['context']> {
    const all = data.get<Record<string, Access['context']>>(KEY) ?? {};
    for (const queue of deployment.ofType('AWS::SQS::Queue')) {
      const tags = queue.property<{ Key: string; Value: string }[]>('Tags') ?? [];
      const { arn } = queue.identity;
      const given = Object.fromEntries(tags.map(({ Key, Value }) => [Key, Value]));
      all[arn] = { ...all[arn], ...asKeys('ResourceTag', given) };
    }
    data.set(KEY, all);
    return all;
  }
  return {
    contextOf(arn, requested) {
      const present = (known ??= read())[arn];
      if (!requested) return present;
      return { ...present, ...asKeys('RequestTag', requested), 'aws:TagKeys': Object.keys(requested) };
    },
    of(arn) {
      const keys = Object.entries((known ??= read())[arn] ?? {});
      return Object.fromEntries(
        keys.map(([key, values]) => [key.replace('aws:ResourceTag/', ''), String(values)]),
      );
    },
    add(arn, tags) {
      known ??= read();
      known[arn] = { ...known[arn], ...asKeys('ResourceTag', tags) };
      data.set(KEY, known);
    },
    remove(arn, keys) {
      known ??= read();
      const isKept = ([key]: [string, unknown]): boolean =>
        !keys.includes(key.replace('aws:ResourceTag/', ''));
      known[arn] = Object.fromEntries(Object.entries(known[arn] ?? {}).filter(isKept));
      data.set(KEY, known);
    },
  };
}
