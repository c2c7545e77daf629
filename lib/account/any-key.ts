import { Stack } from 'aws-cdk-lib';
import type { Construct } from 'constructs';

export interface AnyKeyAccess {
  readonly actions: string[];
  readonly resources: string[];
  readonly conditions: Record<string, Record<string, unknown>>;
}

/**
 * A message or an object keeps the key that it was written under, and a rollback takes away the grant on a new key.
 * So whatever reads them may always decrypt through those two services, with a key in the region of `scope`.
 * Its rights to each store still decide, and another account's key also has to allow it.
 * A team's role may have other stores, so `only` narrows this to one of ours.
 */
export function anyKey(scope: Construct, only?: { service: 's3' | 'sqs'; arn: string }): AnyKeyAccess {
  const services = only ? [only.service] : ['s3', 'sqs'];
  const { partition, region } = Stack.of(scope);
  return {
    actions: ['kms:Decrypt'],
    resources: [`arn:${partition}:kms:${region}:*:key/*`],
    conditions: {
      StringEquals: {
        'kms:ViaService': services.map((service) => `${service}.${region}.amazonaws.com`),
        ...(only && { [`kms:EncryptionContext:aws:${only.service}:arn`]: only.arn }),
      },
    },
  };
}
