import { Stack, Token } from 'aws-cdk-lib';
import type { Metric, MetricOptions } from 'aws-cdk-lib/aws-cloudwatch';
import type { IUserPool } from 'aws-cdk-lib/aws-cognito';
import type { Grant, IGrantable } from 'aws-cdk-lib/aws-iam';
import type { ITopic } from 'aws-cdk-lib/aws-sns';
import { Construct } from 'constructs';
import { ConfigError } from '../lambdas/contract/config/parse.ts';
import type { MetricName } from '../lambdas/contract/metrics.ts';
import type { Keys } from './account/keys.ts';
import { warnAboutOptInRegions } from './account/warnings.ts';
import { Admin } from './admin.ts';
import { Archiver } from './archiver.ts';
import { checkGrantee, checkSubscriber } from './arguments.ts';
import { Clocks } from './clocks.ts';
import { Deliverer } from './deliverer.ts';
import { Doors } from './doors.ts';
import type { TopicFilter } from './sns/filter-policy.ts';
import type { TopicTarget } from './sns/subscriber.ts';
import { type SubscribeOptions, Topics } from './sns/topics.ts';
import { denyWhileClosed, showIntake } from './first-deploy.ts';
import { buildFoundation } from './foundation.ts';
import { JobWorker } from './job-worker.ts';
import { Leftovers } from './leftovers.ts';
import { Live } from './live.ts';
import { Monitoring } from './monitoring.ts';
import { ownMetric } from './monitoring/alarm.ts';
import { type HookholdProps, parseProps } from './props.ts';
import { Publishers } from './publishers.ts';
import { HomeQueueKeeper } from './queue-keeper.ts';
import { Router } from './router.ts';
import { versionDeployTimeUrls } from './url-versions.ts';

/** A webhook gateway. Its stack needs a region, because the edge door and each standby get a sibling stack. */
export class Hookhold extends Construct {
  /** Gets each event once, with `source` and `type` as message attributes. */
  readonly topic: ITopic;
  /** Gets the home region's alarms. */
  readonly alarmTopic: ITopic;
  /** The admin API's base URL, with no trailing slash. */
  readonly apiUrl: string;
  /** The API to give to customers. It serves the portal, and takes only a tenant's token. */
  readonly tenantsUrl: string;
  /** The console's URL. */
  readonly consoleUrl: string;
  /** The home region's direct door. Senders post to `<this>/in/<source>`. */
  readonly directUrl: string;
  /**
   * The edge door, unless it is turned off. It belongs to `edgeStack`, which is deployed after the home stack, so
   * the home stack can't use it.
   */
  readonly edgeUrl?: string;
  /** Each standby's direct door, by region. Like `edgeUrl`, each belongs to its own stack. */
  readonly standbyUrls: Readonly<Record<string, string>>;
  /** The edge door's stack in us-east-1, unless it is turned off. */
  readonly edgeStack?: Stack;
  /** Where people sign in, unless `oidc` names the team's own issuer. */
  readonly userPool?: IUserPool;
  /** The stack of each standby region, which a team may add its own constructs to. */
  readonly standbyStacks: readonly Stack[];
  private readonly keys: Keys;
  private readonly topics: Topics;
  private readonly publishers: Publishers;
  private readonly queueKeeper: HomeQueueKeeper;

  constructor(scope: Construct, id: string, props: HookholdProps = {}) {
    super(scope, id);
    const home = Stack.of(this);
    if (Token.isUnresolved(home.region) || home.nested) {
      throw new ConfigError(
        `Hookhold adds sibling stacks in other regions, so ${home.node.path} must be a top-level stack with a region. Give it env: { region: 'eu-west-1' }, for example.`,
      );
    }
    const foundation = buildFoundation(this, parseProps(props));
    warnAboutOptInRegions(this, foundation.config);
    const doors = new Doors(this, 'Doors', foundation);
    const router = new Router(this, 'Router', foundation);
    const deliverer = new Deliverer(this, 'Deliverer', foundation);
    const jobWorker = new JobWorker(this, 'JobWorker', foundation);
    new Clocks(this, 'Clocks', foundation, { router: router.handler, deliverer, jobWorker });
    const archiver = new Archiver(this, 'Archiver', foundation);
    const admin = new Admin(this, 'Admin', foundation, doors);
    // The deliverer must be able to read whatever their new versions queue for it.
    for (const each of [router.handler, jobWorker, admin.handler])
      each.function.node.addDependency(deliverer);
    const { standbys } = doors;
    this.standbyStacks = standbys;
    if (foundation.config.live.length > 0)
      new Live(this, 'Live', foundation, { router: router.handler, admin: admin.handler, standbys });
    this.alarmTopic = new Monitoring(this, 'Monitoring', foundation, {
      doors,
      standbys,
      admin,
      jobWorker,
    }).topic;
    const replayers = [admin.handler, jobWorker];
    this.topics = new Topics(this, 'Topics', foundation, { router, archiver, replayers, standbys });

    // Only what the siblings hold by now, because a team may add its own constructs to them.
    foundation.dataRules.cover(this, ...doors.siblings.flatMap((stack) => stack.node.children));
    const { config, dataRules } = foundation;
    dataRules.grantKeys(this, { config, parking: foundation.parking });
    for (const standby of standbys)
      dataRules.grantKeys(standby, { config, parking: standby.parking, homeStackName: home.stackName });
    this.keys = foundation.keys;

    this.directUrl = doors.directUrl;
    this.edgeUrl = doors.edge?.url;
    this.edgeStack = doors.edge;
    this.standbyUrls = Object.fromEntries(standbys.map(({ region, door }) => [region, door.api.baseUrl]));
    this.topic = router.topic;
    this.apiUrl = admin.api.baseUrl;
    this.tenantsUrl = admin.tenantsApi.baseUrl;
    this.consoleUrl = admin.consoleUrl;
    this.userPool = admin.userPool;
    const functions = { router: router.handler, archiver, jobWorker, replayers };
    this.publishers = new Publishers(this, 'Publishers', foundation, functions);
    new Leftovers(router.handler, [foundation.queues.ordered, ...this.publishers.queues]);
    versionDeployTimeUrls(this, foundation);
    this.queueKeeper = new HomeQueueKeeper(this, 'QueueKeeper', foundation, this.publishers.queues);
    this.queueKeeper.precede(...[doors.direct.handler, ...replayers].map((each) => each.function));
    for (const each of [doors.direct.handler, admin.handler])
      denyWhileClosed(each, [foundation.queues.main, foundation.queues.ordered]);
    showIntake(doors, this.queueKeeper.intake);
  }

