import { createOperating } from '../admin/operating.ts';
import { DELIVERY_FUNCTION_TIMEOUT_SECONDS } from '../contract/limits.ts';
import type { JobMessage } from '../contract/messages.ts';
import { createDrainJobs, createLineMending } from '../delivery/index.ts';
import { createJobs, createJobWorker } from '../jobs/index.ts';
import { backlogWatch } from '../notices/backlog-watch.ts';
import { createNoticeJobs } from '../notices/index.ts';
import { noticeHealth } from '../notices/requests.ts';
import { createUploadRemoval } from '../personal-data/index.ts';
import { consumer, createConsuming } from '../platform/consumer/consumer.ts';
import { Waits } from '../platform/consumer/waits.ts';
import { readEnvironment } from '../platform/environment.ts';
import { decoderFor } from '../platform/message-schema.ts';
import { connect } from '../platform/resources.ts';
import { homeScheduleJob } from '../regions/index.ts';
import { standbyRelays } from '../regions/standby-relays.ts';
import { replayOnRecovery } from '../replay/on-recovery.ts';
import { createReconciling } from '../schedules/index.ts';

const granted = connect('job-worker');
const environment = readEnvironment('job-worker');
const { config, telemetry } = environment;
const waits = new Waits();

const { jobs, jobStore } = createJobs(granted.jobs);
const { subscriptions, deadLetterLists, intake, forDelivery, delivery, replay, schedules, erasure } =
  createOperating(granted, environment, { jobs, jobStore });
const reconciling = createReconciling(granted.scheduleDeploys, config, { rows: schedules.rows, jobs });
const lineMending = createLineMending(granted.lineMending, { ...forDelivery, ...delivery, jobStore });
const drains = createDrainJobs(
  { ...forDelivery, ...delivery, jobStore },
  {
    waits,
    relays: standbyRelays(environment),
    listeners: [replayOnRecovery(jobs), noticeHealth(jobs)],
    watchBacklog: backlogWatch(jobs, telemetry, subscriptions.suspectLists),
  },
);
const notices = createNoticeJobs({ ...subscriptions, config, intake, deadLetterLists });

export const handler = consumer<JobMessage>({
  ...createConsuming(granted, telemetry, DELIVERY_FUNCTION_TIMEOUT_SECONDS),
  waits,
  decode: decoderFor('job', 'tick'),
  handle: createJobWorker(granted.ticking, {
    jobs,
    jobStore,
    waits,
    telemetry,
    definitions: [
      ...drains,
      lineMending.job,
      ...replay.definitions,
      homeScheduleJob(schedules.job, granted, config),
      reconciling.job,
      ...notices,
      ...erasure.definitions,
      createUploadRemoval(erasure.earlierUploads),
    ],
    chores: [lineMending.chore, reconciling.chore, () => subscriptions.subscriptions.takeConfiguredIds()],
  }),
});
