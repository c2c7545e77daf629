import {
  KEPT_SECRETS_RESOURCE_TYPE,
  type KeptSecretsProperties,
  type Replica,
} from '../../lambdas/contract/kept-secrets.ts';
import type { Deployment, Resource } from '../assembly/deployment.ts';
import { ACCOUNT } from '../assembly/read.ts';
import { arnOf, secretArn } from '../assembly/resource-types.ts';
import { topicSubscriptions } from '../emulators/definitions.ts';
import { tableReplicas } from '../emulators/replication.ts';
import { LocalError } from '../errors.ts';
import { type Access, Role, type Statement } from './iam.ts';

const READ = ['kms:Decrypt'];
const WRITE = ['kms:GenerateDataKey', 'kms:Decrypt'];

/** What each service asks of KMS in its caller's name, by that service's guide. */
const KEY_ACTIONS: readonly (readonly [action: RegExp, needs: readonly string[]])[] = [
  [/^dynamodb:(\w+Item|Query|Scan)$/, READ],
  [/^(sqs:ReceiveMessage|s3:GetObject|secretsmanager:GetSecretValue)$/, READ],
  [/^(sqs:SendMessage|sns:Publish|secretsmanager:(PutSecretValue|CreateSecret))$/, WRITE],
  [/^s3:PutObject$/, ['kms:GenerateDataKey']],
];

interface BucketEncryption {
  readonly ServerSideEncryptionConfiguration: readonly {
    readonly ServerSideEncryptionByDefault?: { readonly KMSMasterKeyID?: string };
  }[];
}

function keyOf(resource: Resource): string | undefined {
  const key =
    resource.property<string>('KmsMasterKeyId') ??
    resource.property<string>('KmsKeyId') ??
    resource.property<{ KMSMasterKeyId?: string }>('SSESpecification')?.KMSMasterKeyId ??
    resource.property<BucketEncryption>('BucketEncryption')?.ServerSideEncryptionConfiguration[0]
      ?.ServerSideEncryptionByDefault?.KMSMasterKeyID;
  // A key that AWS manages needs no grant.
  return key?.startsWith('arn:') && !key.includes(':alias/') ? key : undefined;
}

/** The secrets that a resource stands for. */
function secretsOf(resource: Resource): { names: readonly string[]; replicas: readonly Replica[] } {
  if (resource.type === KEPT_SECRETS_RESOURCE_TYPE) {
    const { Prefix, Secrets, Replicas } = resource.properties<KeptSecretsProperties>();
    return { names: Secrets.map(({ Path }) => `${Prefix}/${Path}`), replicas: Replicas };
  }
  const names = resource.type === 'AWS::SecretsManager::Secret' ? [resource.identity.name] : [];
  return { names, replicas: resource.property<Replica[]>('ReplicaRegions') ?? [] };
}

/** Checks the KMS grants that a call on an encrypted resource needs. Nothing is really encrypted. */
export class KeyUse {
  private readonly deployment: Deployment;
  private keysByArn: Map<string, string> | undefined;

  constructor(deployment: Deployment) {
    this.deployment = deployment;
  }

  /** The first use of a key that these accesses need, and that the role may not make. */
  denied(role: Role, needs: readonly Access[]): Access | undefined {
    this.keysByArn ??= this.findKeys();
    if (this.keysByArn.size === 0) return undefined;
    return needs
      .flatMap((need) => this.keyAccesses(need))
      .find((access) => !role.allows(access) && !this.keyPolicyAllows(role.arn, access));
  }

  /** SNS and CloudWatch Logs use a key in their own names. Only the policy of a key in the app is known. */
  checkKeyPolicies(): void {
    const { deployment } = this;
    const check = (resource: Resource | undefined, service: string, context: Access['context']): void => {
      const key = resource && keyOf(resource);
      if (!resource || !key || !deployment.withArn(key)) return;
      const action = WRITE.find(
        (each) => !this.keyPolicyAllows(service, { action: each, resource: key, context }),
      );
      if (action) throw new LocalError(`The key of ${resource.path} does not allow ${service} ${action}.`);
    };
    for (const group of deployment.ofType('AWS::Logs::LogGroup')) {
      const name = group.property<string>('LogGroupName') ?? group.identity.name;
      check(group, `logs.${group.region}.amazonaws.com`, {
        'kms:EncryptionContext:aws:logs:arn': [arnOf('logs', group.region, `log-group:${name}`)],
      });
    }
    for (const { TopicArn, Endpoint, RedrivePolicy } of topicSubscriptions(deployment)) {
      const context = { 'aws:SourceArn': [TopicArn], 'aws:SourceAccount': [ACCOUNT] };
      for (const queue of [Endpoint, RedrivePolicy?.deadLetterTargetArn ?? ''])
        check(deployment.withArn(queue), 'sns.amazonaws.com', context);
    }
  }

  private keyAccesses({ action, resource }: Access): Access[] {
    const store = resource.replace(/\/index\/.*|(?<=:::[^/]+)\/.*/s, '');
    const key = this.keysByArn?.get(store);
    if (key === undefined) return [];
    const region = key.split(':')[3];
    const service = action.replace(/:.*/, '');
    const context = {
      'kms:ViaService': [`${service}.${region}.amazonaws.com`],
      [`kms:EncryptionContext:aws:${service}:arn`]: [store],
      'kms:EncryptionContext:SecretARN': [resource],
    };
    const [, needs = []] = KEY_ACTIONS.find(([pattern]) => pattern.test(action)) ?? [];
    return needs.map((need) => ({ action: need, resource: key, context }));
  }

  private keyPolicyAllows(principal: string, access: Access): boolean {
    const policy = this.deployment
      .withArn(access.resource)
      ?.property<{ Statement: Statement[] }>('KeyPolicy');
    const statements = (policy?.Statement ?? []).filter(({ Principal = {} }) =>
      [typeof Principal === 'string' ? Principal : Object.values(Principal)]
        .flat(2)
        .some((each) => each === '*' || each === principal),
    );
    return new Role(principal, statements).allows(access);
  }

  private findKeys(): Map<string, string> {
    const keys = new Map<string, string>();
    for (const resource of this.deployment.resources) {
      const key = keyOf(resource);
      if (!key) continue;
      keys.set(resource.identity.arn, key);
      const { names, replicas } = secretsOf(resource);
      for (const { Region, KmsKeyId } of [{ Region: resource.region, KmsKeyId: key }, ...replicas])
        for (const name of names) if (KmsKeyId) keys.set(secretArn(Region, name), KmsKeyId);
    }
    for (const { TableName, Region, KmsKeyId } of tableReplicas(this.deployment))
      if (KmsKeyId) keys.set(arnOf('dynamodb', Region, `table/${TableName}`), KmsKeyId);
    return keys;
  }
}
