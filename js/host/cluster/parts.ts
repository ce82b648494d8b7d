// The hashed pieces of commits and snapshots, in the database or in the bucket.

import { createHash } from "node:crypto";
import type { Database } from "./database.js";
import { damaged, misconfigured, Unreachable } from "./errors.js";
import type { Settings } from "./options.js";

export const PART_BYTES = 4 * 2 ** 20;
/** A larger part goes to the bucket, if there is one. */
const MAX_KEPT_BYTES = 256 * 1024;
/** A part up to this size comes with the listing. */
const LISTED_BYTES = 16 * 1024;
const READ_AHEAD = 3;
const SWEPT_AT_ONCE = 100;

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

/** The last steps of a `WITH`, which free the parts of those batches. A backup of the database has its own parts. */
export const freeing = (batches: string) => `
  deleted_parts AS (DELETE FROM @.parts WHERE batch IN (${batches}) AND data IS NOT NULL),
  unnamed_parts AS (UPDATE @.parts SET unnamed_since = now() WHERE batch IN (${batches}) AND data IS NULL)`;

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
    // Its uploader has time to name it, however short `keepPartsMs` is.
    const record = `
      INSERT INTO @.parts VALUES ($1, $2, $3, $4, now() + $5 * interval '1 ms', false, $6) ON CONFLICT DO NOTHING`;
    const { patienceMs, bucket } = this.#settings;
    await this.#database.query(
      record,
      batch,
      position,
      hashOf(bytes),
      bytes.length,
      patienceMs,
      isKept ? bytes : null,
    );
    if (!isKept) await bucket?.put(this.#keyOf({ batch, position }), bytes).catch(unreachable);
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
    const { bucket, keepPartsMs } = this.#settings;
    const doom = `
      UPDATE @.parts SET is_doomed = true WHERE (batch, position) IN (
        SELECT batch, position FROM @.parts
        WHERE unnamed_since < now() - $1 * interval '1 ms' AND (data IS NOT NULL OR $2)
        LIMIT ${SWEPT_AT_ONCE} FOR UPDATE SKIP LOCKED)
      RETURNING batch, position, data IS NULL AS is_in_bucket`;
    for (;;) {
      const doomed = await this.#database.query<Part & { is_in_bucket: boolean }>(
        doom,
        keepPartsMs,
        Boolean(bucket),
      );
      for (const part of doomed) {
        if (part.is_in_bucket) await bucket?.delete(this.#keyOf(part));
        await this.#database.query(
          "DELETE FROM @.parts WHERE batch = $1 AND position = $2",
          part.batch,
          part.position,
        );
      }
      if (doomed.length < SWEPT_AT_ONCE) return;
    }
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
    const { bucket } = this.#settings;
    if (!bucket)
      throw misconfigured("The workspace has parts in a bucket, and this node has no bucket option.");
    const object = await bucket.get(key).catch(unreachable);
    return object ? Buffer.from(await new Response(object.body).arrayBuffer().catch(unreachable)) : undefined;
  }
}

function unreachable(cause: unknown): never {
  throw new Unreachable(cause);
}
