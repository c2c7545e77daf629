import { CustomResource, Duration, type Stack } from 'aws-cdk-lib';
import { PolicyStatement } from 'aws-cdk-lib/aws-iam';
import { Construct } from 'constructs';
import type { Hostnames } from '../../lambdas/contract/config/hostnames.ts';
import {
  SHARED_RECORDS_RESOURCE_TYPE,
  type SharedName,
  type SharedRecordsProperties,
} from '../../lambdas/contract/shared-records.ts';
import { BundledFunction } from '../bundled-function.ts';
import type { DoorProps } from '../doors/wiring.ts';
import { failoverName, type RegionalNames } from './regional-names.ts';

export interface SharedRecordsProps extends Pick<DoorProps, 'config' | 'stackName' | 'homeRegion'> {
  readonly hostnames: Hostnames;
  readonly standbys: readonly RegionalNames[];
}

/**
 * A standby's stack stays as it is when its region leaves the config, and so would its records under the shared names.
 * This is in the stack that deploys last, which is still deployed then, and deletes them.
 */
export class SharedRecords extends Construct {
  readonly fn: BundledFunction;

  constructor(last: Stack, { config, stackName, homeRegion, hostnames, standbys }: SharedRecordsProps) {
    super(last, 'SharedRecords');
    this.fn = new BundledFunction(this, 'Keeper', {
      bundle: 'record-keeper',
      description: 'Takes a removed standby out of the shared hostnames, during a deploy',
      config,
      baked: {},
      timeoutSeconds: 360,
      memoryMb: 256,
      homeStackName: stackName,
    });
    const shared = (Name: string, HostedZoneId: string): SharedName => {
      const zone = `arn:${last.partition}:route53:::hostedzone/${HostedZoneId}`;
      this.fn.allow(['route53:ListResourceRecordSets'], zone);
      this.fn.grantPrincipal.addToPrincipalPolicy(
        new PolicyStatement({
          actions: ['route53:ChangeResourceRecordSets'],
          resources: [zone],
          conditions: {
            'ForAllValues:StringEquals': {
              'route53:ChangeResourceRecordSetsNormalizedRecordNames': [Name],
              'route53:ChangeResourceRecordSetsRecordTypes': ['A'],
            },
          },
        }),
      );
      return { Name, HostedZoneId, Records: standbys.map((names) => names.shareRecord(Name, last)) };
    };
    const { hostedZoneId, second } = hostnames;
    new CustomResource(this, 'Records', {
      resourceType: SHARED_RECORDS_RESOURCE_TYPE,
      serviceToken: this.fn.function.functionArn,
      // Leaves room for Lambda's two retries, and spares a failed deploy the default hour's wait.
      serviceTimeout: Duration.minutes(22),
      properties: {
        HomeRegion: homeRegion,
        Failover: shared(failoverName(hostnames), hostedZoneId),
        Second: second?.hostedZoneId === undefined ? undefined : shared(second.name, second.hostedZoneId),
      } satisfies SharedRecordsProperties,
    });
  }
}
