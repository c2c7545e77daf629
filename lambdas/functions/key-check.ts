import { setTimeout as sleep } from 'node:timers/promises';
import { CloudFormationClient } from '@aws-sdk/client-cloudformation';
import type { CloudFormationCustomResourceEvent } from 'aws-lambda';
import type { KeyCheckProperties } from '../contract/key-check.ts';
import { keyObjection } from '../deploys/key-check.ts';
import { patiently } from '../deploys/patiently.ts';
import { CLIENT_OPTIONS } from '../platform/aws-clients.ts';
import { answerCloudFormation } from '../platform/custom-resource.ts';

const client = new CloudFormationClient(CLIENT_OPTIONS);

/** Runs in the deploy that first sets a key, before any store has it. */
export async function handler(event: CloudFormationCustomResourceEvent): Promise<void> {
  if (event.RequestType !== 'Create') return answerCloudFormation(event, {});
  const properties = event.ResourceProperties as unknown as KeyCheckProperties;
  const failure = await patiently(() => keyObjection(client, event.StackId, properties), sleep).catch(
    (error: unknown) => `The stack could not be read. Deploy again. ${String(error)}`,
  );
  await answerCloudFormation(event, { failure });
}
