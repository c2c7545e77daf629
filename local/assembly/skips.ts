import { CLOCKS_RESOURCE_TYPE } from '../../lambdas/contract/clocks.ts';
import { LocalError } from '../errors.ts';
import type { Resource } from './deployment.ts';
import type { ResourceDefinition, StackArtifact, Template } from './read.ts';
import { isCustom, isInert, RULE_TYPE, RUNNING_TYPES, SKIPPED_TYPE } from './resource-types.ts';

const pathOf = (stack: string, id: string, { Metadata }: ResourceDefinition): string =>
  String(Metadata?.['aws:cdk:path'] ?? `${stack}/${id}`).replace(/\/(Resource|Default)$/, '');

function whyUnrunnable(
  { Type, Properties = {} }: ResourceDefinition,
  template: Template,
): string | undefined {
  if (Type === 'AWS::Lambda::Function')
    return String(Properties.Runtime).startsWith('nodejs') || typeof Properties.Runtime === 'object'
      ? undefined
      : 'only Node.js functions run here.';
  if (!isCustom(Type))
    return Object.hasOwn(RUNNING_TYPES, Type) || (isInert(Type) && Type !== RULE_TYPE)
      ? undefined
      : `${Type} does not run here.`;
  if (Type.startsWith('Custom::Hookhold')) return undefined;
  // The CDK's own providers work on the real AWS, and answer only over HTTPS.
  const [id = ''] =
    (Properties.ServiceToken as { 'Fn::GetAtt'?: string[] } | undefined)?.['Fn::GetAtt'] ?? [];
  const provider = template.Resources?.[id];
  const isTeams =
    provider?.Type === 'AWS::Lambda::Function' &&
    !whyUnrunnable(provider, template) &&
    !/framework-|Provider\/Handler$|[\da-f]{8}-?[\da-f]{4}-?[\da-f]{4}/i.test(pathOf('', id, provider));
  return isTeams ? undefined : 'its provider does not run here.';
}

/** Leaves out what a team's app has beside Hookhold and the local stack can't run. Hookhold's own must run. */
export class Skips {
  /** By construct path. */
  readonly reasons = new Map<string, string>();
  /** The stacks to run. */
  readonly artifacts: readonly StackArtifact[];
  private readonly enabled: boolean;
  /** The construct path of each gateway, with a slash at its end. */
  private readonly gateways: readonly string[];

  constructor(artifacts: readonly StackArtifact[], enabled: boolean) {
    this.enabled = enabled;
    this.gateways = artifacts.flatMap(({ name, template }) =>
      Object.entries(template.Resources ?? {})
        .filter(([, { Type }]) => Type === CLOCKS_RESOURCE_TYPE)
        .map(([id, definition]) => pathOf(name, id, definition).replace(/Clocks\/Start$/, '')),
    );
    const exported = artifacts.flatMap(({ template }) =>
      Object.values(template.Outputs ?? {}).map((output) => output.Export?.Name),
    );
    this.artifacts = enabled ? artifacts.map((each) => this.prune(each, exported)) : artifacts;
  }

  /** What `start` makes of a resource, or nothing if it refuses one that may be left out. */
  attempt<Started>({ path }: Resource, start: () => Started): Started[] {
    try {
      return [start()];
    } catch (error) {
      if (!(error instanceof LocalError && this.maySkip(path))) throw error;
      this.reasons.set(path, error.message.replace(/^The local stack cannot run \S+ /, ''));
      return [];
    }
  }

  private maySkip(path: string): boolean {
    const isOurs =
      this.gateways.some((gateway) => path.startsWith(gateway)) ||
      /-Edge\/Distribution$|\/Hookhold-[^/]+\/.+\//.test(path);
    return this.enabled && !isOurs;
  }

  private prune(artifact: StackArtifact, exported: readonly unknown[]): StackArtifact {
    const standIn = (kind: string, name: string): string => {
      this.reasons.set(`${artifact.name}/${name}`, `this ${kind} has no value here.`);
      return `${name}.invalid`;
    };
    const template = JSON.parse(JSON.stringify(artifact.template), (_key, value: unknown) => {
      const name = (value as { 'Fn::ImportValue'?: unknown } | null)?.['Fn::ImportValue'];
      return typeof name === 'string' && !exported.includes(name) ? standIn('import', name) : value;
    }) as Template;
    for (const [name, parameter] of Object.entries(template.Parameters ?? {}))
      parameter.Default ??= standIn('parameter', name);

    for (const [id, definition] of Object.entries(artifact.template.Resources ?? {})) {
      const path = pathOf(artifact.name, id, definition);
      const reason = this.maySkip(path) ? whyUnrunnable(definition, artifact.template) : undefined;
      if (reason === undefined || !template.Resources) continue;
      // It stays in the template, so that whatever refers to it gets a made-up name.
      template.Resources[id] = { Type: SKIPPED_TYPE, Metadata: definition.Metadata };
      this.reasons.set(path, reason);
    }
    return { ...artifact, template };
  }
}
