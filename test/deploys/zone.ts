// As much of Route 53 as the shared hostnames need, on loopback. Like Route 53, it refuses a whole batch for one change.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';

const tag = (name, value) => (value === undefined ? '' : `<${name}>${value}</${name}>`);
const field = (name, xml) => new RegExp(`<${name}>(.*?)</${name}>`).exec(xml)?.[1];

/** A record of a template, as Route 53 lists it. */
export const xmlOf = ({ Name, Type, SetIdentifier, Region, AliasTarget, HealthCheckId }) =>
  tag(
    'ResourceRecordSet',
    tag('Name', `${Name}.`) +
      tag('Type', Type) +
      tag('SetIdentifier', SetIdentifier) +
      tag('Region', Region) +
      tag(
        'AliasTarget',
        tag('HostedZoneId', AliasTarget.HostedZoneId) +
          tag('DNSName', AliasTarget.DNSName) +
          tag('EvaluateTargetHealth', AliasTarget.EvaluateTargetHealth ?? false),
      ) +
      tag('HealthCheckId', HealthCheckId),
  );

export async function startZones() {
  /** Each record's XML, by its zone, name and set identifier. */
  let records = new Map();
  const keyOf = (zone, xml) => `${zone} ${field('Name', xml)} ${field('SetIdentifier', xml)}`;

  function change(zone, changes) {
    const next = new Map(records);
    for (const [action, xml] of changes) {
      const key = keyOf(zone, xml);
      if (action === 'CREATE' ? next.has(key) : next.get(key) !== xml)
        throw new Error(`${action} refused: ${key}`);
      if (action === 'CREATE') next.set(key, xml);
      else next.delete(key);
    }
    records = next;
  }

  async function answer(request) {
    const { pathname, searchParams } = new URL(request.url, 'http://localhost');
    const [, zone] = /^\/2013-04-01\/hostedzone\/(\w+)\/rrset\/?$/.exec(pathname);
    if (request.method === 'GET') {
      const from = `${zone} ${searchParams.get('name')}.`;
      const listed = [...records].filter(([key]) => key.startsWith(`${zone} `) && key >= from);
      const sets = tag('ResourceRecordSets', listed.map(([, xml]) => xml).join(''));
      return tag('ListResourceRecordSetsResponse', sets);
    }
    const changes = [...(await text(request)).matchAll(/<Change><Action>(\w+)<\/Action>(.*?)<\/Change>/g)];
    if (changes.length === 0) throw new Error('A batch needs a change.');
    change(
      zone,
      changes.map(([, action, xml]) => [action, xml.replace(/\.?<\/Name>/, '.</Name>')]),
    );
    return '';
  }

  const server = createServer((request, response) =>
    answer(request).then(
      (body) => response.end(body),
      (error) =>
        response.writeHead(400).end(tag('ErrorResponse', tag('Error', tag('Message', error.message)))),
    ),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    change,
    all: () => [...records.values()].sort(),
    regionsAt: (name) =>
      [...records.values()]
        .flatMap((xml) => (field('Name', xml) === `${name}.` ? field('Region', xml) : []))
        .sort(),
    stop: () => new Promise((done) => server.close(done).closeAllConnections()),
  };
}
