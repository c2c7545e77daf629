import type { Stack } from 'aws-cdk-lib';
import { SiblingStack } from '../regions/sibling-stack.ts';

/** Deploys after the standbys where there is no edge stack. It stays when the last one goes, to drop its records. */
export class NamesStack extends SiblingStack {
  constructor(home: Stack, instanceName: string) {
    const description = `Takes the removed standbys of ${home.stackName} out of DNS`;
    super(home, { instanceName, part: 'Names', region: home.region, description });
  }
}
