import { CommandError, isFailure } from '../shared/errors.ts';
import { type Check, fail, ok } from './check.ts';

export const checkApi: Check = async ({ api }) => {
  try {
    const { stack, region, name, scope } = await api.call('GET /v1/me');
    if (scope !== 'operator' && scope !== 'viewer')
      return fail(`"${name}" is a ${scope} key, which can check nothing. Use an operator key.`);
    return ok(`${stack} in ${region} answers, and takes "${name}" as ${scope}.`);
  } catch (error) {
    if (isFailure(error, 'unreachable'))
      return fail(
        `${error.message} If the home region is down, "hookhold standby --in <region>" shows what a standby is doing.`,
      );
    if (error instanceof CommandError) return fail(error.message);
    throw error;
  }
};
