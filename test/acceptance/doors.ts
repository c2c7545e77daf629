import assert from 'node:assert/strict';
import { Skipped } from '../../cli/doctor/check.ts';
import { checkReplicas, standbyDoorUrl, standbyStacks } from '../../cli/doctor/standbys.ts';
import { checkWiring } from '../../cli/doctor/wiring.ts';
import { intakeHeader, WIRING_HEADER } from '../../lambdas/contract/doors.ts';
import type { Scene } from './scene.ts';

/** Each takes an instance of its own, and together they fit a new account's quota. */
const BURST = 6;
/** CloudFront shows the edge function the first 1 MB of a body. */
const TOO_LARGE_FOR_EDGE = 1_200_000;
const EDGE_TRIES = 4;

/** A slow edge passes a request on, which is no fault. One that always does is not working. */
async function sendUntilEdgeAnswers(scene: Scene, options = {}) {
  for (let tries = 0; tries < EDGE_TRIES; tries++) {
    const event = await scene.send(await scene.edgeUrl(), options);
    if (event.door === 'edge') return event;
  }
  assert.fail(`The edge passed ${EDGE_TRIES} requests in a row on. "hookhold refusals" has the cause.`);
}

function assertAllOk(findings) {
  for (const { status, message } of [findings].flat()) assert(status === 'ok', message);
}

export async function checkColdEdge(scene: Scene) {
  const url = await scene.edgeUrl();
  const events = await Promise.all(Array.from({ length: BURST }, () => scene.send(url)));
  const slowest = Math.max(...events.map(({ tookMs }) => tookMs));
  const passedOn = events.filter(({ door }) => door !== 'edge').length;
  return `${BURST} first requests at once all arrived. The slowest took ${slowest} ms, and ${passedOn} were passed on.`;
}

export async function checkDoors(scene: Scene) {
  const { directUrl, edgeUrl, namedUrls = {} } = (await scene.ready()).source;
  assert.equal((await scene.send(directUrl)).door, 'direct');
  if (edgeUrl) await sendUntilEdgeAnswers(scene);
  // A local stack's hostnames would lead away from this machine.
  const named = scene.isLocal ? [] : Object.values(namedUrls);
  for (const url of named) await scene.send(url);
  return `An event came byte for byte through each of: ${[directUrl, edgeUrl ?? [], named].flat().join(', ')}.`;
}

export async function checkPassThrough(scene: Scene) {
  const { door, size } = await scene.send(await scene.edgeUrl(), { padding: TOO_LARGE_FOR_EDGE });
  assert.equal(door, 'direct', 'The edge took a body that it cannot have seen whole.');
  return `The edge passed ${size} bytes on, and all of them arrived.`;
}

export async function checkOriginHeaders(scene: Scene) {
  await sendUntilEdgeAnswers(scene, { headers: { [WIRING_HEADER]: '{}', [intakeHeader(0)]: '{}' } });
  assertAllOk(await checkWiring(scene.patient));
  return "The edge has home's wiring from its origin headers, and ignores a sender's headers of those names.";
}

export async function checkReplica(scene: Scene) {
  const { patient } = scene;
  const standbys = await standbyStacks(patient);
  if (standbys.length === 0) throw new Skipped('The stack has no standby region.');
  // A standby that was just deployed may not have looked at home yet.
  const settled = await scene.eventually(async () => {
    const findings = await checkReplicas(patient);
    return findings.every(({ status }) => status === 'ok') ? findings : undefined;
  });
  assertAllOk(settled ?? (await checkReplicas(patient)));
  const { source } = await scene.ready();
  for (const [region, stack] of standbys) {
    const event = await scene.send(`${await standbyDoorUrl(patient, region, stack)}/in/${source.id}`);
    assert.equal(event.region, region);
  }
  return `Each standby has home's secrets, verified an event, and forwarded it.`;
}
