import { Aws, type CfnElement, CustomResource, Duration, Stack } from 'aws-cdk-lib';
import { Construct } from 'constructs';
import { KEY_CHECK_RESOURCE_TYPE, type KeyCheckProperties } from '../../lambdas/contract/key-check.ts';
import { BundledFunction, type BundledFunctionProps } from '../bundled-function.ts';
import type { Parking } from '../parking.ts';

export interface KeyCheckProps extends Pick<BundledFunctionProps, 'config' | 'homeStackName'> {
  readonly parking: Parking;
}

/** Fails a deploy that both upgrades from 0.1.0 and sets a key. Only the deploy knows which release a stack has. */
export class KeyCheck extends Construct {
  /** Each store waits for this before it takes the key. */
  readonly resource: CustomResource;

  constructor(scope: Construct, id: string, { parking, ...common }: KeyCheckProps) {
    super(scope, id);
    const fn = new BundledFunction(this, 'Handler', {
      ...common,
      bundle: 'key-check',
      description: 'Checks that a rollback could read what is written under the key, during a deploy',
      baked: {},
      timeoutSeconds: 120,
      memoryMb: 256,
    });
    fn.allow(['cloudformation:ListStackResources'], Aws.STACK_ID);
    const idOf = ({ node }: Construct): string =>
      Stack.of(this).getLogicalId(node.defaultChild as CfnElement);
    this.resource = new CustomResource(this, 'Check', {
      resourceType: KEY_CHECK_RESOURCE_TYPE,
      serviceToken: fn.function.functionArn,
      // Leaves room for Lambda's two retries, and spares a failed deploy the default hour's wait.
      serviceTimeout: Duration.minutes(10),
      properties: {
        InEveryRelease: idOf(parking.bodies),
        AddedByUpgrade: idOf(parking.bucket),
      } satisfies KeyCheckProperties,
    });
  }
}
