// The hashed pieces of commits and snapshots, in the database or in the bucket.

import { createHash } from "node:crypto";
import { codedError } from "../base/errors.js";
import { unlessAborted } from "../workspace/runs/abort.js";
import { type Database, pause } from "./database.js";
import { damaged, misconfigured } from "./errors.js";
import type { Settings } from "./options.js";
import type { ClusterBucket } from "./types.js";

export const PART_BYTES = 4 * 2 ** 20;
/** A larger part goes to the bucket, if there is one. */
const MAX_KEPT_BYTES = 256 * 1024;
/** A part up to this size comes with the listing. */
const LISTED_BYTES = 16 * 1024;
const READ_AHEAD = 3;
const SWEPT_AT_ONCE = 64;
/** For one part to reach the bucket, or to come from it. */
const BUCKET_TIMEOUT_MS = 60_000;

/** A commit or a snapshot. */
export interface Batch {
  id: string;
  parts: number;
}

interface Part {
  batch: string;
  position: number;
  hash: Buffer;
  data: Buffer | null;
}

export const hashOf = (bytes: Uint8Array) => createHash("sha256").update(bytes).digest();

/** SQL for whether the batch still has that many parts. It keeps them from being swept meanwhile. */
export const isWhole = (batch: string, count: string) =>
  `${count} = (SELECT count(*) FROM (SELECT FROM @.parts WHERE batch = ${batch} AND NOT is_doomed FOR UPDATE) AS kept)`;

/**
 * SQL that leaves the parts of those batches to the sweep, since deleting them would keep the workspace's row locked.
 * Those in the database are due at once: a backup of it has its own.
 */
export const freeing = (batches: string) => `
  UPDATE @.parts SET unnamed_since = CASE WHEN data IS NULL THEN now() ELSE '-infinity' END
  WHERE batch = ANY(ARRAY(${batches}))`;

const due = (condition: string) => `ctid = ANY(ARRAY(
  SELECT ctid FROM @.parts WHERE unnamed_since < now() - $1 * interval '1 ms' AND ${condition}
  ORDER BY unnamed_since LIMIT ${SWEPT_AT_ONCE} FOR UPDATE SKIP LOCKED))`;

/** However short `keepPartsMs` is, a batch is not swept for as long as its parts keep coming. */
const RECORD = `
  WITH renewed AS (
    UPDATE @.parts SET unnamed_since = now() + $5 * interval '2 ms'
    WHERE batch = $1 AND unnamed_since < now() + $5 * interval '1 ms' AND NOT is_doomed)
  INSERT INTO @.parts VALUES ($1, $2, $3, $4, now() + $5 * interval '2 ms', false, $6) ON CONFLICT DO NOTHING`;

export class Parts {
  readonly #database: Database;
  readonly #settings: Settings;

  constructor(database: Database, settings: Settings) {
    this.#database = database;
    this.#settings = settings;
  }

