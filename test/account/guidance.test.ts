// What a platform team is told, by its editor and by doctor.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { doorUrl } from '../../cli/doctor/doors.ts';
import { CommandError } from '../../cli/shared/errors.ts';
import { PROJECT_ROOT } from '../support/folders.ts';

test('every prop has its meaning, and every optional one its default', () => {
  const source = readFileSync(join(PROJECT_ROOT, 'lib/config-props.ts'), 'utf8');
  const props = [...source.matchAll(/(\/\*\*(?:(?!\*\/).)*\*\/)?\s*readonly (\S+?)(\??):/gs)];
  expect(props.map(([, , name]) => name)).toEqual(expect.arrayContaining(['sources', 'encryptionKey']));
  const isDocumented = ([, comment = '', , optional]) =>
    /^[/*\s]+[^@/*\s]/.test(comment) && (!optional || comment.includes('@default'));
  expect(props.filter((prop) => !isDocumented(prop)).map(([, , name]) => name)).toEqual([]);
});

test('when the edge stack is missing, doctor names the refusal of CloudFront and the way out', async () => {
  const account = {
    outputs: async () => () => 'Home-Edge',
    aws: { stackOutputs: () => Promise.reject(new CommandError('notFound', 'There is no such stack.')) },
  };
  await expect(doorUrl({ account }, 'edge')).rejects.toThrow(
    /must be verified.*"edgeDoor": \{ "enabled": false \}/,
  );
});
