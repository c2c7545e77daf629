import { SignatureV4 } from '@smithy/signature-v4';
import type { DoorRecord, SharedName } from '../contract/shared-records.ts';
import { Sha256 } from '../doors/aws-call.ts';

const VERSION = '2013-04-01';
const TIMEOUT_MS = 10_000;

export interface ListedRecord {
  readonly region: string;
  readonly healthCheckId?: string;
  /** As it was listed, because a deletion must repeat every value. */
  readonly xml: string;
}

const element = (name: string, ...content: string[]): string => `<${name}>${content.join('')}</${name}>`;
const textOf = (name: string, xml: string): string | undefined =>
  new RegExp(`<${name}>([^<]*)<`).exec(xml)?.[1];

/** No value needs escaping: each is a hostname, a region or an id. */
function recordXml(name: string, { Region, HealthCheckId, TargetName, TargetZoneId }: DoorRecord): string {
  return element(
    'ResourceRecordSet',
    element('Name', name),
    element('Type', 'A'),
    element('SetIdentifier', Region),
    element('Region', Region),
    element(
      'AliasTarget',
      element('HostedZoneId', TargetZoneId),
      element('DNSName', TargetName),
      element('EvaluateTargetHealth', 'false'),
    ),
    element('HealthCheckId', HealthCheckId),
  );
}

/** The two calls to Route 53 that a deploy makes. */
export class Route53 {
  private readonly endpoint: string;
  private readonly signer: SignatureV4;

  constructor(endpoint: string, credentials: ConstructorParameters<typeof SignatureV4>[0]['credentials']) {
    this.endpoint = endpoint;
    this.signer = new SignatureV4({ service: 'route53', region: 'us-east-1', credentials, sha256: Sha256 });
  }

  /** The latency records under this name. There is at most one for each region, so they fit in a page. */
  async list({ HostedZoneId, Name }: SharedName): Promise<ListedRecord[]> {
    // The list starts at this name, and goes on to others.
    const page = await this.call(HostedZoneId, { name: Name, type: 'A', maxitems: '100' });
    return (page.match(/<ResourceRecordSet>.*?<\/ResourceRecordSet>/gs) ?? []).flatMap((xml) => {
      const region = textOf('Region', xml);
      const isWanted = textOf('Name', xml) === `${Name}.` && textOf('Type', xml) === 'A';
      return isWanted && region ? { region, healthCheckId: textOf('HealthCheckId', xml), xml } : [];
    });
  }

  async change(
    { HostedZoneId, Name }: SharedName,
    removed: readonly ListedRecord[],
    added: readonly DoorRecord[],
  ): Promise<void> {
    const changes = [
      ...removed.map(({ xml }) => element('Change', element('Action', 'DELETE'), xml)),
      ...added.map((record) => element('Change', element('Action', 'CREATE'), recordXml(Name, record))),
    ];
    if (changes.length === 0) return;
    const batch = element('ChangeBatch', element('Changes', ...changes));
    const root = 'ChangeResourceRecordSetsRequest';
    await this.call(
      HostedZoneId,
      {},
      `<${root} xmlns="https://route53.amazonaws.com/doc/${VERSION}/">${batch}</${root}>`,
    );
  }

  private async call(zoneId: string, query: Record<string, string>, body?: string): Promise<string> {
    const url = new URL(`/${VERSION}/hostedzone/${zoneId}/rrset`, this.endpoint);
    url.search = new URLSearchParams(query).toString();
    const { protocol, hostname, host, pathname: path } = url;
    const method = body === undefined ? 'GET' : 'POST';
    const given = { host, ...(body !== undefined && { 'content-type': 'application/xml' }) };
    const { headers } = await this.signer.sign({
      method,
      protocol,
      hostname,
      path,
      query,
      body,
      headers: given,
    });
    const response = await fetch(url, { method, headers, body, signal: AbortSignal.timeout(TIMEOUT_MS) });
    const text = await response.text();
    if (!response.ok)
      throw new Error(`Route 53 answered ${response.status}: ${textOf('Message', text) ?? text}`);
    return text;
  }
}
