import pLimit from 'p-limit';
import { STANDBY_ERASURES_PREFIX } from '../contract/regions.ts';
import { allFinished } from '../platform/batching.ts';
import type { BodyStore } from '../platform/bodies.ts';
import type { Erasure } from './eraser.ts';

const REQUESTS_PER_TICK = 200;
const AT_ONCE = 20;

const prefixFor = (region: string): string => `${STANDBY_ERASURES_PREFIX}${region}/`;

/**
 * Home can't reach a standby's body bucket, so it leaves each standby a request in its own. The key says it all.
 * A request is newer than the bodies that it covers, so they expire before it does.
 */
export async function askStandbys(
  homeBodies: BodyStore,
  regions: readonly string[],
  { eventId, at }: Erasure,
): Promise<void> {
  await allFinished(
    regions.map((region) => homeBodies.put(`${prefixFor(region)}${eventId}/${at}`, Buffer.from('{}'))),
  );
}

/** In a standby: erases the bodies that home has asked it to. A request goes last, so a failure only delays it. */
export async function eraseAsAsked(homeBodies: BodyStore, bodies: BodyStore, region: string): Promise<void> {
  const prefix = prefixFor(region);
  const keys = await homeBodies.keysUnder(prefix, REQUESTS_PER_TICK);
  const limit = pLimit(AT_ONCE);
  const erase = async (key: string): Promise<void> => {
    const [eventId = '', at] = key.slice(prefix.length).split('/');
    await bodies.eraseUnder(eventId, Number(at));
    await homeBodies.delete(key);
  };
  await allFinished(keys.map((key) => limit(erase, key)));
}
