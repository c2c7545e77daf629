import {
  type Change,
  ChangeResourceRecordSetsCommand,
  ListResourceRecordSetsCommand,
  type ResourceRecordSet,
  type ResourceRecordSetRegion,
  type Route53Client,
} from '@aws-sdk/client-route-53';
import type { DoorRecord, SharedName } from '../contract/shared-records.ts';

function recordSet(Name: string, record: DoorRecord): ResourceRecordSet {
  const { Region, HealthCheckId, TargetName, TargetZoneId } = record;
  return {
    Name,
    Type: 'A',
    SetIdentifier: Region,
    Region: Region as ResourceRecordSetRegion,
    AliasTarget: { HostedZoneId: TargetZoneId, DNSName: TargetName, EvaluateTargetHealth: false },
    HealthCheckId,
  };
}

/** The latency records under this name. There is at most one for each region, so they fit in a page. */
export async function listRecords(
  client: Route53Client,
  { HostedZoneId, Name }: SharedName,
): Promise<ResourceRecordSet[]> {
  const { ResourceRecordSets = [] } = await client.send(
    new ListResourceRecordSetsCommand({ HostedZoneId, StartRecordName: Name, StartRecordType: 'A' }),
  );
  // The list starts at this name, and goes on to others.
  return ResourceRecordSets.filter((each) => each.Name === `${Name}.` && each.Type === 'A' && each.Region);
}

/** Give `removed` as they were listed, because a deletion must repeat every value. */
export async function changeRecords(
  client: Route53Client,
  { HostedZoneId, Name }: SharedName,
  removed: readonly ResourceRecordSet[],
  added: readonly DoorRecord[],
): Promise<void> {
  const Changes = [
    ...removed.map((each): Change => ({ Action: 'DELETE', ResourceRecordSet: each })),
    ...added.map((each): Change => ({ Action: 'CREATE', ResourceRecordSet: recordSet(Name, each) })),
  ];
  if (Changes.length > 0)
    await client.send(new ChangeResourceRecordSetsCommand({ HostedZoneId, ChangeBatch: { Changes } }));
}
