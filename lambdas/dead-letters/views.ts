import * as z from 'zod';
import { isoTime, optionalTime, type Page } from '../contract/api/common.ts';
import {
  type DeadLetterDetail,
  type DeadLetterGroupView,
  type deadLettersQuery,
  type DeadLetterView,
  type ExportedDeadLetter,
  type groupsQuery,
  MAX_EXPORTED_BODY_BYTES,
} from '../contract/api/dead-letters.ts';
import type { DeliveryView } from '../contract/api/events.ts';
import { attemptViews, eventView } from '../contract/api/views.ts';
import type { Delivery } from '../contract/messages.ts';
import type { DeadLetterObject } from '../contract/records.ts';
import { requestLine } from '../contract/request-line.ts';
import { chunks } from '../platform/chunks.ts';
import { asciiJson } from '../platform/codec.ts';
import type { ErasureStore } from '../platform/erasure-store.ts';
import { conflict, notFound, notKept } from '../platform/errors.ts';
import type { MergedPage } from '../platform/merged-page.ts';
import { decodeCursor, decodePosition, encodeCursor } from '../platform/paging.ts';
import type { RawBody } from '../platform/route.ts';
import type { SubscriptionRegistry } from '../subscriptions/registry.ts';
import type { DeadLetterLifecycle } from './lifecycle.ts';
import { DeadLetterLists, type GroupSummary, isCounted } from './lists.ts';
import { ERASED_REASON, type StoredDeadLetter, timeKeyOf } from './rows.ts';
import type { DeadLetterReader } from './store.ts';

const SHOWN_REQUESTS = 200;
/** Lambda's 6 MB must hold the page in base64. */
const EXPORT_PAGE_BYTES = 4_000_000;
const EXPORT_PAGE_MS = 10_000;
/** An object may be 6 MB. */
const OBJECTS_AT_ONCE = 10;

const groupsCursorSchema = z
  .object({ start: z.int().min(0), after: z.string(), until: z.string() })
  .partial();

type ListQuery = z.output<typeof deadLettersQuery>;

export interface DeadLetterViewParts {
  readonly deadLetters: DeadLetterReader;
  readonly deadLetterLifecycle: DeadLetterLifecycle;
  readonly deadLetterLists: DeadLetterLists;
  readonly erasures: Pick<ErasureStore, 'tenantMarks'>;
  readonly subscriptions: SubscriptionRegistry;
  readonly deliveryViews: { find(delivery: Delivery): Promise<DeliveryView | undefined> };
}

export function letterView(letter: StoredDeadLetter): DeadLetterView {
  const { id, status, fault, errorKind, responseStatus, reason, severity, eventId, source, type } = letter;
  const { attemptCount, replayCount = 0, discarded } = letter;
  return {
    ...{ id, status, fault, errorKind, responseStatus, reason, severity, eventId, source, type },
    subscription: letter.subscriptionId,
    tenant: letter.tenant,
    createdAt: isoTime(letter.createdAt),
    expiresAt: isoTime(letter.expiresAt),
    attemptCount,
    replayCount,
    erasedAt: optionalTime(letter.erasedAt),
    replayedAs: letter.lastReplay?.eventId === eventId ? undefined : letter.lastReplay?.eventId,
    discarded: discarded && { by: discarded.by, reason: discarded.reason, at: isoTime(discarded.at) },
  };
}

export function groupView(group: GroupSummary): DeadLetterGroupView {
  const { key: id, subscriptionId: subscription, errorKind, responseStatus, count } = group;
  const times = {
    firstAt: isoTime(group.firstAt),
    lastAt: isoTime(group.lastAt),
    firstFailureAt: isoTime(group.firstFailureAt),
    lastFailureAt: isoTime(group.lastFailureAt),
  };
  return { id, subscription, errorKind, responseStatus, count, ...times };
}

/** The event's body, or else the message that had none that could be read. */
function bodyOf({ bodyBase64, message }: Partial<DeadLetterObject> = {}): Buffer | undefined {
  return bodyBase64 === undefined ? message && Buffer.from(message.text) : Buffer.from(bodyBase64, 'base64');
}

function archivedView(
  letter: StoredDeadLetter,
  object: DeadLetterObject | undefined,
): Omit<DeadLetterDetail, 'subscriptionGone'> {
  const { event, attempts = [], message } = object ?? {};
  return {
    ...letterView(letter),
    event: event && { ...eventView(event), ...requestLine(event), headers: event.headers ?? {} },
    bodySize: bodyOf(object)?.length,
    attempts: attemptViews(attempts.slice(-SHOWN_REQUESTS)),
    queue: message?.queueArn?.split(':').at(-1),
    objectKey: letter.objectKey,
  };
}

export class DeadLetterViews {
  readonly lists: DeadLetterLists;
  private readonly parts: DeadLetterViewParts;

  constructor(parts: DeadLetterViewParts) {
    this.parts = parts;
    this.lists = parts.deadLetterLists;
  }

  async list(query: ListQuery): Promise<Page<DeadLetterView>> {
    const { rows, next } = await this.page(query);
    return { items: rows.map(letterView), nextCursor: encodeCursor(next) };
  }

