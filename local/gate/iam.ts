import type { Deployment } from '../assembly/deployment.ts';

type OneOrMore = string | readonly string[];

export interface Statement {
  readonly Effect: string;
  readonly Principal?: '*' | { readonly AWS?: OneOrMore; readonly Service?: OneOrMore };
  readonly Action?: OneOrMore;
  readonly NotAction?: OneOrMore;
  readonly Resource?: OneOrMore;
  readonly NotResource?: OneOrMore;
  readonly Condition?: Readonly<Record<string, Readonly<Record<string, OneOrMore>>>>;
}

interface Policy {
  readonly PolicyDocument: { readonly Statement: Statement | readonly Statement[] };
  readonly Roles?: readonly string[];
}

/** One thing that a call needs to be allowed. */
export interface Access {
  readonly action: string;
  readonly resource: string;
  /** The condition keys that the call has. */
  readonly context?: Readonly<Record<string, readonly string[]>>;
}

const patterns = new Map<string, RegExp>();

export function matchesWildcard(pattern: string, text: string): boolean {
  let compiled = patterns.get(pattern);
  if (!compiled) {
    const source = pattern
      .replace(/[.+^${}()|[\]\\]/g, '\\$&')
      .replaceAll('?', '.')
      .replaceAll('*', '.*');
    patterns.set(pattern, (compiled = new RegExp(`^${source}$`, 's')));
  }
  return compiled.test(text);
}

function listed(list: OneOrMore | undefined, matches: (pattern: string) => boolean): boolean {
  return typeof list === 'string' ? matches(list) : (list?.some(matches) ?? false);
}

/** A condition that this cannot judge counts against the caller. */
function meetsConditions({ Condition = {}, Effect }: Statement, { action, context = {} }: Access): boolean {
  return Object.entries(Condition).every(([operator, keys]) =>
    Object.entries(keys).every(([key, expected]) => {
      const [, quantifier, test] =
        /^(ForAllValues:|ForAnyValue:)?(?:String|Arn)(Equals|Like)$/.exec(operator) ?? [];
      const values = context[key];
      // A call to a queue has a key for each of its tags, so a missing one is a tag that it doesn't have.
      if (test && !quantifier && !values && action.startsWith('sqs:') && key.startsWith('aws:ResourceTag/'))
        return false;
      if (!test || !values) return Effect === 'Deny';
      const passes = (value: string): boolean =>
        listed(expected, (pattern) =>
          test === 'Like' ? matchesWildcard(pattern, value) : pattern === value,
        );
      return quantifier === 'ForAllValues:' ? values.every(passes) : values.some(passes);
    }),
  );
}

function covers(statement: Statement, access: Access): boolean {
  const action = (pattern: string): boolean =>
    matchesWildcard(pattern.toLowerCase(), access.action.toLowerCase());
  const resource = (pattern: string): boolean => matchesWildcard(pattern, access.resource);
  return (
    (statement.NotAction ? !listed(statement.NotAction, action) : listed(statement.Action, action)) &&
    (statement.NotResource
      ? !listed(statement.NotResource, resource)
      : listed(statement.Resource, resource)) &&
    meetsConditions(statement, access)
  );
}

export class Role {
  readonly arn: string;
  private readonly statements: readonly Statement[];

  constructor(arn: string, statements: readonly Statement[]) {
    this.arn = arn;
    this.statements = statements;
  }

  allows(access: Access): boolean {
    const covering = this.statements.filter((statement) => covers(statement, access));
    return covering.length > 0 && covering.every(({ Effect }) => Effect === 'Allow');
  }
}

export const OPERATOR_ROLE = new Role('operator', [{ Effect: 'Allow', Action: '*', Resource: '*' }]);

/** The templates' roles. Policies that AWS manages, and resource policies, grant nothing here. */
export class Roles {
  private readonly deployment: Deployment;

  constructor(deployment: Deployment) {
    this.deployment = deployment;
  }

  withArn(arn: string): Role {
    const role = this.deployment.withArn(arn);
    const managed = role?.property<string[]>('ManagedPolicyArns') ?? [];
    const attached = ['AWS::IAM::Policy', 'AWS::IAM::ManagedPolicy']
      .flatMap((type) => this.deployment.ofType(type))
      .filter(
        (policy) =>
          managed.includes(policy.identity.arn) ||
          policy.property<string[]>('Roles')?.includes(arn.slice(arn.lastIndexOf('/') + 1)),
      )
      .map((policy) => policy.properties<Policy>());
    const policies = [...(role?.property<Policy[]>('Policies') ?? []), ...attached];
    return new Role(
      arn,
      policies.flatMap(({ PolicyDocument }) => PolicyDocument.Statement),
    );
  }
}
