import { CfnOutput, Stack } from 'aws-cdk-lib';
import { DomainName, EndpointType, SecurityPolicy } from 'aws-cdk-lib/aws-apigateway';
import { Certificate, CertificateValidation, type ICertificate } from 'aws-cdk-lib/aws-certificatemanager';
import { CfnRecordSet, HostedZone } from 'aws-cdk-lib/aws-route53';
import { Construct } from 'constructs';
import type { Hostnames } from '../../lambdas/contract/config/hostnames.ts';
import type { DoorRecord } from '../../lambdas/contract/shared-records.ts';
import type { DirectDoor } from '../doors/direct-door.ts';
import { share } from '../regions/sibling-stack.ts';
import { healthCheck } from './health-check.ts';

/** The primary hostname fails over to these records. No door answers under this name itself. */
export const failoverName = ({ name }: Hostnames): string => `failover.${name}`;

export const regionalName = ({ name }: Hostnames, region: string): string => `${region}.${name}`;

/** Without a zone, the deploy waits until someone adds the validation record. */
export function certificate(
  scope: Construct,
  id: string,
  [domainName, ...others]: readonly [string, ...string[]],
  hostedZoneId: string | undefined,
): Certificate {
  const zone =
    hostedZoneId === undefined ? undefined : HostedZone.fromHostedZoneId(scope, `${id}Zone`, hostedZoneId);
  return new Certificate(scope, id, {
    domainName,
    subjectAlternativeNames: others.length > 0 ? others : undefined,
    validation: CertificateValidation.fromDns(zone),
  });
}

/** The names under which one region's direct door answers, and that region's records. */
export class RegionalNames extends Construct {
  private readonly door: DirectDoor;
  private readonly healthCheckId: string;
  /** By the name of the record that leads to each. */
  private readonly targets = new Map<string, DomainName>();
  private last?: DomainName;

  constructor(door: DirectDoor, hostnames: Hostnames) {
    super(door, 'Names');
    this.door = door;
    const { name, hostedZoneId, second } = hostnames;
    const { region } = Stack.of(this);
    const ownName = regionalName(hostnames, region);
    this.healthCheckId = healthCheck(this, door.api.host, door.basePath);
    const ifHealthy = { region, setIdentifier: region, healthCheckId: this.healthCheckId };

    const shared = certificate(this, 'Certificate', [name, ownName], hostedZoneId);
    this.alias(this.serve('Own', ownName, shared), { name: ownName, hostedZoneId });
    this.alias(this.serve('Primary', name, shared), {
      name: failoverName(hostnames),
      hostedZoneId,
      ...ifHealthy,
    });
    this.output('Hostname', ownName, "This region's door. Senders post to https://<this>/in/<source>.");
    if (!second) return;

    const own = certificate(this, 'SecondCertificate', [second.name], second.hostedZoneId);
    const domain = this.serve('Second', second.name, own);
    if (second.hostedZoneId !== undefined) this.alias(domain, { ...second, ...ifHealthy });
    else this.output('SecondTarget', domain.domainNameAliasDomainName, `Point ${second.name} at this.`);
  }

  /** This region's record under a shared name, as another stack can read it. */
  shareRecord(name: string, reader: Stack): DoorRecord {
    const stack = Stack.of(this);
    const domain = this.targets.get(name) as DomainName;
    const shared = (id: string, value: string): string => share(this, `${domain.node.id}Record${id}`, value);
    reader.addStackDependency(stack);
    return {
      Region: stack.region,
      HealthCheckId: shared('Check', this.healthCheckId),
      TargetName: shared('Target', domain.domainNameAliasDomainName),
      TargetZoneId: shared('Zone', domain.domainNameAliasHostedZoneId),
    };
  }

  private serve(id: string, domainName: string, certificate: ICertificate): DomainName {
    const domain = new DomainName(this, id, {
      domainName,
      certificate,
      endpointType: EndpointType.REGIONAL,
      securityPolicy: SecurityPolicy.TLS_1_2,
      mapping: this.door.api,
    });
    // API Gateway throttles the creation of domain names hard.
    if (this.last) domain.node.addDependency(this.last);
    return (this.last = domain);
  }

  private alias(
    domain: DomainName,
    record: Omit<ConstructorParameters<typeof CfnRecordSet>[2], 'type'>,
  ): void {
    this.targets.set(record.name, domain);
    new CfnRecordSet(this, `${domain.node.id}Record`, {
      ...record,
      type: 'A',
      aliasTarget: {
        dnsName: domain.domainNameAliasDomainName,
        hostedZoneId: domain.domainNameAliasHostedZoneId,
      },
    });
  }

  private output(id: string, value: string, description: string): void {
    new CfnOutput(this, id, { value, description });
  }
}
