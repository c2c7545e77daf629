export const SHARED_RECORDS_RESOURCE_TYPE = 'Custom::HookholdSharedRecords';

/** The latency record that leads to one region's door. Its set identifier is its region. */
export interface DoorRecord {
  readonly Region: string;
  readonly HealthCheckId: string;
  readonly TargetName: string;
  readonly TargetZoneId: string;
}

/** A name that every region's door has a record under. */
export interface SharedName {
  readonly Name: string;
  readonly HostedZoneId: string;
  /** Those of the standbys that are in config. */
  readonly Records: readonly DoorRecord[];
}

export interface SharedRecordsProperties {
  readonly HomeRegion: string;
  readonly Failover: SharedName;
  /** Only if its zone is in Route 53. */
  readonly Second?: SharedName;
}
