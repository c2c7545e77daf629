import type { RowKey } from '../contract/messages.ts';
import type { Table } from '../platform/table.ts';

/** Empties rows of the `AnswerStore`. It is apart from that, so that the job worker needs no Powertools idempotency. */
export class AnswerErasure {
  private readonly table: Table;

  constructor(table: Table) {
    this.table = table;
  }

  /** The row stays, to refuse a repeat. Its key may have gone to a later change, which is left alone. */
  async erase(row: RowKey, changeId: string): Promise<void> {
    const values = { yes: true, changeId };
    await this.table.updateIf(row, 'SET #isErased = :yes REMOVE #answer', '#changeId = :changeId', values);
  }
}
