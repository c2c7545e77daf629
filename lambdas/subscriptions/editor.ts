import { hash, randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type * as z from 'zod';
import type { Catalog } from '../catalog/catalog.ts';
import type {
  newSubscriptionSchema,
  rotationSchema,
  subscriptionChangeSchema,
} from '../contract/api/subscriptions.ts';
import {
  editedSettingsSchema,
  type EndpointAuth,
  mapAuthSecrets,
  type Subscription,
  type SubscriptionSecret,
} from '../contract/config/subscriptions.ts';
import { allFinished } from '../platform/batching.ts';
import { chunks } from '../platform/chunks.ts';
import { conflict, DomainError, invalid, notFound, refuseIfStale, validated } from '../platform/errors.ts';
import { remembering } from '../platform/recent-changes.ts';
import type { SecretReader } from '../platform/secrets.ts';
import { snsSubscriberNamed } from '../platform/sns-subscribers.ts';
import { checkAgainstCatalog, checkAgainstStack, checkAuthStays, type Given } from './checks.ts';
import { holdOn } from './holds.ts';
import { clearLeftovers, listUnderTenant, type RoomParts } from './making-room.ts';
import { rotated, withoutOldSecret } from './signing-keys.ts';
import { isWrittenBy, type Saving, sideOf, storedIn, type StoredSubscription } from './store.ts';
import type { SuspectLists } from './suspect-lists.ts';

const DELETED_AT_ONCE = 50;
const MAX_RACES = 3;

const newId = (changeId: string = randomUUID()): string => `sub_${hash('sha256', changeId).slice(0, 20)}`;

const withoutNulls = (fields: object): object =>
  Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== null));

interface Asking {
  readonly byTenant?: boolean;
  readonly changeId?: string;
}

export interface EditorParts extends RoomParts {
  readonly catalog: Pick<Catalog, 'names'>;
  readonly secrets: SecretReader;
  readonly suspectLists: SuspectLists;
  readonly transformer: { problemWith(expression: string): Promise<string | undefined> };
  readonly pauses: Record<'pause' | 'resume' | 'reconsider', (id: string) => Promise<void>>;
}

/** Changes subscriptions. Once a method returns, every worker acts on the change. */
export class SubscriptionEditor {
  private readonly parts: EditorParts;

  constructor(parts: EditorParts) {
    this.parts = parts;
  }

  async create(
    wanted: z.output<typeof newSubscriptionSchema>,
    { byTenant = false, changeId }: Asking,
  ): Promise<{ id: string; secret: string }> {
    const { config, secrets, subscriptionStore, tenantLists } = this.parts;
    const { id = newId(changeId), secret = await this.newSecret(changeId), auth, ...settings } = wanted;
    const { tenant } = settings;
    checkAgainstStack(wanted, config, byTenant);
    await this.checkTransform(wanted.transform);
    if (wanted.eventTypes) checkAgainstCatalog(await this.parts.catalog.names(), wanted);
    const taken = conflict(`There is a subscription "${id}" already.`);
    const existing = await subscriptionStore.get(id);
    if (isWrittenBy(existing, changeId)) return { id, secret };
    if (this.isInConfig(id) || snsSubscriberNamed(id) || storedIn(existing)) throw taken;
    const isChosen = wanted.id !== undefined;
    if (isChosen) await clearLeftovers(this.parts, id);
    if (isChosen && !(await tenantLists.holdId(id, tenant))) throw taken;
    const [teamRow, tenantRow] = isChosen ? await subscriptionStore.both(id) : [];
    if (storedIn(teamRow) || storedIn(tenantRow)) throw taken;
    const row = teamRow ?? tenantRow;
    // Deliveries tell the two apart by time, so this one begins after every worker has seen the other end.
    if (row) await sleep(subscriptionStore.cacheMs);

    const subscription: StoredSubscription = {
      ...settings,
      id,
      createdAt: Date.now(),
      reusesId: row && true,
      authByTenant: (auth && byTenant) || undefined,
      signingKeys: [{ secret: await secrets.seal(secret, id) }],
      auth: auth && (await this.sealed(auth, id)),
    };
    if (tenant !== undefined) await listUnderTenant(this.parts, tenant, subscription);
    const { revision = 0 } = (tenant === undefined ? teamRow : tenantRow) ?? {};
    if (!(await subscriptionStore.save(id, subscription, revision, sideOf(tenant), { changeId })))
      throw taken;
    // If this fails, the hold runs out by itself.
    if (isChosen) await tenantLists.releaseId(id, tenant).catch(() => undefined);
    return { id, secret };
  }

