/** What a standby region's forwarder is told about home. */
export interface HomeWiring {
  readonly region: string;
  readonly queueUrl: string;
  readonly orderedQueueUrl: string;
  readonly jobQueueUrl: string;
  readonly bodyBucket: string;
}

/** Where in its body bucket home asks the standbys to erase an event's bodies. */
export const STANDBY_ERASURES_PREFIX = 'erasures/';

/** What is baked beside the relay's bundle. */
export interface StandbyRelayConfig {
  readonly privateNetworks: readonly string[];
}

/** What a relay's invocation may take beyond the request that it makes: a cold start, and the journey. */
export const RELAY_OVERHEAD_SECONDS = 3;

/** A secret's name or ARN in a region that it is replicated to. */
export const replicaId = (id: string, region: string): string =>
  id.replace(/^(arn:[^:]+:secretsmanager:)[^:]+/, `$1${region}`);

/** A new value of this CDK context key makes the other stacks read home's values again. */
export const REWIRE_CONTEXT_KEY = 'hookhold:rewire';

/** How long the deletion of a standby's stack waits for its events to go home. */
export const INTAKE_GUARD_SECONDS = 480;

export const REPLICA_RESOURCE_TYPE = 'Custom::HookholdReplica';

/** One replica of one of home's tables. */
export interface ReplicaProperties {
  readonly TableName: string;
  readonly Region: string;
  readonly KmsKeyId?: string;
}

/** What is baked beside the forwarder's bundle. */
export interface ForwarderConfig {
  readonly eventRetentionDays: number;
  readonly peakEventsPerSecond: number;
}