  async groups({
    limit,
    cursor,
    ...filter
  }: z.output<typeof groupsQuery>): Promise<Page<DeadLetterGroupView>> {
    if (!isCounted(filter)) {
      const { groups, next } = await this.lists.tally({ status: 'open', ...filter }, decodePosition(cursor));
      return { items: groups.map(groupView), nextCursor: encodeCursor(next) };
    }
    const { start = 0, ...bounds } = decodeCursor(cursor, groupsCursorSchema) ?? {};
    const { groups: all, next: nextPart } = await this.lists.someOpenGroups(filter, bounds);
    const groups = await this.lists.withTimes(all.slice(start, start + limit));
    // Reading a part deletes its empty rows. Without `until`, others would move into it, ahead of `start`.
    const next =
      start + limit < all.length
        ? { start: start + limit, after: bounds.after, until: nextPart }
        : nextPart === undefined
          ? undefined
          : { after: nextPart };
    return { items: groups.map(groupView), nextCursor: encodeCursor(next) };
  }

  async export(query: ListQuery): Promise<Page<ExportedDeadLetter>> {
    const deadline = Date.now() + EXPORT_PAGE_MS;
    const { rows, next } = await this.page(query);
    const items: ExportedDeadLetter[] = [];
    let bytes = 0;
    for (const some of chunks(rows, { maxItems: OBJECTS_AT_ONCE })) {
      for (const item of await Promise.all(some.map((letter) => this.exported(letter)))) {
        const last = rows[items.length - 1];
        bytes += asciiJson(item).length;
        if (last && (bytes > EXPORT_PAGE_BYTES || Date.now() > deadline))
          return { items, nextCursor: encodeCursor(timeKeyOf(last)) };
        items.push(item);
      }
    }
    return { items, nextCursor: encodeCursor(next) };
  }

  async get(id: string): Promise<StoredDeadLetter> {
    const letter = await this.parts.deadLetters.get(id);
    if (!letter) throw notFound('dead letter', id);
    return letter;
  }

  async detail(id: string): Promise<DeadLetterDetail> {
    const { deadLetters, deliveryViews } = this.parts;
    const stored = await this.get(id);
    const [letter = stored] = await this.unlessErased([stored]);
    const [object, lastReplay] = await Promise.all([
      deadLetters.object(letter),
      letter.lastReplay && deliveryViews.find(letter.lastReplay),
    ]);
    const recipient = object?.delivery && (await this.parts.subscriptions.recipientOf(object.delivery));
    return {
      ...archivedView(letter, object),
      lastReplay,
      subscriptionGone: recipient !== undefined && !recipient.subscription,
    };
  }

  async body(id: string): Promise<Omit<RawBody, 'fileName'>> {
    const object = await this.parts.deadLetters.object(await this.get(id));
    const bytes = bodyOf(object);
    if (!bytes) throw notKept("This dead letter's body was erased, or could not be kept.");
    return {
      bytes,
      isMessage: object?.bodyBase64 === undefined,
      contentType: object?.bodyBase64 === undefined ? 'text/plain' : object.event?.contentType,
    };
  }

  async discard(id: string, why: { by: string; reason: string }, mayBeDone = false): Promise<DeadLetterView> {
    const discarded = await this.parts.deadLetterLifecycle.discard(id, why);
    if (discarded) return letterView(discarded);
    const letter = await this.get(id);
    const { status, discarded: earlier } = letter;
    if (mayBeDone && status === 'discarded' && earlier?.by === why.by && earlier.reason === why.reason)
      return letterView(letter);
    throw conflict(
      `This dead letter is ${status === 'open' ? 'replaying' : status}. Only an open one is discarded.`,
    );
  }

  async reopen(id: string): Promise<DeadLetterView> {
    const reopened = await this.parts.deadLetterLifecycle.reopen(id);
    const letter = await this.get(id);
    if (letter.erasedAt !== undefined) throw conflict("This dead letter's event was erased.");
    if (!reopened) throw conflict(`This dead letter is ${letter.status}. Only a discarded one reopens.`);
    return letterView(letter);
  }

  private async page({ limit, cursor, order, ...filter }: ListQuery): Promise<MergedPage<StoredDeadLetter>> {
    const paging = { limit, after: decodePosition(cursor), newestFirst: order === 'newest' };
    const { rows, next } = await this.lists.list(filter, paging);
    return { rows: await this.unlessErased(rows), next };
  }

  /** A tenant's erasure takes a while to reach each row. */
  private async unlessErased<Letter extends StoredDeadLetter>(letters: readonly Letter[]): Promise<Letter[]> {
    const markOf = await this.parts.erasures.tenantMarks(letters);
    return letters.map((letter) => {
      const erasedAt = letter.erasedAt ?? markOf(letter.tenant, letter.createdAt);
      return erasedAt === undefined ? letter : { ...letter, erasedAt, reason: ERASED_REASON };
    });
  }

  private async exported(letter: StoredDeadLetter): Promise<ExportedDeadLetter> {
    const object = await this.parts.deadLetters.object(letter);
    const view = archivedView(letter, object);
    const fits = (view.bodySize ?? 0) <= MAX_EXPORTED_BODY_BYTES;
    return { ...view, bodyBase64: fits ? bodyOf(object)?.toString('base64') : undefined };
  }
}
