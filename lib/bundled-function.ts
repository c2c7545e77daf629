import { Duration, RemovalPolicy, Stack } from 'aws-cdk-lib';
import { type IGrantable, PolicyStatement, Role, ServicePrincipal } from 'aws-cdk-lib/aws-iam';
import {
  Architecture,
  Function,
  type FunctionOptions,
  type IFunction,
  Runtime,
  Tracing,
} from 'aws-cdk-lib/aws-lambda';
import { LogGroup } from 'aws-cdk-lib/aws-logs';
import { Construct } from 'constructs';
import type { Config } from '../lambdas/contract/config/index.ts';
import type { EnvName } from '../lambdas/contract/env.ts';
import { anyKey } from './account/any-key.ts';
import { acknowledge } from './acknowledge.ts';
import { bundleCode } from './bundle-code.ts';
import { splitBaked } from './deploy-time-urls.ts';
import { SafeDeploy } from './safe-deploys.ts';

const WILDCARD_REASON =
  "Wildcards cover the keys in the stack's own buckets, the suffix of a secret's ARN, a KMS key that a rollback took away, and actions that take no resource.";

export interface BundledFunctionProps {
  /** Its file's name in `lambdas/functions`. */
  readonly bundle: string;
  readonly description: string;
  readonly config: Config;
  /** What the function reads with `readBakedConfig`. */
  readonly baked: unknown;
  readonly timeoutSeconds: number;
  /** @default 512 */
  readonly memoryMb?: number;
  /** The home stack's name, which metrics carry. @default the name of this function's stack */
  readonly homeStackName?: string;
  /** @default none */
  readonly options?: FunctionOptions;
}

/** A shipped bundle with its own log group and a role that starts with nothing else. */
export class BundledFunction extends Construct implements IGrantable {
  readonly function: Function;
  readonly grantPrincipal: Role;
  readonly hasDeployTimeUrls: boolean;
  private readonly createTarget: () => IFunction;
  private createdTarget?: IFunction;

  constructor(scope: Construct, id: string, props: BundledFunctionProps) {
    super(scope, id);
    const { config } = props;
    const { literal, environment } = splitBaked(props.baked);
    this.hasDeployTimeUrls = Object.keys(environment).length > 0;
    const logGroup = new LogGroup(this, 'Logs', {
      retention: config.logRetentionDays,
      removalPolicy: RemovalPolicy.DESTROY,
    });
    this.grantPrincipal = new Role(this, 'Role', { assumedBy: new ServicePrincipal('lambda.amazonaws.com') });
    this.function = new Function(this, 'Function', {
      description: props.description,
      runtime: Runtime.NODEJS_24_X,
      architecture: Architecture.ARM_64,
      handler: 'index.handler',
      code: bundleCode(props.bundle, literal),
      environment,
      timeout: Duration.seconds(props.timeoutSeconds),
      memorySize: props.memoryMb ?? 512,
      role: this.grantPrincipal,
      logGroup,
      ...(config.tracing && { tracing: Tracing.ACTIVE }),
      ...props.options,
    });
    const stackName = props.homeStackName ?? Stack.of(this).stackName;
    this.createTarget = () =>
      config.safeDeploys.enabled
        ? new SafeDeploy(this, 'Deploy', { fn: this.function, stackName, config }).alias
        : this.function;
    logGroup.grantWrite(this);
    acknowledge(this.grantPrincipal, 'AwsSolutions-IAM5', WILDCARD_REASON);
    acknowledge(this.function, 'AwsSolutions-L1', 'The bundles are built and tested for this runtime.');
    this.setEnv('STACK_NAME', stackName);
  }

  /** What triggers invoke: the function, or with safe deploys its alias. */
  get target(): IFunction {
    return (this.createdTarget ??= this.createTarget());
  }

  setEnv(name: EnvName, value: string): void {
    this.function.addEnvironment(name, value);
  }

  /** For a function that reads a queue or a bucket. */
  allowAnyKey(): void {
    this.grantPrincipal.addToPrincipalPolicy(new PolicyStatement(anyKey(this)));
  }

  allow(actions: readonly string[], ...resources: string[]): void {
    this.grantPrincipal.addToPrincipalPolicy(new PolicyStatement({ actions: [...actions], resources }));
  }
}
