// A workspace's row, commits and snapshot. PostgreSQL decides who owns it, and fences all that an owner writes.

import { randomUUID } from "node:crypto";
import { open } from "node:fs/promises";
import { codedError } from "../base/errors.js";
import { addon } from "../native/addon.js";
import { awaited } from "../native/failure.js";
import { unlessAborted } from "../workspace/runs/abort.js";
import type { Database } from "./database.js";
import { damaged, tooNew } from "./errors.js";
import { type Batch, freeing, hashOf, isWhole, PART_BYTES, type Parts } from "./parts.js";
import { isGone, type Peer } from "./session.js";

const APPLIED_AT_ONCE_BYTES = 16 * 2 ** 20;
const ADOPTED_AT_ONCE = 32;

export interface Row {
  key: string;
  format: number;
  owner: number | null;
  epoch: number;
  seq: number;
  last_commit: string;
  can_resume: boolean;
  snapshot: string | null;
  snapshot_parts: number;
  snapshot_seq: number;
  snapshot_commit: string | null;
}

/** The state of a workspace just after one commit. */
export interface Position {
  seq: number;
  commit: string;
}

/** What an owner shows with each statement. */
export interface Title extends Position {
  key: string;
  owner: number;
  epoch: number;
}

export interface Commit {
  id: string;
  changes: Uint8Array;
  canResume: boolean;
  releases: boolean;
}

const FENCE = "key = $1 AND owner = $2 AND epoch = $3 AND last_commit = $4";
const fenceOf = ({ key, owner, epoch, commit }: Title) => [key, owner, epoch, commit];

const IS_CLAIMABLE = `(owner IS NULL OR owner = $2 OR ${isGone("owner")})`;

const committing = (condition: string, parts: string) => `
  WITH fenced AS (
    UPDATE @.workspaces
    SET seq = seq + 1, last_commit = $5, can_resume = $7, owner = CASE WHEN NOT $8 THEN owner END
    WHERE ${FENCE} AND ${condition} RETURNING key, seq),
  added AS (INSERT INTO @.commits SELECT key, seq, $5, $6 FROM fenced),
  named AS (${parts})
  SELECT FROM fenced`;

const COMMIT_WITH_PART = committing(
  "true",
  "INSERT INTO @.parts (batch, position, hash, size, data) SELECT $5, 0, $9, length($10::bytea), $10 FROM fenced",
);
const naming = (batch: string) =>
  `UPDATE @.parts SET unnamed_since = NULL WHERE batch = ${batch} AND EXISTS (SELECT FROM fenced)`;
const COMMIT_OF_PARTS = committing(isWhole("$5", "$6::integer"), naming("$5"));

/** The subquery sees the row as it was before any wait for its lock, and so shows a snapshot that came between. */
const REPLACED = "SELECT snapshot FROM @.workspaces WHERE key = $1";
const SNAPSHOT = `
  WITH fenced AS (
    UPDATE @.workspaces SET snapshot = $6, snapshot_parts = $7, snapshot_seq = $5, snapshot_commit = $4
    WHERE key = $1 AND owner = $2 AND epoch = $3 AND ${isWhole("$6", "$7::integer")}
      AND EXISTS (SELECT FROM @.commits WHERE workspace = $1 AND seq = $5 AND id = $4)
      AND snapshot IS NOT DISTINCT FROM (${REPLACED})
    RETURNING key),
  named AS (${naming("$6")}),
  dropped AS (DELETE FROM @.commits WHERE workspace = (SELECT key FROM fenced) AND seq <= $5 RETURNING id)
  ${freeing(`SELECT id FROM dropped UNION ALL SELECT (${REPLACED}) FROM fenced`)}`;

const PURGE = `
  WITH gone AS (DELETE FROM @.workspaces WHERE id IS NULL RETURNING key, snapshot),
  dropped AS (DELETE FROM @.commits WHERE workspace = ANY(ARRAY(SELECT key FROM gone)) RETURNING id)
  ${freeing("SELECT id FROM dropped UNION ALL SELECT snapshot FROM gone")}`;

export class History {
  readonly #database: Database;
  readonly #parts: Parts;
  readonly #format = addon().storageFormat();

  constructor(database: Database, parts: Parts) {
    this.#database = database;
    this.#parts = parts;
  }

