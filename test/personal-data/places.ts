import { randomBytes, randomUUID } from 'node:crypto';
import { inflateRawSync } from 'node:zlib';
import { BatchWriteItemCommand } from '@aws-sdk/client-dynamodb';
import { GetObjectCommand, ListObjectsV2Command } from '@aws-sdk/client-s3';

const BUCKETS = ['Storage/Bodies', 'Storage/DeadLetters'];
export const person = () => `${randomUUID()}@example.com`;
export const bodyOf = (email, fillerBytes = 0) =>
  JSON.stringify({ who: { email, plan: 'gold' }, filler: randomBytes(fillerBytes).toString('base64') });

/** Looks for a person's data in home's tables and buckets. */
export function placesIn(rig) {
  async function objects(path) {
    const [s3, Bucket] = [rig.stack.s3(), rig.stack.bucketName(path)];
    const { Contents = [] } = await s3.send(new ListObjectsV2Command({ Bucket }));
    const read = async (Key) =>
      (await s3.send(new GetObjectCommand({ Bucket, Key }))).Body.transformToString();
    return Promise.all(Contents.map(async ({ Key }) => ({ Bucket, Key, Body: await read(Key) })));
  }

  /** The rows and objects that hold this text, in any of the forms in which a body is stored. */
  async function placesOf(text) {
    const tables = ['Dedupe', 'Log', 'Control', 'Jobs', 'DeadLetterIndex'];
    const rows = (await Promise.all(tables.map((table) => rig.rows(table)))).flat();
    const inRow = (row) =>
      `${JSON.stringify(row)}${row.deflated?.length ? inflateRawSync(row.deflated) : ''}`;
    const inObject = ({ Body }) => Body + atob(JSON.parse(Body).bodyBase64 ?? '');
    const stored = (await Promise.all(BUCKETS.map(objects))).flat();
    return [
      ...rows.filter((row) => inRow(row).includes(text)),
      ...stored.filter((object) => inObject(object).includes(text)),
    ];
  }
  const namesOf = async (text) => (await placesOf(text)).map(({ pk, Key }) => pk ?? Key);

  async function deleteRows(table, isDeleted) {
    for (const { pk, sk } of (await rig.rows(table)).filter(isDeleted)) {
      const deletes = [{ DeleteRequest: { Key: { pk: { S: pk }, sk: { S: sk } } } }];
      const RequestItems = { [rig.stack.tableName(`Storage/${table}`)]: deletes };
      await rig.stack.dynamodb().send(new BatchWriteItemCommand({ RequestItems }));
    }
  }

  return { objects, placesOf, namesOf, deleteRows };
}