  /** Whether it can travel in the statement that names it. */
  fitsInStatement(bytes: Uint8Array): boolean {
    return bytes.length <= (this.#settings.bucket ? MAX_KEPT_BYTES : PART_BYTES);
  }

  /** Records the part before it uploads it, so that none is ever lost track of. It may be done twice. */
  async put(batch: string, position: number, bytes: Uint8Array): Promise<void> {
    const isKept = this.fitsInStatement(bytes);
    const values = [hashOf(bytes), bytes.length, this.#settings.patienceMs, isKept ? bytes : null];
    await this.#database.query(RECORD, batch, position, ...values);
    if (!isKept) await this.#askBucket((bucket) => bucket.put(this.#keyOf({ batch, position }), bytes));
  }

  /** The checked bytes of each part in order, and whether it is the last of its batch. */
  async *read(batches: readonly Batch[]): AsyncGenerator<{ bytes: Buffer; isLast: boolean }> {
    const listing = `
      SELECT batch, position, hash, CASE WHEN size <= ${LISTED_BYTES} THEN data END AS data
      FROM @.parts WHERE batch = ANY($1) AND NOT is_doomed`;
    const rows = await this.#database.insist<Part>(
      listing,
      batches.map(({ id }) => id),
    );
    const known = new Map(rows.map((part) => [this.#keyOf(part), part]));
    const ahead: Promise<{ bytes: Buffer; isLast: boolean }>[] = [];
    for (const { id: batch, parts } of batches) {
      for (let position = 0; position < parts; position++) {
        const key = this.#keyOf({ batch, position });
        const next = this.#fetch(key, known.get(key)).then((bytes) => ({
          bytes,
          isLast: position === parts - 1,
        }));
        next.catch(() => {});
        if (ahead.push(next) > READ_AHEAD) yield* ahead.splice(0, 1);
      }
    }
    yield* ahead;
  }

  /** Deletes the parts that nothing has named for long enough. Several nodes may do so at once. */
  async sweep(): Promise<void> {
    await this.sweepDatabase();
    const doom = `UPDATE @.parts SET is_doomed = true WHERE ${due("data IS NULL")} RETURNING batch, position`;
    const forget = "DELETE FROM @.parts WHERE batch = $1 AND position = $2";
    while (this.#settings.bucket) {
      const doomed = await this.#database.query<Part>(doom, this.#settings.keepPartsMs);
      for (const part of doomed) {
        await this.#askBucket((bucket) => bucket.delete(this.#keyOf(part)));
        await this.#database.query(forget, part.batch, part.position);
      }
      if (doomed.length < SWEPT_AT_ONCE) return;
    }
  }

  /** The same, but for those in the bucket. */
  async sweepDatabase(): Promise<void> {
    const sql = `DELETE FROM @.parts WHERE ${due("data IS NOT NULL")} RETURNING position`;
    while ((await this.#database.query(sql, this.#settings.keepPartsMs)).length === SWEPT_AT_ONCE);
  }

  #keyOf({ batch, position }: Pick<Part, "batch" | "position">): string {
    return `${this.#settings.schema}/${batch}/${position}`;
  }

  async #fetch(key: string, part: Part | undefined): Promise<Buffer> {
    const bytes = part && (part.data ?? (await this.#database.patiently(() => this.#download(key, part))));
    if (!part || !bytes) throw damaged(`the part ${key} is missing`);
    if (!hashOf(bytes).equals(part.hash)) throw damaged(`the part ${key} does not match its hash`);
    return bytes;
  }

  async #download(key: string, { batch, position }: Part): Promise<Buffer | undefined> {
    const sql = "SELECT data FROM @.parts WHERE batch = $1 AND position = $2";
    const [row] = await this.#database.query<Pick<Part, "data">>(sql, batch, position);
    if (row?.data !== null) return row?.data;
    return await this.#askBucket(async (bucket) => {
      const object = await bucket.get(key);
      return object ? Buffer.from(await new Response(object.body).arrayBuffer()) : undefined;
    });
  }

  /** Fails with the bucket's own error: at once if it refuses, and otherwise after twice `failoverMs`. */
  async #askBucket<Result>(ask: (bucket: ClusterBucket) => Promise<Result>): Promise<Result> {
    const { bucket, patienceMs } = this.#settings;
    if (!bucket)
      throw misconfigured("The workspace has parts in a bucket, and this node has no bucket option.");
    for (const deadline = performance.now() + patienceMs; ; await pause()) {
      const timeout = AbortSignal.timeout(BUCKET_TIMEOUT_MS);
      try {
        return await unlessAborted(Promise.resolve(ask(bucket)), timeout);
      } catch (error) {
        if (!isRefusal(error) && performance.now() < deadline) continue;
        throw timeout.aborted ? codedError("ETIMEDOUT", "The cluster's bucket did not answer.") : error;
      }
    }
  }
}

function isRefusal(error: unknown): boolean {
  const status = Number((error as { status?: unknown } | undefined)?.status);
  return status >= 300 && status < 500 && status !== 408 && status !== 429;
}