  async change(
    id: string,
    changes: z.output<typeof subscriptionChangeSchema>,
    { byTenant = false, changeId }: Asking,
  ): Promise<void> {
    const { auth: newAuth, expiresAt: newExpiry, version, ...changed } = changes;
    if (changed.sources === null) throw invalid('sources', 'A subscription made here must name its sources.');
    const { config, subscriptionStore } = this.parts;
    const was = storedIn(await subscriptionStore.get(id));
    if (was && changed.tenant !== undefined && (changed.tenant ?? undefined) !== was.tenant)
      throw invalid('tenant', "A subscription's tenant cannot be changed. Create another subscription.");
    checkAgainstStack(withoutNulls({ ...changes, tenant: was?.tenant }) as Given, config, byTenant);
    await this.checkTransform(changes.transform);
    if (changed.eventTypes) await this.checkNewTypes(id, changed.eventTypes, changed.sources);
    const sealedAuth = newAuth && (await this.sealed(newAuth, id));
    await this.update(
      id,
      { changeId, version },
      ({ id: same, signingKeys, createdAt, reusesId, authByTenant, auth, expiresAt, ...settings }) => {
        if (byTenant && auth && !authByTenant && newAuth === undefined) checkAuthStays(settings, changed);
        return {
          ...validated(editedSettingsSchema, withoutNulls({ ...settings, ...changed })),
          id: same,
          signingKeys,
          createdAt,
          reusesId,
          authByTenant: newAuth === undefined ? authByTenant : (newAuth && byTenant) || undefined,
          auth: sealedAuth === undefined ? auth : (sealedAuth ?? undefined),
          expiresAt: newExpiry === undefined ? expiresAt : (newExpiry ?? undefined),
        };
      },
    );
  }

  /** Its drain then ends whatever is waiting. */
  async delete(id: string, saving: Saving): Promise<void> {
    const { tenantLists, suspectLists, subscriptionStore } = this.parts;
    const was = await this.update(id, saving, () => undefined);
    if (was?.tenant !== undefined) await tenantLists.remove(was.tenant, [was]);
    if (was) return suspectLists.removePaused(id, sideOf(was.tenant));
    // An earlier try deleted it. Its side is no longer known, and its id may have gone to another since.
    for (const side of ['team', 'tenants'] as const)
      if (!storedIn(await subscriptionStore.getOn(side, id))) await suspectLists.removePaused(id, side);
  }

  /** Deletes those that were made through the API, and gives their number. */
  async deleteOfTenant(tenant: string): Promise<number> {
    const { tenantLists, subscriptionStore } = this.parts;
    let count = 0;
    for (const some of chunks(await tenantLists.of(tenant), { maxItems: DELETED_AT_ONCE })) {
      const deleting = some.map(async ({ id }) => {
        // The list may name an id that has gone to someone else since.
        if (storedIn(await subscriptionStore.get(id, 'tenants'))?.tenant !== tenant || this.isInConfig(id))
          return;
        await this.delete(id, {}).catch((error: unknown) => {
          if (!(error instanceof DomainError && error.kind === 'not-found')) throw error;
        });
        count++;
      });
      await allFinished(deleting);
    }
    return count;
  }

  /** Only a tenant's can be seen again, because its owner has no other place to look it up. */
  async secret(id: string): Promise<string> {
    const { subscriptionStore, secrets } = this.parts;
    if (this.isInConfig(id))
      throw conflict(`The subscription "${id}" is defined in config, and so is its secret.`);
    const { tenant, signingKeys: [key] = [] } = storedIn(await subscriptionStore.get(id, 'tenants')) ?? {};
    if (!key) throw notFound('subscription', id);
    if (tenant === undefined)
      throw conflict("Only a tenant's secret is shown again. Rotate it to get a new one.");
    return secrets.read(key.secret, id);
  }

  async rotate(id: string, rotation: z.output<typeof rotationSchema>, changeId?: string): Promise<string> {
    const { secret = await this.newSecret(changeId), overlapHours } = rotation;
    const sealed = await this.parts.secrets.seal(secret, id);
    await this.update(id, { changeId }, (subscription) => ({
      ...subscription,
      signingKeys: rotated(subscription.signingKeys, sealed, overlapHours, Date.now()),
    }));
    return secret;
  }