  /** Sends the chosen events to a queue or a function in the home region. Its failures become dead letters. */
  subscribe(name: string, target: TopicTarget, options: SubscribeOptions = {}): void {
    checkSubscriber(name, target, options, ['sources', 'eventTypes', 'maxAttempts', 'maxConcurrency']);
    this.queueKeeper.precedeTrigger(this.topics.subscribe(name, target, options).deadLetters);
  }

  /** Sends the chosen ephemeral events to a queue or a function, from the hub in its own region. */
  subscribeToHub(name: string, target: TopicTarget, filter: TopicFilter = {}): void {
    checkSubscriber(name, target, filter, ['sources', 'eventTypes']);
    this.topics.subscribeToHub(name, target, filter);
  }

  /** Lets the consumer of a subscribed queue call `readEvent()` on large bodies. A subscribed function may already. */
  grantReadBodies(grantee: IGrantable): Grant {
    checkGrantee('grantReadBodies', grantee);
    return this.topics.grantReadBodies(grantee);
  }

  /** Lets a role call `publish()`. A Lambda function is also given `publisherEnvironment`. */
  grantPublish(grantee: IGrantable): Grant {
    checkGrantee('grantPublish', grantee);
    const grant = this.publishers.grant(grantee);
    this.queueKeeper.precedeGrant(grant, grantee);
    return this.keys.extend(grant, grantee, 'send');
  }

  /** The environment variables that `publish()` reads, for a producer that is not a Lambda function. */
  get publisherEnvironment(): Readonly<Record<string, string>> {
    return this.publishers.use();
  }

  /**
   * One of the metrics in docs/monitoring.md, by default its sum over five minutes. For one that has a `Reason`
   * or a `Clock`, give that in `dimensionsMap`.
   */
  metric(name: MetricName, options: MetricOptions = {}): Metric {
    const metric = ownMetric(Stack.of(this).stackName, name);
    const dimensionsMap = { ...metric.dimensions, ...options.dimensionsMap };
    return metric.with({ ...options, dimensionsMap }).attachTo(this);
  }

  /** New events. */
  metricAccepted(options?: MetricOptions): Metric {
    return this.metric('Accepted', options);
  }

  /** Resends that were dropped. */
  metricDuplicates(options?: MetricOptions): Metric {
    return this.metric('Duplicates', options);
  }

  /** Deliveries that succeeded. */
  metricDelivered(options?: MetricOptions): Metric {
    return this.metric('Delivered', options);
  }

  /** Failed attempts that will be retried. */
  metricRetries(options?: MetricOptions): Metric {
    return this.metric('Retries', options);
  }

  /** New dead letters. */
  metricDeadLetters(options?: MetricOptions): Metric {
    return this.metric('DeadLetters', options);
  }

  /** Errors that the functions logged. */
  metricErrors(options?: MetricOptions): Metric {
    return this.metric('Errors', options);
  }

  /** Milliseconds from the door to a successful delivery. By default, their 99th percentile. */
  metricDeliveryLatency(options?: MetricOptions): Metric {
    return this.metric('DeliveryLatency', { statistic: 'p99', ...options });
  }

  /** Seconds that a backlog's oldest delivery has waited. By default, their maximum. */
  metricBacklogAge(options?: MetricOptions): Metric {
    return this.metric('BacklogAge', { statistic: 'Maximum', ...options });
  }
}
