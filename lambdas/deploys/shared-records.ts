import type { SharedName, SharedRecordsProperties } from '../contract/shared-records.ts';
import type { ListedRecord, Route53 } from './route53.ts';

/**
 * Deletes the records of the regions that have left the config. A standby that comes back with the stack that it had
 * gets its records again from here, because CloudFormation takes them to be there still. It is safe to repeat.
 */
export async function alignRecords(
  route53: Pick<Route53, 'list' | 'change'>,
  { HomeRegion, Failover, Second }: SharedRecordsProperties,
): Promise<void> {
  const wanted = [HomeRegion, ...Failover.Records.map(({ Region }) => Region)];
  const atFailover = await route53.list(Failover);
  const stale = atFailover.filter(({ region }) => !wanted.includes(region));

  // The second name is the team's, so a record there is known for ours by the health check that it shares.
  const isStale = ({ healthCheckId }: ListedRecord): boolean =>
    healthCheckId !== undefined && stale.some((each) => each.healthCheckId === healthCheckId);
  function align(name: SharedName, present: readonly ListedRecord[]): Promise<void> {
    const missing = name.Records.filter(({ Region }) => !present.some(({ region }) => region === Region));
    return route53.change(name, present.filter(isStale), missing);
  }
  if (Second) await align(Second, await route53.list(Second));
  await align(Failover, atFailover);
}
