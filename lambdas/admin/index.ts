import * as z from 'zod';
import type { AdminWiring } from '../contract/api/wiring.ts';
import { jsonEnv } from '../platform/environment.ts';
import type { Granted } from '../platform/resources.ts';
import { Access, type AccessParts } from './access.ts';
import type { AnswerStoreParts } from './answer-store.ts';
import { AuditStore } from './audit-store.ts';
import { Idempotency } from './idempotency.ts';
import { Issuer } from './issuer.ts';
import { KeyStore } from './key-store.ts';
import { type KeyParts, Keys } from './keys.ts';

const wiringSchema: z.ZodType<AdminWiring> = z.object({
  apiUrl: z.string(),
  tenantsUrl: z.string(),
  directUrl: z.string(),
  hostnames: z.object({ primary: z.string(), direct: z.string(), second: z.string().optional() }).optional(),
  edgeStack: z.object({ name: z.string(), region: z.string() }).optional(),
  signIn: z.object({
    issuer: z.string(),
    clientId: z.string(),
    audience: z.string().optional(),
    scopes: z.array(z.string()),
    groupsClaim: z.string(),
    operatorGroups: z.array(z.string()),
    viewerGroups: z.array(z.string()),
    managedLoginUrl: z.string().optional(),
  }),
});

export const readAdminWiring = (): AdminWiring => jsonEnv('ADMIN_WIRING', wiringSchema);

/** Identifies callers, and records what they change. */
export function createAccess(
  { controlTable }: Granted<'access'>,
  wiring: AdminWiring,
  {
    secrets,
    subscriptions,
    portalLinks,
    erasures,
  }: Omit<KeyParts, 'store'> & Pick<AnswerStoreParts, 'erasures'> & Pick<AccessParts, 'portalLinks'>,
): { issuer: Issuer; keys: Keys; access: Access; audit: AuditStore; idempotency: Idempotency } {
  const issuer = new Issuer(wiring);
  const keys = new Keys({ store: new KeyStore(controlTable), secrets, subscriptions });
  const access = new Access({ keys, portalLinks, issuer, signIn: wiring.signIn, subscriptions });
  const idempotency = new Idempotency({ table: controlTable, secrets, erasures });
  return { issuer, keys, access, audit: new AuditStore(controlTable), idempotency };
}
