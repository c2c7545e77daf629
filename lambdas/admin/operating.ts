import type { OPERATING_NEEDS } from '../contract/needs.ts';
import { createDeadLetterLists, createDeadLetters } from '../dead-letters/index.ts';
import { createDeliveryStorage, createFanOut } from '../delivery/index.ts';
import { createEventLog, createEventLookUp } from '../events/index.ts';
import { createIntake } from '../events/publish.ts';
import type { Jobs } from '../jobs/index.ts';
import { noticeDeadLetters } from '../notices/requests.ts';
import { createErasure } from '../personal-data/index.ts';
import type { Environment } from '../platform/environment.ts';
import type { Granted } from '../platform/resources.ts';
import { createReplay } from '../replay/index.ts';
import { createSchedules } from '../schedules/index.ts';
import { createSubscriptions } from '../subscriptions/index.ts';
import { AnswerErasure } from './answer-erasure.ts';
import { KeyStore } from './key-store.ts';

/** Connects the features whose work the admin API starts, and the job worker carries on. */
// eslint-disable-next-line @typescript-eslint/explicit-function-return-type -- Its factories name each part's type.
export function createOperating(
  granted: { readonly [Need in (typeof OPERATING_NEEDS)[number]]: Granted<Need> },
  environment: Environment,
  { jobs, jobStore }: Jobs,
) {
  const { config, telemetry } = environment;
  const subscriptions = createSubscriptions(granted.subscriptions, config, telemetry);
  const deadLetters = createDeadLetters(granted.deadLetters, environment, noticeDeadLetters(jobs, telemetry));
  const events = createEventLog(granted.eventLog, config);
  const forDelivery = { ...environment, ...subscriptions, ...deadLetters, ...events, jobs };
  const delivery = createDeliveryStorage(granted.deliveries, forDelivery);
  const deadLetterLists = createDeadLetterLists(granted.deadLetterReading);
  const lookUp = createEventLookUp(granted.eventLookUp, config, events.partitions);
  const intake = createIntake(granted.intake);
  const replay = createReplay(granted.replay, {
    ...forDelivery,
    ...delivery,
    ...lookUp,
    jobStore,
    deadLetterLists,
    fanOut: createFanOut(granted.fanOut, { ...forDelivery, ...delivery }),
  });
  const schedules = createSchedules(granted.schedules, {
    ...environment,
    ...subscriptions,
    jobs,
    jobStore,
    intake,
  });
  const erasure = createErasure(granted.erasure, {
    ...forDelivery,
    ...delivery,
    ...lookUp,
    jobStore,
    deadLetterLists,
    schedules: schedules.rows,
    keys: new KeyStore(granted.erasure.controlTable),
    answers: new AnswerErasure(granted.erasure.controlTable),
  });
  return {
    subscriptions,
    deadLetters,
    deadLetterLists,
    events,
    lookUp,
    intake,
    forDelivery,
    delivery,
    replay,
    schedules,
    erasure,
  };
}