  async endOldSecret(id: string, secretId: string, changeId?: string): Promise<void> {
    await this.update(id, { changeId }, (subscription) => ({
      ...subscription,
      signingKeys: withoutOldSecret(subscription.signingKeys, secretId, Date.now()),
    }));
  }

  /** It is listed first, so that no pause is ever missing from the list. */
  async pause({ id, tenant }: Subscription): Promise<void> {
    await this.parts.suspectLists.addPaused(id, sideOf(tenant));
    await this.parts.pauses.pause(id);
  }

  async resume({ id, tenant }: Subscription): Promise<void> {
    await this.parts.pauses.resume(id);
    await this.parts.suspectLists.removePaused(id, sideOf(tenant));
  }

  /** A type that has left the catalog may stay, so that it does not block other edits. */
  private async checkNewTypes(
    id: string,
    eventTypes: readonly string[],
    sources?: readonly string[],
  ): Promise<void> {
    const [names, row] = await Promise.all([
      this.parts.catalog.names(),
      this.parts.subscriptionStore.get(id),
    ]);
    if (row?.json === undefined) return;
    const current = JSON.parse(row.json) as StoredSubscription;
    checkAgainstCatalog(names, { eventTypes, sources: sources ?? current.sources }, current.eventTypes);
  }

  private async checkTransform(expression?: string | null): Promise<void> {
    const problem = expression && (await this.parts.transformer.problemWith(expression));
    if (problem) throw invalid('transform', problem);
  }

  async probe(subscription: Subscription): Promise<void> {
    const { endpoints, backlogs, pauses } = this.parts;
    const { id } = subscription;
    const hold = holdOn(subscription, await endpoints.read(subscription, { fresh: true }), Date.now());
    if (hold?.reason !== 'breaker')
      throw conflict(hold ? `It is ${hold.reason}, so nothing may be sent.` : 'It is not down.');
    if (await backlogs.isEmpty(id))
      throw conflict('Nothing waits that a probe could send. Send a test event.');
    await endpoints.askForProbe(id);
    // An entry that a late write brought back has no drain.
    await backlogs.wakeDrain(id);
    await pauses.reconsider(id);
  }

  private async newSecret(changeId?: string): Promise<string> {
    return `whsec_${(await this.parts.secrets.generate(changeId)).toString('base64')}`;
  }

  private isInConfig(id: string): boolean {
    return this.parts.config.subscriptions.some((subscription) => subscription.id === id);
  }

  /** Gives the subscription as it was, unless an earlier try of this request made the change. */
  private async update(
    id: string,
    { version, ...saving }: Saving & { readonly version?: number },
    edit: (current: StoredSubscription) => StoredSubscription | undefined,
  ): Promise<StoredSubscription | undefined> {
    const { subscriptionStore, pauses } = this.parts;
    if (this.isInConfig(id))
      throw conflict(`The subscription "${id}" is defined in config. Change it there, and deploy.`);
    for (let race = 0; race < MAX_RACES; race++) {
      const row = await subscriptionStore.get(id);
      if (isWrittenBy(row, saving.changeId)) return void (await pauses.reconsider(id));
      const current = storedIn(row);
      if (!current && snsSubscriberNamed(id))
        throw conflict(`"${id}" is an SNS subscriber. Change it in your CDK app, and deploy.`);
      if (!row || !current) throw notFound('subscription', id);
      refuseIfStale(version, row.revision);
      const noted = { ...saving, earlierChangeIds: remembering(row.changeId, row.earlierChangeIds) };
      if (!(await subscriptionStore.save(id, edit(current), row.revision, sideOf(current.tenant), noted)))
        continue;
      await pauses.reconsider(id);
      return current;
    }
    throw conflict('Others keep changing this subscription. Try again.');
  }

  private async sealed(auth: EndpointAuth<string>, id: string): Promise<EndpointAuth<SubscriptionSecret>> {
    const values: string[] = [];
    mapAuthSecrets(auth, (value) => values.push(value));
    const sealed = await Promise.all(values.map((value) => this.parts.secrets.seal(value, id)));
    return mapAuthSecrets(auth, (value) => sealed[values.indexOf(value)] as SubscriptionSecret);
  }
}
