export const HANDOVER_RESOURCE_TYPE = 'Custom::HookholdHandover';
export const QUEUE_NAME_RESOURCE_TYPE = 'Custom::HookholdQueueName';

/** Marks a subscribed function's queue, which the archiver may empty once the subscriber is gone. */
export const SUBSCRIBER_QUEUE_TAG = 'hookhold:subscriber-of';

/** While a queue has this tag, IAM lets no door, admin API or publisher send to it. */
export const CLOSED_QUEUE_TAG = 'hookhold:closed';

/** A queue that an upgrade may create, and the one that takes its messages if that is rolled back. Both are ARNs. */
export interface Handover {
  readonly From: string;
  readonly To: string;
  /** Set if `From` holds what `publish()` sends. CloudFormation passes it on as text. */
  readonly Published?: 'true';
}

export interface HandoverProperties {
  readonly Queues: readonly Handover[];
  /** Only home has SNS subscribers. */
  readonly Subscribers?: {
    /** How the ARN of a subscriber's DLQ starts, and how it ends if 0.1.0 made it in this stack. */
    readonly Prefix: string;
    readonly ReleasedSuffix: string;
    /** The ARN of the stack's own DLQ, for the messages of a subscriber that the rollback removes. */
    readonly DeadLetters: string;
  };
  /** The ARNs of home's queues that take new events, with the main one first. */
  readonly Intake?: readonly string[];
}

/** A queue that a rollback has left with no consumer. */
export interface Abandoned extends Handover {
  /** Set if the rollback removes the SNS subscriber whose queue this is. */
  readonly isSubscribers?: boolean;
}

export interface HandoverRequest {
  readonly stackId: string;
  readonly handOver: HandoverProperties;
  /** They are looked for only once. A later deploy's new queues have no trigger at first, and would pass for them. */
  readonly abandoned?: readonly Abandoned[];
}

/** What the queue keeper is asked to do after a deploy has ended. It asks itself again until that is done. */
export type KeeperRequest = { readonly open: readonly string[] } | HandoverRequest;

/** Tells a standby's forwarder where earlier deploys of its stack may have left queues. */
export interface IntakeArns {
  readonly prefix: string;
  readonly present: readonly string[];
}
