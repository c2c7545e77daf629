import { Duration, RemovalPolicy } from 'aws-cdk-lib';
import { AttributeType, BillingMode, Table, TableEncryption } from 'aws-cdk-lib/aws-dynamodb';
import { BlockPublicAccess, Bucket, BucketEncryption, type LifecycleRule } from 'aws-cdk-lib/aws-s3';
import { Construct } from 'constructs';
import type { Config } from '../lambdas/contract/config/index.ts';
import type { EnvName } from '../lambdas/contract/env.ts';
import {
  DEAD_LETTERS_BY_GROUP,
  DEAD_LETTERS_BY_STATUS,
  DEAD_LETTERS_BY_TENANT,
  EXPIRING_BODY_PREFIXES,
  type IndexShape,
  JOBS_BY_DUE_TIME,
  RETENTION_TAG,
  TTL_ATTRIBUTE,
} from '../lambdas/contract/tables.ts';
import type { ObjectAction, TableAction } from '../lambdas/contract/needs.ts';
import { acknowledge } from './acknowledge.ts';
import type { BundledFunction } from './bundled-function.ts';

export class StateTable extends Table {
  private readonly envName: EnvName;
  private readonly indexes: readonly IndexShape[];

  constructor(scope: Construct, id: string, env: EnvName, indexes: readonly IndexShape[] = []) {
    // A standby's table holds nothing that its queues don't.
    const isKept = env !== 'STANDBY_TABLE';
    super(scope, id, {
      partitionKey: { name: 'pk', type: AttributeType.STRING },
      sortKey: { name: 'sk', type: AttributeType.STRING },
      billingMode: BillingMode.PAY_PER_REQUEST,
      // An AWS-owned key: encrypted at rest, with no KMS call to fail or pay for.
      encryption: TableEncryption.DEFAULT,
      timeToLiveAttribute: TTL_ATTRIBUTE,
      pointInTimeRecoverySpecification: { pointInTimeRecoveryEnabled: isKept && env !== 'DEDUPE_TABLE' },
      removalPolicy: isKept ? RemovalPolicy.RETAIN_ON_UPDATE_OR_DELETE : RemovalPolicy.DESTROY,
    });
    this.envName = env;
    this.indexes = indexes;
    for (const index of indexes) {
      this.addGlobalSecondaryIndex({
        indexName: index.name,
        partitionKey: { name: index.partitionKey, type: AttributeType.STRING },
        sortKey: { name: index.sortKey, type: AttributeType.STRING },
      });
    }
  }

  /** Tells the function where the table is, and allows it exactly these actions. */
  connect(fn: BundledFunction, actions: readonly TableAction[]): void {
    fn.setEnv(this.envName, this.tableName);
    const indexes = actions.includes('Query') ? this.indexes : [];
    fn.allow(
      actions.map((action) => `dynamodb:${action}`),
      this.tableArn,
      ...indexes.map((index) => `${this.tableArn}/index/${index.name}`),
    );
  }
}

export class StateBucket extends Bucket {
  private readonly envName: EnvName;

  constructor(scope: Construct, id: string, env: EnvName, config: Config, lifecycleRules: LifecycleRule[]) {
    super(scope, id, {
      encryption: BucketEncryption.S3_MANAGED,
      blockPublicAccess: BlockPublicAccess.BLOCK_ALL,
      enforceSSL: true,
      lifecycleRules,
      removalPolicy: config.removalPolicy as RemovalPolicy,
      // CloudFormation deletes only an empty bucket.
      autoDeleteObjects: config.removalPolicy === 'destroy',
    });
    this.envName = env;
    acknowledge(
      this,
      'AwsSolutions-S1',
      "Only the stack's own roles have access, and the admin API keeps an audit log.",
    );
  }

  /** Tells the function where the bucket is, and allows it exactly these actions. */
  connect(fn: BundledFunction, actions: readonly ObjectAction[]): void {
    fn.setEnv(this.envName, this.bucketName);
    fn.allow(
      actions.map((action) => `s3:${action}`),
      this.arnForObjects('*'),
    );
    if (actions.includes('DeleteObjectVersion')) fn.allow(['s3:ListBucketVersions'], this.bucketArn);
    if (!actions.includes('GetObject')) return;
    fn.allowAnyKey();
    // Without this, S3 reports a missing object as a denial, which reads as an outage.
    fn.allow(['s3:ListBucket'], this.bucketArn);
  }
}

/** Holds the bodies that are too large to travel in a message, for a little longer than their events. */
export function bodyBucket(scope: Construct, config: Config): StateBucket {
  const expiration = Duration.days(config.eventRetentionDays + 1);
  const rules = EXPIRING_BODY_PREFIXES.map((prefix) => ({ prefix, expiration }));
  return new StateBucket(scope, 'Bodies', 'BODY_BUCKET', config, rules);
}

export class Storage extends Construct {
  /** One row for each event id: who owns it and where it is logged. */
  readonly dedupe: StateTable;
  /** Events, deliveries, attempts and backlogs. */
  readonly log: StateTable;
  /** Subscriptions, their flow state, and other small settings. */
  readonly control: StateTable;
  /** The lease table. */
  readonly jobs: StateTable;
  readonly deadLetterIndex: StateTable;
  readonly bodies: StateBucket;
  readonly deadLetters: StateBucket;

  constructor(scope: Construct, id: string, config: Config) {
    super(scope, id);
    this.dedupe = new StateTable(this, 'Dedupe', 'DEDUPE_TABLE');
    acknowledge(this.dedupe, 'AwsSolutions-DDB3', 'It holds no event, only the place of each id in the log.');
    this.log = new StateTable(this, 'Log', 'LOG_TABLE');
    this.control = new StateTable(this, 'Control', 'CONTROL_TABLE');
    this.jobs = new StateTable(this, 'Jobs', 'JOB_TABLE', [JOBS_BY_DUE_TIME]);
    this.deadLetterIndex = new StateTable(this, 'DeadLetterIndex', 'DEAD_LETTER_TABLE', [
      DEAD_LETTERS_BY_STATUS,
      DEAD_LETTERS_BY_GROUP,
      DEAD_LETTERS_BY_TENANT,
    ]);
    this.bodies = bodyBucket(this, config);

    const { retentionDays, rules } = config.deadLetters;
    const retentions = new Set([retentionDays, ...rules.flatMap((rule) => rule.retentionDays ?? [])]);
    this.deadLetters = new StateBucket(
      this,
      'DeadLetters',
      'DEAD_LETTER_BUCKET',
      config,
      [...retentions].map((days) => ({
        tagFilters: { [RETENTION_TAG]: String(days) },
        expiration: Duration.days(days + 1),
      })),
    );
  }
}
