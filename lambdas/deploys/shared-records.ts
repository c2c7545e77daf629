import type { ResourceRecordSet, Route53Client } from '@aws-sdk/client-route-53';
import type { SharedName, SharedRecordsProperties } from '../contract/shared-records.ts';
import { changeRecords, listRecords } from './route53.ts';

/**
 * Deletes the records of the regions that have left the config. A standby that comes back with the stack that it had
 * gets its records again from here, because CloudFormation takes them to be there still. It is safe to repeat.
 */
export async function alignRecords(
  client: Route53Client,
  { HomeRegion, Failover, Second }: SharedRecordsProperties,
): Promise<void> {
  const wanted = [HomeRegion, ...Failover.Records.map(({ Region }) => Region)];
  const atFailover = await listRecords(client, Failover);
  const stale = atFailover.filter(({ Region = '' }) => !wanted.includes(Region));

  // The second name is the team's, so a record there is known for ours by the health check that it shares.
  const isStale = ({ HealthCheckId }: ResourceRecordSet): boolean =>
    HealthCheckId !== undefined && stale.some((each) => each.HealthCheckId === HealthCheckId);
  function align(name: SharedName, present: readonly ResourceRecordSet[]): Promise<void> {
    const missing = name.Records.filter(({ Region }) => !present.some((each) => each.Region === Region));
    return changeRecords(client, name, present.filter(isStale), missing);
  }
  if (Second) await align(Second, await listRecords(client, Second));
  await align(Failover, atFailover);
}
