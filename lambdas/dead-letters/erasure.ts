import type { RowKey } from '../contract/messages.ts';
import type { DeadLetter } from '../contract/records.ts';
import type { Bucket } from '../platform/bodies.ts';
import { eraseObject } from '../platform/erase-object.ts';
import type { Table } from '../platform/table.ts';
import type { StoredDeadLetter } from './rows.ts';
import { DeadLetterStore } from './store.ts';

/** Finds an erased event's dead letters, and empties them. */
export class DeadLetterErasure {
  private readonly table: Table;
  private readonly bucket: Bucket;
  readonly store: Pick<DeadLetterStore, 'get' | 'object' | 'markErased'>;

  constructor(table: Table, bucket: Bucket) {
    this.table = table;
    this.bucket = bucket;
    this.store = new DeadLetterStore(table, bucket.s3, bucket.name);
  }

  /** The event's letters among the next megabyte of the table. Nothing else leads to those of an earlier release. */
  async scan(eventId: string, after?: RowKey): Promise<{ letters: DeadLetter[]; last?: RowKey }> {
    const { rows, last } = await this.table.scan<DeadLetter>('#eventId = :eventId', { eventId }, after);
    return { letters: rows, last };
  }

  /** The same for the letters of our own faults, which hold a queue's message. */
  async scanMessages(after?: RowKey): Promise<{ letters: (DeadLetter & RowKey)[]; last?: RowKey }> {
    const { rows, last } = await this.table.scan<DeadLetter>('#fault = :fault', { fault: 'hookhold' }, after);
    return { letters: rows, last };
  }

  /** Closes the letter for good and deletes its object. The row stays, to say what became of the delivery. */
  async erase(letter: StoredDeadLetter, at: number): Promise<void> {
    let current: StoredDeadLetter | undefined = letter;
    while (
      current &&
      !(current.erasedAt && current.status !== 'open') &&
      !(await this.store.markErased(current, at))
    )
      current = await this.store.get(letter.id);
    await this.eraseObject(letter.objectKey);
  }

  eraseObject(key: string): Promise<void> {
    return eraseObject(this.bucket, key);
  }
}
