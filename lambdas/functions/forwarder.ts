import { optionalEnv, requiredEnv } from '../contract/env.ts';
import type { ForwarderConfig } from '../contract/regions.ts';
import { readBakedConfig } from '../platform/baked-config.ts';
import { createBackOff } from '../platform/consumer/back-off.ts';
import { consumer } from '../platform/consumer/consumer.ts';
import { withLeftovers } from '../platform/consumer/leftovers.ts';
import { connect } from '../platform/resources.ts';
import { createTelemetry } from '../platform/telemetry.ts';
import { earlierIntakes } from '../regions/earlier-intakes.ts';
import { connectHome, forward } from '../regions/forwarder.ts';
import { createDispatcher } from '../regions/index.ts';

const granted = connect('forwarder');
const home = connectHome();
const dispatcher = optionalEnv('STANDBY_TABLE')
  ? createDispatcher(connect('dispatcher'), readBakedConfig<ForwarderConfig>(), home.bodies)
  : undefined;
const telemetry = createTelemetry('forwarder', requiredEnv('STACK_NAME'));
const parts = { bodies: granted.backOff.bodyBucket, home, dispatcher, telemetry };
const backOff = createBackOff(granted.backOff);

// It has no quarantine: whatever fails here is home being out of reach, and waits.
const forwarder = consumer({
  ...backOff,
  telemetry,
  decode: (text) => text,
  handle: (batch) => batch.map((received) => forward(parts, received)),
});

export const handler = withLeftovers(forwarder, { ...backOff, findMore: earlierIntakes() });
