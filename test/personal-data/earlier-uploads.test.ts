import { expect, test } from '@jest/globals';
import { EarlierUploads } from '../../lambdas/personal-data/earlier-uploads.ts';

test('the removal of uploads stops within a page of dead letters when its slice ends, and skips none', async () => {
  const rows = ['a', 'b', 'c'].map((pk) => ({ pk, sk: '-' }));
  const read = [];
  const letters = {
    scanMessages: async (after) => ({ letters: rows.filter(({ pk }) => pk > (after?.pk ?? '')) }),
    store: { object: async ({ pk }) => void read.push(pk) },
  };
  const bodies = { list: async () => ({ objects: [] }) };
  const job = new EarlierUploads({ letters, bodies } as never).job([]);
  const run = (state, mayContinue) => job.run({ job: { id: job.kind, state }, mayContinue } as never);

  const first = await run({ at: 0, step: 'letters' }, () => read.length < 2);
  expect(read).toEqual(['a', 'b']);
  expect(await run(first?.state, () => true)).toMatchObject({ state: { step: 'done' } });
  expect(read).toEqual(['a', 'b', 'c']);
});
