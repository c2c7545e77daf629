import { createHash, createHmac, hash, type Hash, type Hmac } from 'node:crypto';
import type { Agent } from 'node:http';
import { SignatureV4 } from '@smithy/signature-v4';

/** A frozen function misses the close of an idle connection, and a send on it could wait for nothing. */
const MAX_IDLE_MS = 50_000;
const FIRST_TRY_MS = 2500;
const MAX_TRIES = 3;
const RETRY_PAUSE_MS = 25;

export interface AwsCall {
  readonly service: 'sqs' | 'secretsmanager' | 's3' | 'ssm' | 'appsync';
  readonly region: string;
  /** For a resource that has a host of its own. @default the service's in the region */
  readonly origin?: string;
  readonly method: 'POST' | 'PUT';
  readonly bucket?: string;
  readonly path: string;
  readonly headers: Readonly<Record<string, string>>;
  readonly body: Uint8Array;
  /** On the clock of `performance.now()`. */
  readonly deadline: number;
  /** 1 for a call that must not be repeated. @default 3 */
  readonly maxTries?: number;
}

/** Named after the service's error code. */
export class AwsError extends Error {
  readonly isTransient: boolean;

  constructor(status: number, body: string) {
    super(`HTTP ${status}`);
    this.name = /(?:"__type" *: *"(?:[^"#]*#)?|<Code>)([\w.]+)/.exec(body)?.[1] ?? 'AwsError';
    this.isTransient = status >= 500 || status === 429 || /Throttl|RequestTimeout/.test(this.name);
  }
}

class Sha256 {
  private readonly state: Hash | Hmac;

  constructor(key?: unknown) {
    this.state = key === undefined ? createHash('sha256') : createHmac('sha256', key as Uint8Array);
  }
  update(data: unknown): void {
    this.state.update(data as Uint8Array);
  }
  digest(): Promise<Uint8Array> {
    return Promise.resolve(this.state.digest());
  }
}

interface Connection {
  readonly url: URL;
  readonly pathPrefix: string;
  readonly request: typeof import('node:http').request;
  readonly agent: Agent;
  readonly signer: SignatureV4;
  usedAt: number;
}

const connections = new Map<string, Connection>();

function connect({ service, region, bucket, origin }: AwsCall): Connection {
  const endpoint = origin ?? process.env.AWS_ENDPOINT_URL;
  const url = new URL(endpoint ?? `https://${bucket ? `${bucket}.` : ''}${service}.${region}.amazonaws.com`);
  // An import would also load the WebSocket client that these modules export, and slow the cold start.
  const { request, Agent } =
    url.protocol === 'https:'
      ? process.getBuiltinModule('node:https')
      : process.getBuiltinModule('node:http');
  const credentials = {
    accessKeyId: process.env.AWS_ACCESS_KEY_ID ?? '',
    secretAccessKey: process.env.AWS_SECRET_ACCESS_KEY ?? '',
    sessionToken: process.env.AWS_SESSION_TOKEN,
  };
  return {
    url,
    pathPrefix: endpoint && bucket ? `/${bucket}` : '',
    request,
    agent: new Agent({ keepAlive: true }),
    signer: new SignatureV4({
      service,
      region,
      credentials,
      sha256: Sha256,
      uriEscapePath: service !== 's3',
    }),
    usedAt: Date.now(),
  };
}

function dropIdleSockets({ agent }: Connection): void {
  for (const socket of Object.values(agent.freeSockets).flat()) socket?.destroy();
}

async function exchange(connection: Connection, call: AwsCall, timeoutMs: number): Promise<string> {
  const { url, agent } = connection;
  const { method, body } = call;
  const path = connection.pathPrefix + call.path;
  const { headers } = await connection.signer.sign({
    method,
    protocol: url.protocol,
    hostname: url.hostname,
    path,
    headers: { host: url.host, 'x-amz-content-sha256': hash('sha256', body), ...call.headers },
  });
  headers['content-length'] = String(body.length);
  return new Promise((resolve, reject) => {
    const options = { hostname: url.hostname, port: url.port, method, path, headers, agent };
    const request = connection.request(options, (response) => {
      const chunks: Buffer[] = [];
      response.on('data', (chunk: Buffer) => chunks.push(chunk));
      response.on('error', fail);
      response.on('end', () => {
        clearTimeout(timer);
        const text = Buffer.concat(chunks).toString();
        if (response.statusCode === 200) resolve(text);
        else reject(new AwsError(response.statusCode ?? 0, text));
      });
    });
    const timer = setTimeout(
      () => request.destroy(new Error(`${call.service} did not answer in time`)),
      timeoutMs,
    );
    function fail(error: Error): void {
      clearTimeout(timer);
      reject(error);
    }
    request.on('error', fail);
    request.end(body);
  });
}

/** One signed call, tried again while it may succeed before its deadline. */
export async function callAws(call: AwsCall): Promise<string> {
  const name = `${call.service} ${call.region} ${call.origin ?? call.bucket}`;
  const connection = connections.get(name) ?? connect(call);
  connections.set(name, connection);
  if (Date.now() - connection.usedAt > MAX_IDLE_MS) dropIdleSockets(connection);
  connection.usedAt = Date.now();

  for (let tries = 1; ; tries++) {
    const left = call.deadline - performance.now();
    if (left <= 0) throw new Error(`no time was left to call ${call.service}`);
    try {
      return await exchange(connection, call, tries === 1 ? Math.min(left, FIRST_TRY_MS) : left);
    } catch (error) {
      // The other idle connections may be dead too, and the next call may have only one try.
      if (!(error instanceof AwsError)) dropIdleSockets(connection);
      const isFinal = error instanceof AwsError && !error.isTransient;
      if (
        isFinal ||
        tries === (call.maxTries ?? MAX_TRIES) ||
        call.deadline - performance.now() < 2 * RETRY_PAUSE_MS
      )
        throw error;
      if (error instanceof AwsError)
        await new Promise((resume) => setTimeout(resume, Math.random() * RETRY_PAUSE_MS));
    }
  }
}
