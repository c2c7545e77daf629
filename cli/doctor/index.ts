import { checkAlarms } from './alarms.ts';
import { checkApi } from './api.ts';
import { asFinding, type Check } from './check.ts';
import { checkClocks } from './clocks.ts';
import { checkDoors } from './doors.ts';
import { checkIntake } from './intake.ts';
import { checkPipeline } from './pipeline.ts';
import { checkQuota } from './quota.ts';
import { checkRefusals } from './refusals.ts';
import { checkSecrets } from './secrets.ts';
import { checkReplicas, checkStandbyDoors } from './standbys.ts';
import { checkSubscribers } from './subscribers.ts';
import { checkWiring } from './wiring.ts';

/** They run at once, and are printed in this order. None may send anything to a real subscriber. */
export const CHECKS: Readonly<Record<string, Check>> = {
  api: checkApi,
  secrets: checkSecrets,
  replicas: checkReplicas,
  quota: checkQuota,
  intake: checkIntake,
  doors: async (patient) =>
    [await checkDoors(patient), await checkStandbyDoors(patient).catch(asFinding)].flat(),
  wiring: checkWiring,
  pipeline: checkPipeline,
  clocks: checkClocks,
  alarms: checkAlarms,
  refusals: checkRefusals,
  subscribers: checkSubscribers,
};
