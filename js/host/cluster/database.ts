// This node's connections to PostgreSQL. Every statement is a transaction of its own.

import { setTimeout as delay } from "node:timers/promises";
import type * as Pg from "pg";
import { codedError, codeOf, messageOf } from "../base/errors.js";
import { Unreachable, unavailable } from "./errors.js";
import type { Settings } from "./options.js";

/** Stands in a statement for the quoted name of the schema. */
const SCHEMA_MARK = /@(?=\.)/g;

/** SQLSTATE: a lost connection, a shutdown, too many connections, a conflict, or a standby not yet promoted. */
const PASSING_STATES = /^(08|57|53300|40001|40P01|25006|25P03)/;

const RETRY_MS = 50;
const MIN_TIMEOUT_MS = 1000;

/** How pg says that a connection broke or timed out. It gives these no code. */
const BROKEN = /timeout|terminated|not queryable/i;

/**
 * Whatever the server's defaults, an acknowledged write must be on its disk. A plan is kept, and must still do when a
 * table has grown.
 */
const SET_UP = `
  SET enable_seqscan = off;
  SET jit = off;
  SET bytea_output = 'hex';
  SET default_transaction_isolation = 'read committed';
  SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'`;

function loadPg(): typeof Pg {
  try {
    // The name is a literal so that bundlers follow it.
    return require("pg");
  } catch (cause) {
    if (codeOf(cause) !== "MODULE_NOT_FOUND") throw cause;
    const message = 'workcell/cluster needs the package "pg", which is not installed. Run `npm install pg`.';
    throw Object.assign(codedError("ERR_MISSING_PEER", message), { cause });
  }
}

export class Database {
  readonly #pg = loadPg();
  readonly #config: Pg.PoolConfig;
  readonly #pool: Pg.Pool;
  readonly #settings: Settings;
  readonly #prepared = new Map<string, { name: string; text: string }>();
  readonly #ready = new WeakSet<Pg.PoolClient>();
  #isClosed = false;

  constructor(settings: Settings) {
    const timeout = Math.max(settings.failoverMs, MIN_TIMEOUT_MS);
    this.#settings = settings;
    this.#config = {
      application_name: "workcell",
      connectionTimeoutMillis: timeout,
      ...settings.postgres,
      query_timeout: timeout,
      // The application may have changed pg's global parsers.
      types: { getTypeParser: (type: number) => PARSERS[type] ?? String } as Pg.CustomTypesConfig,
    };
    this.#pool = new this.#pg.Pool(this.#config).on("error", () => {});
    this.#pool.on("connect", (client) => {
      client.on("error", () => {});
      // Over a link that is cut, the server's end would never come, and the socket would keep the process alive.
      const { stream } = (client as unknown as Pg.Client).connection;
      stream.once("finish", () => stream.destroy());
    });
  }

  /** A connection outside the pool, which the caller ends. */
  async connect(): Promise<Pg.Client> {
    const client = new this.#pg.Client(this.#config).on("error", () => {});
    await client.connect();
    return client;
  }

  inSchema(sql: string): string {
    return sql.replace(SCHEMA_MARK, `"${this.#settings.schema}"`);
  }

  /** Rejects with `Unreachable` if the statement may or may not have taken effect. */
  async query<Row>(sql: string, ...values: unknown[]): Promise<Row[]> {
    const statement = this.#prepared.get(sql) ?? {
      name: `workcell${this.#prepared.size}`,
      text: this.inSchema(sql),
    };
    this.#prepared.set(sql, statement);
    let client: Pg.PoolClient | undefined;
    try {
      client = await this.#pool.connect();
      if (!this.#ready.has(client)) await client.query(SET_UP);
      this.#ready.add(client);
      const { rows } = await client.query({ ...statement, values });
      client.release();
      return rows;
    } catch (error) {
      client?.release(true);
      throw error instanceof this.#pg.DatabaseError && !this.mayPass(error) ? error : new Unreachable(error);
    }
  }

  /** Whether it comes of the network or of the server's state, unlike a wrong password or certificate. */
  mayPass(error: unknown): boolean {
    if (error instanceof this.#pg.DatabaseError) return PASSING_STATES.test(error.code ?? "");
    return /^E(AI_)?[A-Z]+$/.test(String(codeOf(error))) || BROKEN.test(messageOf(error));
  }

  /** Tries `work` again for as long as it finds something unreachable, up to twice `failoverMs`. */
  async patiently<Result>(work: () => Promise<Result>): Promise<Result> {
    const deadline = performance.now() + this.#settings.patienceMs;
    for (;;) {
      try {
        return await work();
      } catch (error) {
        if (!(error instanceof Unreachable)) throw error;
        if (performance.now() > deadline || this.#isClosed) throw unavailable(error.cause);
      }
      await pause();
    }
  }

  /** For a statement that may be made twice. */
  insist<Row>(sql: string, ...values: unknown[]): Promise<Row[]> {
    return this.patiently(() => this.query<Row>(sql, ...values));
  }

  close(): Promise<void> {
    this.#isClosed = true;
    return this.#pool.end();
  }
}

/** Between two tries. */
export const pause = () => delay(RETRY_MS);

/** By the type's oid: boolean, bytea, bigint and integer. No bigint of ours that is read comes near 2^53. */
const PARSERS: Record<number, (text: string) => unknown> = {
  16: (text) => text === "t",
  17: (text) => Buffer.from(text.slice(2), "hex"),
  20: Number,
  23: Number,
};
