import { CfnOutput, Stack } from 'aws-cdk-lib';
import { Construct } from 'constructs';
import { ConfigError } from '../lambdas/contract/config/parse.ts';
import { ORIGIN_SECRET } from '../lambdas/contract/secrets.ts';
import { followHome } from './account/inherit.ts';
import { DirectDoor } from './doors/direct-door.ts';
import { EdgeAccess } from './doors/edge-access.ts';
import { EdgeStack } from './doors/edge-stack.ts';
import { LogExpiry } from './doors/log-expiry.ts';
import type { DoorProps } from './doors/wiring.ts';
import type { Foundation } from './foundation.ts';
import { DirectName } from './hostnames/direct-name.ts';
import { NamesStack } from './hostnames/names-stack.ts';
import { RegionalNames } from './hostnames/regional-names.ts';
import { shareHostnames } from './hostnames/shared.ts';
import { SharedRecords } from './hostnames/shared-records.ts';
import { HomeLink } from './regions/home-link.ts';
import { StandbyStack } from './regions/standby-stack.ts';
import { sourceSecrets } from './source-secrets.ts';

/** The direct door, and sibling stacks for the standby regions and the edge. They deploy in that order. */
export class Doors extends Construct {
  readonly direct: DirectDoor;
  readonly standbys: readonly StandbyStack[];
  readonly edge?: EdgeStack;
  /** Tells apart instances that share a stack. It is empty for a construct with the id `Hookhold`. */
  readonly instanceName: string;
  /** A base URL with no trailing slash. */
  readonly directUrl: string;
  /** The stack that deploys after the standbys. */
  private readonly last?: Stack;

  constructor(scope: Construct, id: string, foundation: Foundation) {
    super(scope, id);
    const { config, baked, secrets, queues, storage, names } = foundation;
    const { stackName, region: homeRegion } = Stack.of(this);
    if (config.standbyRegions.includes(homeRegion))
      throw new ConfigError(`standbyRegions: ${homeRegion} is the home region. List only other regions.`);
    const instancePath = scope.node.scopes
      .slice(Stack.of(this).node.scopes.length)
      .map(({ node }) => node.id);
    const instanceName = instancePath.join('-').replace(/^Hookhold$|[^A-Za-z\d-]/g, '');
    this.instanceName = instanceName;
    const secretRefs = [
      secrets.create(ORIGIN_SECRET.own, 'Proves to the direct door what the edge saw.'),
      ...sourceSecrets(baked.sources),
    ];
    secrets.replicate(secretRefs, config.standbyRegions);
    const doors: DoorProps = {
      config,
      baked: {
        sources: baked.sources,
        hostnames: config.hostnames && [config.hostnames.name],
        logSampleRate: config.logSampleRate,
      },
      stackName,
      homeRegion,
      secretLocations: secrets.locations,
    };
    const intake = { region: homeRegion, queue: queues.main, orderedQueue: queues.ordered };

    const settings = config.directDoor;
    this.direct = new DirectDoor(this, 'Direct', { ...doors, settings, intake, bodies: storage.bodies });
    const access = config.edgeDoor.enabled
      ? new EdgeAccess(this, 'EdgeAccess', { ...doors, intake, names, instanceName })
      : undefined;
    secrets.grantRead(this.direct.handler.grantPrincipal, secretRefs);
    if (access) secrets.grantRead(access.role, secretRefs, { andReplicas: config.standbyRegions.length > 0 });
    this.standbys = [];
    if (config.standbyRegions.length > 0) {
      const home = new HomeLink(this, 'HomeLink', foundation, secretRefs);
      this.standbys = config.standbyRegions.map(
        (region) => new StandbyStack(home, { ...doors, region, instanceName, names }),
      );
    }

    const hostnames = config.hostnames && shareHostnames(this, config.hostnames);
    if (config.hostnames) {
      const homeNames = new RegionalNames(this.direct, config.hostnames);
      if (!access) new DirectName(this, 'PrimaryName', config.hostnames, homeNames);
    }
    if (access) new LogExpiry(this, 'LogExpiry', config, access.logGroupName);
    this.edge =
      access && new EdgeStack(access, { ...doors, origin: this.direct, standbys: this.standbys, hostnames });
    this.last = this.edge ?? (hostnames && new NamesStack(Stack.of(this), instanceName));
    if (hostnames && this.last) {
      const standbys = this.standbys.map(({ door }) => new RegionalNames(door, hostnames));
      const { fn } = new SharedRecords(this.last, { ...doors, hostnames, standbys });
      // It sees no event, and no role of that stack has the key.
      foundation.dataRules.withholdKey(fn.function.logGroup);
    }
    for (const sibling of this.siblings) followHome(scope, sibling);

    this.directUrl = this.direct.api.baseUrl;
    new CfnOutput(this, 'DirectUrl', {
      value: this.directUrl,
      description: 'The direct door. Senders post to <this>/in/<source>.',
    });
    new CfnOutput(this, 'StandbyStacks', {
      value: JSON.stringify(
        Object.fromEntries(this.standbys.map((stack) => [stack.region, stack.stackName])),
      ),
      description: "Each standby region's stack.",
    });
    if (this.standbys.length === 0) return;
    new CfnOutput(this, 'StandbysDeliver', {
      value: String(baked.standby.deliver),
      description: 'Whether the standbys deliver while home is down.',
    });
  }

  get siblings(): Stack[] {
    return [...this.standbys, ...(this.last ? [this.last] : [])];
  }
}
