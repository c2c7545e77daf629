import { type CloudFormationClient, paginateListStackResources } from '@aws-sdk/client-cloudformation';
import type { KeyCheckProperties } from '../contract/key-check.ts';

/**
 * Refuses a key in the deploy that upgrades from 0.1.0. Its rollback would bring back roles that can't read what
 * was written under the key. Both resources wait for this check, so the stack has only what it had before the deploy.
 */
export async function keyObjection(
  client: CloudFormationClient,
  StackName: string,
  { InEveryRelease, AddedByUpgrade }: KeyCheckProperties,
): Promise<string | undefined> {
  const present = new Set<string | undefined>();
  for await (const { StackResourceSummaries = [] } of paginateListStackResources({ client }, { StackName }))
    for (const each of StackResourceSummaries)
      if (each.PhysicalResourceId) present.add(each.LogicalResourceId);
  if (!present.has(InEveryRelease) || present.has(AddedByUpgrade)) return undefined;
  return 'Upgrade from 0.1.0 without encryptionKey first, and set it in the next deploy. If this one were rolled back, 0.1.0 could not read the events that were queued under the key.';
}