  /** The live node that owns it, unless that is `asker`. */
  async ownerOf(id: string, asker: number): Promise<Peer | undefined> {
    const sql = `
      SELECT nodes.* FROM @.workspaces JOIN @.nodes ON nodes.id = owner
      WHERE workspaces.id = $1 AND NOT ${IS_CLAIMABLE}`;
    return (await this.#database.query<Peer>(sql, Buffer.from(id), asker))[0];
  }

  /** Creates it if need be. Gives nothing if a live node owns it. */
  async claim(id: string, node: number): Promise<Row | undefined> {
    const sql = `
      INSERT INTO @.workspaces AS known (id, owner, format) VALUES ($1, $2, $3)
      ON CONFLICT (id) DO UPDATE SET owner = $2, epoch = known.epoch + 1
      WHERE known.format <= $3 AND ${IS_CLAIMABLE.replaceAll("owner", "known.owner")} RETURNING *`;
    const [row] = await this.#database.query<Row>(sql, Buffer.from(id), node, this.#format);
    if (!row) await this.find(id);
    return row;
  }

  async find(id: string): Promise<Row | undefined> {
    const [row] = await this.#database.query<Row>(
      "SELECT * FROM @.workspaces WHERE id = $1",
      Buffer.from(id),
    );
    if (row && row.format > this.#format) throw tooNew("The workspace's format", row.format, this.#format);
    return row;
  }

  /** Those that have a run to resume, and no live owner but perhaps `asker`, which may have dropped one. */
  async orphans(asker: number, except: string[]): Promise<string[]> {
    const sql = `
      SELECT id FROM @.workspaces
      WHERE can_resume AND id IS NOT NULL AND format <= $1 AND id <> ALL($3) AND ${IS_CLAIMABLE}
      ORDER BY random() LIMIT ${ADOPTED_AT_ONCE}`;
    const ids = except.map((id) => Buffer.from(id));
    return (await this.#database.query<{ id: Buffer }>(sql, this.#format, asker, ids)).map(({ id }) =>
      String(id),
    );
  }

  async list(prefix: string, after: string, limit: number): Promise<string[]> {
    const sql = "SELECT id FROM @.workspaces WHERE id >= $1 AND id < $2 AND id > $3 ORDER BY id LIMIT $4";
    // No text has this byte.
    const [from, to] = [Buffer.from(prefix), Buffer.concat([Buffer.from(prefix), Buffer.of(0xff)])];
    const rows = await this.#database.insist<{ id: Buffer }>(sql, from, to, Buffer.from(after), limit);
    return rows.map(({ id }) => String(id));
  }

  async holds(title: Title): Promise<boolean> {
    return (
      (await this.#database.query(`SELECT FROM @.workspaces WHERE ${FENCE}`, ...fenceOf(title))).length > 0
    );
  }

  /** The keys, among these, of those that the node owns. */
  async ownedAmong(keys: string[], node: number): Promise<Set<string>> {
    const sql = "SELECT key FROM @.workspaces WHERE key = ANY($1) AND owner = $2";
    return new Set((await this.#database.query<Row>(sql, keys, node)).map(({ key }) => key));
  }

  /** Whether it has taken effect. After a lost reply it is simply made again, and then found by its id. */
  async commit(title: Title, { id, changes, canResume, releases }: Commit): Promise<boolean> {
    const isSmall = this.#parts.fitsInStatement(changes);
    const count = Math.ceil(changes.length / PART_BYTES);
    for (let position = 0; position < count && !isSmall; position++) {
      await this.#parts.put(
        id,
        position,
        changes.subarray(position * PART_BYTES, (position + 1) * PART_BYTES),
      );
    }
    const [sql, ...part] = isSmall ? [COMMIT_WITH_PART, hashOf(changes), changes] : [COMMIT_OF_PARTS];
    const fenced = await this.#database.query(
      sql as string,
      ...fenceOf(title),
      id,
      count,
      canResume,
      releases,
      ...part,
    );
    return fenced.length > 0 || (await this.#hasCommit(title.key, { seq: title.seq + 1, commit: id }));
  }

  async release(title: Title): Promise<boolean> {
    const sql = `UPDATE @.workspaces SET owner = NULL WHERE ${FENCE} RETURNING key`;
    return (await this.#database.query(sql, ...fenceOf(title))).length > 0;
  }

  /** Puts the start of `file`, which is as it was at `title`, in the place of all commits up to that. */
  async snapshot(title: Title, file: string, length: number, signal: AbortSignal): Promise<void> {
    const { id, parts } = await this.#upload(file, length, signal);
    await this.#database.insist(SNAPSHOT, ...fenceOf(title), title.seq, id, parts);
    await this.#parts.sweepDatabase();
  }

  async create(id: string, file: string, length: number, canResume: boolean): Promise<void> {
    const taken = () =>
      codedError("EEXIST", `There is a workspace with the id ${JSON.stringify(id)} already.`);
    const find = () => this.#database.patiently(() => this.find(id));
    if (await find()) throw taken();
    const snapshot = await this.#upload(file, length);
    const sql = `
      WITH fenced AS (
        INSERT INTO @.workspaces (key, id, format, can_resume, snapshot, snapshot_parts, last_commit, snapshot_commit)
        SELECT $1, $2, $3, $4, $1, $5, $1, $1 WHERE ${isWhole("$1", "$5::integer")}
        ON CONFLICT DO NOTHING RETURNING key)
      ${naming("$1")}`;
    await this.#database.insist(sql, snapshot.id, Buffer.from(id), this.#format, canResume, snapshot.parts);
    const made = await find();
    if (made?.key !== snapshot.id) throw made ? taken() : damaged("a part was swept before the import ended");
  }

  /** Fences its owner at once. `purge` then frees what it had. */
  async remove(key: string): Promise<void> {
    await this.#database.insist("UPDATE @.workspaces SET id = NULL, owner = NULL WHERE key = $1", key);
  }

  /** A statement of its own, so that it sees every commit that got past the fence. */
  async purge(): Promise<void> {
    await this.#database.query(PURGE);
    await this.#parts.sweepDatabase();
  }

  /** Whether a copy at `position` only lacks later commits. */
  async leadsTo(row: Row, position: Position): Promise<boolean> {
    return (
      position.commit === row.last_commit ||
      this.#database.patiently(() => this.#hasCommit(row.key, position))
    );
  }

  /** Brings `file` to the state of `row`, from `position` or from nothing. Gives what the history weighs. */
  async load(row: Row, file: string, position?: Position): Promise<Weights> {
    const sql = `
      SELECT seq, id, parts, (SELECT sum(size) FROM @.parts WHERE batch = id) AS bytes FROM @.commits
      WHERE workspace = $1 AND seq <= $2
      UNION ALL SELECT 0, $3, 0, sum(size) FROM @.parts WHERE batch = $3 ORDER BY seq`;
    const isNew = row.seq === 0 && !row.snapshot;
    const [snapshot, ...commits] = isNew
      ? []
      : await this.#database.insist<Batch & { seq: number; bytes: number | null }>(
          sql,
          row.key,
          row.seq,
          row.snapshot,
        );
    if (commits.length !== row.seq - row.snapshot_seq) throw damaged("a commit is missing");
    if (!position && row.snapshot)
      await this.#download({ id: row.snapshot, parts: row.snapshot_parts }, file);
    await this.#apply(
      commits.filter(({ seq }) => seq > (position?.seq ?? 0)),
      file,
    );
    const commitBytes = commits.reduce((sum, { bytes }) => sum + (bytes ?? 0), 0);
    return { snapshotBytes: snapshot?.bytes ?? 0, commitBytes, commits: commits.length };
  }

  async #hasCommit(key: string, { seq, commit }: Position): Promise<boolean> {
    const sql = `
      SELECT FROM @.commits WHERE workspace = $1 AND seq = $2 AND id = $3
      UNION ALL SELECT FROM @.workspaces WHERE key = $1 AND snapshot_commit = $3`;
    return (await this.#database.query(sql, key, seq, commit)).length > 0;
  }

  async #upload(file: string, length: number, signal?: AbortSignal): Promise<Batch> {
    const batch = { id: randomUUID(), parts: Math.ceil(length / PART_BYTES) };
    const source = await open(file);
    try {
      for (let position = 0; position < batch.parts; position++) {
        signal?.throwIfAborted();
        const bytes = Buffer.allocUnsafe(Math.min(PART_BYTES, length - position * PART_BYTES));
        const { bytesRead } = await source.read(bytes, 0, bytes.length, position * PART_BYTES);
        if (bytesRead < bytes.length) throw damaged("its local copy is cut short");
        const stored = this.#database.patiently(() => this.#parts.put(batch.id, position, bytes));
        await unlessAborted(stored, signal);
      }
    } finally {
      await source.close();
    }
    return batch;
  }

  async #download(snapshot: Batch, file: string): Promise<void> {
    const target = await open(file, "wx", 0o600);
    try {
      for await (const { bytes } of this.#parts.read([snapshot])) await target.appendFile(bytes);
    } finally {
      await target.close();
    }
  }

  async #apply(commits: Batch[], file: string): Promise<void> {
    if (commits.length === 0) return;
    const [pieces, whole]: [Buffer[], Buffer[]] = [[], []];
    let waitingBytes = 0;
    const applyWhole = () => awaited(addon().applyChanges(file, whole.splice(0)));
    for await (const { bytes, isLast } of this.#parts.read(commits)) {
      pieces.push(bytes);
      waitingBytes += bytes.length;
      if (isLast) whole.push(Buffer.concat(pieces.splice(0)));
      if (!isLast || waitingBytes < APPLIED_AT_ONCE_BYTES) continue;
      waitingBytes = 0;
      await applyWhole();
    }
    if (whole.length > 0) await applyWhole();
  }
}

export interface Weights {
  snapshotBytes: number;
  /** These two are of the commits since the snapshot. */
  commitBytes: number;
  commits: number;
}
