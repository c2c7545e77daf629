// A team's function that publishes. It answers whether the event was acknowledged.
import { publish } from '../../client/index.ts';

export const handler = ({ body, orderingKey }) =>
  publish({ type: 'entry', payload: JSON.parse(body), orderingKey }).then(
    () => true,
    () => false,
  );
