/** The environment variables that constructs set and functions read. */
export type EnvName =
  | 'STACK_NAME'
  | 'MAIN_QUEUE_URL'
  | 'ORDERED_QUEUE_URL'
  | 'PUBLISHERS_QUEUE_URL'
  | 'PUBLISHERS_FIFO_QUEUE_URL'
  | 'UPLOAD_QUEUE_ARNS'
  | 'DELIVERY_QUEUE_URL'
  | 'JOB_QUEUE_URL'
  | 'DEAD_LETTER_QUEUE_URL'
  | 'WAITING_QUEUE_URL'
  | 'STANDBY_TABLE'
  | 'DEDUPE_TABLE'
  | 'LOG_TABLE'
  | 'CONTROL_TABLE'
  | 'JOB_TABLE'
  | 'DEAD_LETTER_TABLE'
  | 'BODY_BUCKET'
  | 'DEAD_LETTER_BUCKET'
  | 'PARKING_BUCKET'
  | 'TOPIC_ARN'
  | 'CLOCK_QUEUE_URL'
  | 'ADMIN_WIRING'
  | 'CONSOLE_URL'
  | 'DOOR_WIRING'
  | 'HOME_WIRING'
  | 'INTAKE_ARNS'
  | 'FAN_OUT_WIRING'
  | 'SNS_SUBSCRIBERS'
  | 'RELAY_FUNCTION'
  | 'ROUTER_DELIVERS'
  | 'HUB_TOPIC_ARN'
  | 'LIVE_WIRING'
  | 'SECRET_LOCATIONS';

export function optionalEnv(name: EnvName): string | undefined {
  return process.env[name];
}

export function requiredEnv(name: EnvName): string {
  const value = optionalEnv(name);
  if (value === undefined) throw new Error(`The environment variable ${name} is not set on this function.`);
  return value;
}
