import { setTimeout as sleep } from 'node:timers/promises';
import { Route53Client } from '@aws-sdk/client-route-53';
import type { CloudFormationCustomResourceEvent } from 'aws-lambda';
import type { SharedRecordsProperties } from '../contract/shared-records.ts';
import { patiently } from '../deploys/patiently.ts';
import { alignRecords } from '../deploys/shared-records.ts';
import { CLIENT_OPTIONS } from '../platform/aws-clients.ts';
import { answerCloudFormation } from '../platform/custom-resource.ts';

const route53 = new Route53Client(CLIENT_OPTIONS);

/** Runs during a deploy: leaves the regions that are in config under the shared hostnames, and no others. */
export async function handler(event: CloudFormationCustomResourceEvent): Promise<void> {
  // Each record goes with its region's own stack.
  if (event.RequestType === 'Delete') return answerCloudFormation(event, {});
  const properties = event.ResourceProperties as unknown as SharedRecordsProperties;
  const failure = await patiently(() => alignRecords(route53, properties), sleep).then(
    () => undefined,
    (error: unknown) => `The standbys' DNS records could not be set. Deploy again. ${String(error)}`,
  );
  await answerCloudFormation(event, { failure });
}
