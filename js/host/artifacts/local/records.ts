import { randomUUID } from "node:crypto";
import { open, readFile, rename, rm } from "node:fs/promises";
import { ignoring } from "../../base/errors.js";

/** How many records are read at once, so that a long list cannot use up the descriptors. */
const BATCH = 32;

/** `undefined` if the file is missing. */
export async function readRecord<T>(path: string): Promise<T | undefined> {
  const text = await readFile(path, "utf8").catch(ignoring("ENOENT", "ENOTDIR"));
  return text === undefined ? undefined : (JSON.parse(text) as T);
}

/** Reads what each key stands for, and leaves out those that have gone meanwhile. */
export async function readEach<T>(
  keys: string[],
  read: (key: string) => Promise<T | undefined>,
): Promise<T[]> {
  const found: T[] = [];
  for (let start = 0; start < keys.length; start += BATCH) {
    const batch = await Promise.all(keys.slice(start, start + BATCH).map(read));
    for (const record of batch) if (record !== undefined) found.push(record);
  }
  return found;
}

/** Replaces the file in one step: a reader, or a restart after a crash, finds the old record or the new. */
export async function writeRecord(path: string, record: object): Promise<void> {
  const draft = `${path}.${randomUUID()}.tmp`;
  const file = await open(draft, "wx", 0o600);
  try {
    await file.writeFile(JSON.stringify(record));
    await file.sync();
    await rename(draft, path);
  } catch (error) {
    await rm(draft, { force: true });
    throw error;
  } finally {
    await file.close();
  }
}
