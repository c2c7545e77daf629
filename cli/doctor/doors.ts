import { setTimeout as sleep } from 'node:timers/promises';
import { NO_EDGE_STACK } from '../../lambdas/contract/api/wiring.ts';
import { HEALTH_PATH, type RefusalReason } from '../../lambdas/contract/doors.ts';
import { MINUTE_MS } from '../../lambdas/contract/limits.ts';
import { CommandError, isFailure } from '../shared/errors.ts';
import { listSources } from '../shared/stack-secrets.ts';
import { poll } from '../shared/waiting.ts';
import { exchange, jsonOf, reasonOf, type Reply } from '../target/http.ts';
import { noOutput } from '../target/outputs.ts';
import { asFinding, type Check, fail, type Finding, ok, type Patient, Skipped, warn } from './check.ts';

type DoorName = 'edge' | 'direct';

const HEALTH_TRIES = 4;
const HEALTH_RETRY_MS = 1100;
export const EDGE_REGION = 'us-east-1';
const EDGE_IS_OFF = 'edgeDoor.enabled is false, so senders use the direct doors.';
const DEPLOY_THE_EDGE =
  `Bootstrap ${EDGE_REGION}, and run "cdk deploy --all". If that says that your account must be verified, AWS refuses it CloudFront for now. ` +
  'Ask AWS Support, and until then set "edgeDoor": { "enabled": false }.';
const MAY_BE_CLOSED =
  'After a first deploy, this is normal for about a minute. If it lasts, run "hookhold doctor --only intake" with --stack.';
/** No source can have a dot in its name. */
const NO_SUCH_SOURCE = '/in/hookhold.doctor';
/** Leaves room for a clock here that differs from the stack's. */
const LOOK_BACK_MS = 15 * MINUTE_MS;

export async function doorUrl(patient: Patient, door: DoorName): Promise<string> {
  if (!patient.account) {
    await patient.needApi();
    const [source] = await listSources(patient);
    if (!source) throw new Skipped("With no source, the doors' URLs are known only with --stack.");
    if (door === 'edge' && source.hasEdgeDoor === false) throw new Skipped(EDGE_IS_OFF);
    const url = source[`${door}Url`];
    if (url === null)
      throw new CommandError('failed', `The API cannot read the edge stack. ${DEPLOY_THE_EDGE}`);
    return url.replace(/\/in\/[^/]+$/, '');
  }
  const output = await patient.account.outputs();
  if (door === 'direct') return output('DirectUrl');
  const stack = output('EdgeStackName');
  if (stack === NO_EDGE_STACK) throw new Skipped(EDGE_IS_OFF);
  try {
    const url = (await patient.account.aws.stackOutputs(stack, EDGE_REGION)).get('EdgeUrl');
    if (url === undefined) throw noOutput(stack, 'EdgeUrl');
    return url;
  } catch (error) {
    if (!isFailure(error, 'notFound')) throw error;
    throw new CommandError('failed', `${error.message} ${DEPLOY_THE_EDGE}`);
  }
}

/**
 * A door reports a refusal through the main queue and the router, the way that it sends an event. So a request
 * for no source traces that whole path, and is never an event that a subscriber could get.
 */
async function trace({ api, patienceMs }: Patient, url: string): Promise<boolean> {
  const query = {
    reason: 'unknown_source' satisfies RefusalReason,
    from: new Date(Date.now() - LOOK_BACK_MS).toISOString(),
  };
  const recorded = async (): Promise<number> =>
    (await api.all('GET /v1/refusals', { query })).reduce((sum, { count }) => sum + count, 0);
  const before = await recorded();
  const reply = await exchange(url + NO_SUCH_SOURCE, { method: 'POST', body: '{}' });
  if (reply.status !== 404)
    throw new CommandError('failed', `A POST got ${reply.status}: ${reasonOf(reply)}`);
  return (await poll(patienceMs, async () => (await recorded()) > before || undefined)) ?? false;
}

export const isAnsweredBy = (door: DoorName, health: Reply): boolean =>
  jsonOf<{ door?: string }>(health)?.door === door;

/** A cold edge door that is slow passes requests on to the direct door for a second, so this asks again. */
export async function healthOf(door: DoorName, url: string): Promise<Reply> {
  let health = await exchange(url + HEALTH_PATH);
  for (let tries = 1; tries < HEALTH_TRIES && health.ok && !isAnsweredBy(door, health); tries++) {
    await sleep(HEALTH_RETRY_MS);
    health = await exchange(url + HEALTH_PATH);
  }
  return health;
}

export async function checkDoor(
  patient: Patient,
  door: DoorName,
  url: string,
  isHomes = false,
): Promise<Finding> {
  const health = await healthOf(door, url);
  if (!health.ok) {
    const cannotQueue = jsonOf<{ error?: RefusalReason }>(health)?.error === 'queue_unavailable';
    const hint = cannotQueue && isHomes ? ` ${MAY_BE_CLOSED}` : '';
    return fail(`${url} answered ${health.status}: ${reasonOf(health)}${hint}`);
  }
  if (!isAnsweredBy(door, health))
    return warn(
      `${url} passes requests on. Unless edgeDoor.passThrough is set, "hookhold refusals" has the cause.`,
    );
  await patient.needApi().catch(() => {
    throw new Skipped(`${url} can queue. What follows can't be seen without the admin API.`);
  });
  if (await trace(patient, url)) return ok(`A request to ${url} came through the queue and the router.`);
  return fail(
    `${url} can queue, but a request was not routed within ${patient.patienceMs / 1000} s. Read the router's log.`,
  );
}

export const checkDoors: Check = async (patient) => {
  const findings: Finding[] = [];
  // In turn, so that one door's request is not taken for the other's.
  for (const door of ['edge', 'direct'] as const) {
    const { status, message } = await doorUrl(patient, door)
      .then((url) => checkDoor(patient, door, url, door === 'direct'))
      .catch(asFinding);
    findings.push({ status, message: `${door}: ${message}` });
  }
  return findings;
};
