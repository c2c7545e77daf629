import { AspectPriority, Aspects, CfnResource, type IAspect, RemovalPolicy, Stack } from 'aws-cdk-lib';
import { CfnTable } from 'aws-cdk-lib/aws-dynamodb';
import { ManagedPolicy, Role } from 'aws-cdk-lib/aws-iam';
import { CfnLogGroup } from 'aws-cdk-lib/aws-logs';
import { CfnBucket } from 'aws-cdk-lib/aws-s3';
import { CfnSchedule } from 'aws-cdk-lib/aws-scheduler';
import { CfnSecret } from 'aws-cdk-lib/aws-secretsmanager';
import { CfnTopic } from 'aws-cdk-lib/aws-sns';
import { CfnQueue } from 'aws-cdk-lib/aws-sqs';
import type { Construct, IConstruct } from 'constructs';
import type { Config } from '../../lambdas/contract/config/index.ts';
import { KEPT_SECRETS_RESOURCE_TYPE } from '../../lambdas/contract/kept-secrets.ts';
import { AlarmTopic } from '../monitoring/alarm-topic.ts';
import { KeyCheck, type KeyCheckProps } from './key-check.ts';
import type { Keys } from './keys.ts';

/** Lambda can't delete the edge function or its versions until CloudFront has dropped the replicas. */
const ALWAYS_RETAINED = /^AWS::Lambda::/;

/** The CDK makes a schedule's role at the top of the stack, outside the construct. */
function roleOf(schedule: CfnSchedule): Role | undefined {
  const { stack } = schedule;
  const arn = JSON.stringify(stack.resolve((schedule.target as CfnSchedule.TargetProperty).roleArn));
  return stack.node.children.find(
    (child): child is Role => child instanceof Role && JSON.stringify(stack.resolve(child.roleArn)) === arn,
  );
}

/**
 * Gives everything of ours the customer's key and the removal policy, so that no construct has to remember them.
 * It sets only properties that CloudFormation updates in place.
 */
export class DataRules implements IAspect {
  private readonly keys: Keys;
  private readonly removalPolicy: RemovalPolicy;
  private readonly standbyRegions: readonly string[];
  private readonly policies = new Map<Stack, ManagedPolicy>();
  private readonly checks = new Map<Stack, Construct>();
  private readonly keyless = new Set<IConstruct | undefined>();

  constructor(keys: Keys, config: Config) {
    this.keys = keys;
    this.removalPolicy = config.removalPolicy as RemovalPolicy;
    this.standbyRegions = config.standbyRegions;
  }

  /** Applies to these and to all that is ever added under them. */
  cover(...scopes: IConstruct[]): void {
    for (const scope of scopes) Aspects.of(scope).add(this, { priority: AspectPriority.MUTATING });
  }

  /** Leaves this store the encryption that it was made with. */
  withholdKey(store: IConstruct): void {
    this.keyless.add(store.node.defaultChild);
  }

  /** Lets the covered roles of the stack of `scope` use the keys, and has its deploy check that they are safe to set. */
  grantKeys(scope: Construct, props: KeyCheckProps): void {
    const statement = this.keys.statementFor(scope);
    if (!statement) return;
    const stack = Stack.of(scope);
    this.policies.set(stack, new ManagedPolicy(scope, 'KeyAccess', { statements: [statement] }));
    // With only previous keys no store waits for the check, and nothing is written under them.
    if (this.keys.arnFor(scope) === undefined) return;
    const check = new KeyCheck(scope, 'KeyCheck', props);
    this.checks.set(stack, check.resource);
    this.cover(check);
  }

  visit(node: IConstruct): void {
    const role = node instanceof CfnSchedule ? roleOf(node) : node;
    if (role instanceof Role) this.policies.get(role.stack)?.attachToRole(role);
    if (!CfnResource.isCfnResource(node)) return;
    if (this.takesRemovalPolicy(node)) node.applyRemovalPolicy(this.removalPolicy);

    const encrypt = this.encrypterOf(node);
    const keyArn = encrypt && this.keys.arnFor(node);
    if (!encrypt || keyArn === undefined || this.keyless.has(node)) return;
    encrypt(keyArn);
    // When a key is turned on, the roles must hold it before the first resource asks for it.
    // A log group can't wait: the roles wait for the quota's reading, whose function needs its group.
    if (node instanceof CfnLogGroup) return;
    for (const first of [this.policies.get(node.stack), this.checks.get(node.stack)])
      if (first) node.node.addDependency(first);
  }

  private takesRemovalPolicy(node: CfnResource): boolean {
    if (!node.cfnOptions.deletionPolicy?.startsWith('Retain')) return false;
    // A new queue can take events before its deploy fails, so a rollback keeps it.
    // A new secret is deleted by one, because the next try needs its name.
    if (node instanceof CfnQueue || node instanceof CfnSecret)
      return this.removalPolicy === RemovalPolicy.DESTROY;
    return !ALWAYS_RETAINED.test(node.cfnResourceType);
  }

  private encrypterOf(node: CfnResource): ((keyArn: string) => void) | undefined {
    if (node instanceof CfnTable)
      return (kmsMasterKeyId) =>
        (node.sseSpecification = { sseEnabled: true, sseType: 'KMS', kmsMasterKeyId });
    if (node instanceof CfnQueue)
      return (kmsMasterKeyId) => Object.assign(node, { kmsMasterKeyId, sqsManagedSseEnabled: undefined });
    // An alarm holds no event data, and must get out when the key itself is the trouble.
    if (node instanceof CfnTopic && !(node.node.scope instanceof AlarmTopic))
      return (keyArn) => (node.kmsMasterKeyId = keyArn);
    if (node instanceof CfnLogGroup) return (keyArn) => (node.kmsKeyId = keyArn);
    if (node instanceof CfnBucket) {
      return (kmsMasterKeyId) => {
        const serverSideEncryptionByDefault = { sseAlgorithm: 'aws:kms', kmsMasterKeyId };
        // A bucket key spares a call to KMS for each object.
        const rule = { serverSideEncryptionByDefault, bucketKeyEnabled: true };
        node.bucketEncryption = { serverSideEncryptionConfiguration: [rule] };
      };
    }
    if (node.cfnResourceType === KEPT_SECRETS_RESOURCE_TYPE) {
      return (keyArn) => {
        const replicas = this.standbyRegions.map((Region) => ({
          Region,
          KmsKeyId: this.keys.arnFor(node, Region),
        }));
        node.addPropertyOverride('KmsKeyId', keyArn);
        node.addPropertyOverride('Replicas', replicas);
      };
    }
    if (!(node instanceof CfnSecret)) return undefined;
    return (keyArn) => {
      node.kmsKeyId = keyArn;
      const replicas = node.replicaRegions as CfnSecret.ReplicaRegionProperty[] | undefined;
      node.replicaRegions = replicas?.map(({ region }) => ({
        region,
        kmsKeyId: this.keys.arnFor(node, region),
      }));
    };
  }
}
