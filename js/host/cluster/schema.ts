// The tables, and the check that a server is fit for them.

import type { Client } from "pg";
import { hasCode } from "../base/errors.js";
import type { Database } from "./database.js";
import { misconfigured, tooNew, Unreachable } from "./errors.js";

const OLDEST_SERVER = 14;
const POOLER_ROUNDS = 4;
const NO_PRIVILEGE = "42501";
/** A node that freezes with the lock keeps the others from starting for this long. */
const MIGRATOR_SILENCE = "10s";

/** Each brings the schema to the next version. One that has been released never changes. */
const MIGRATIONS = [
  `
  -- A node is alive while it holds the advisory lock on its id.
  CREATE TABLE @.nodes (
    id bigint PRIMARY KEY,
    host text NOT NULL,
    port integer NOT NULL,
    key bytea NOT NULL,
    seen_from text, -- its address as the server sees it
    is_closing boolean NOT NULL DEFAULT false
  );

  CREATE TABLE @.workspaces (
    key uuid PRIMARY KEY DEFAULT gen_random_uuid(),
    id bytea UNIQUE, -- NULL once it has been deleted, until its history has
    format integer NOT NULL,
    owner bigint,
    epoch bigint NOT NULL DEFAULT 0,
    seq bigint NOT NULL DEFAULT 0,
    last_commit uuid NOT NULL DEFAULT gen_random_uuid(),
    can_resume boolean NOT NULL DEFAULT false,
    snapshot uuid,
    snapshot_parts integer NOT NULL DEFAULT 0,
    snapshot_seq bigint NOT NULL DEFAULT 0,
    snapshot_commit uuid
  ) WITH (fillfactor = 50);
  CREATE INDEX ON @.workspaces (key) WHERE can_resume;

  CREATE TABLE @.commits (
    workspace uuid,
    seq bigint,
    id uuid NOT NULL,
    parts integer NOT NULL,
    PRIMARY KEY (workspace, seq)
  );

  CREATE TABLE @.parts (
    batch uuid, -- the id of a commit or of a snapshot
    position integer,
    hash bytea NOT NULL, -- SHA-256
    size integer NOT NULL,
    unnamed_since timestamptz,
    is_doomed boolean NOT NULL DEFAULT false,
    data bytea, -- NULL if it is in the bucket
    PRIMARY KEY (batch, position)
  );
  ALTER TABLE @.parts ALTER data SET STORAGE EXTERNAL;
  CREATE INDEX ON @.parts (unnamed_since) WHERE unnamed_since IS NOT NULL;`,
];

/** Refuses a server that will not do, and brings the schema up to date. */
export function prepareSchema(database: Database, schema: string): Promise<void> {
  return database.patiently(() =>
    prepare(database, schema).catch((error) => {
      if (error instanceof Unreachable || hasCode(error, "ERR_CLUSTER_CONFIG", "ERR_STORAGE_VERSION"))
        throw error;
      if (database.mayPass(error)) throw new Unreachable(error);
      const hint = hasCode(error, NO_PRIVILEGE) ? " Create it beforehand, with this role as its owner." : "";
      throw misconfigured(`The cluster could not use the schema "${schema}" in PostgreSQL.${hint}`, error);
    }),
  );
}

async function prepare(database: Database, schema: string): Promise<void> {
  const client = await database.connect();
  try {
    await checkVersion(client);
    await refusePooler(client, database);
    if (await answerTo(client, "SELECT pg_is_in_recovery()"))
      throw new Unreachable("the server is a standby");
    await client.query(`SET idle_session_timeout = '${MIGRATOR_SILENCE}'`);
    await client.query("SELECT pg_advisory_lock(hashtext('workcell'), hashtext($1))", [schema]);
    await migrate(client, database, schema);
  } finally {
    await client.end();
  }
}

const answerTo = async <Value>(client: Client, sql: string, ...values: unknown[]): Promise<Value> =>
  (await client.query({ text: sql, values, rowMode: "array" })).rows[0]?.[0];

async function checkVersion(client: Client): Promise<void> {
  const major = Math.floor(Number(await answerTo(client, "SHOW server_version_num")) / 10_000);
  if (major >= OLDEST_SERVER) return;
  throw misconfigured(`A cluster needs PostgreSQL ${OLDEST_SERVER} or later, and this server is ${major}.`);
}

/** A pooler gives its clients a process id of its own making. One that pools sessions is harmless. */
async function refusePooler(client: Client, database: Database): Promise<void> {
  const serverProcess = (of: Client) => answerTo<number>(of, "SELECT pg_backend_pid()");
  const first = await serverProcess(client);
  if (first === Reflect.get(client, "processID")) return;
  const other = await database.connect();
  try {
    for (let round = 0; round < POOLER_ROUNDS; round++) {
      if ((await serverProcess(other)) !== first && (await serverProcess(client)) === first) continue;
      throw misconfigured(
        "The connection leads through a transaction pooler, which cannot hold a node's lock. Connect to PostgreSQL itself.",
      );
    }
  } finally {
    await other.end();
  }
}

async function migrate(client: Client, database: Database, schema: string): Promise<void> {
  const exists = (lookup: string, name: string) => answerTo(client, `SELECT ${lookup}($1) IS NOT NULL`, name);
  // `IF NOT EXISTS` would need the right to create, even where there is nothing to.
  if (!(await exists("to_regnamespace", `"${schema}"`))) await client.query(`CREATE SCHEMA "${schema}"`);
  if (!(await exists("to_regclass", `"${schema}".version`))) {
    await client.query(database.inSchema("CREATE TABLE @.version AS SELECT 0 AS number"));
  }
  const version = await answerTo<number>(client, database.inSchema("SELECT number FROM @.version"));
  if (version > MIGRATIONS.length) throw tooNew("The cluster's schema", version, MIGRATIONS.length);
  for (const steps of MIGRATIONS.slice(version)) {
    await client.query(database.inSchema(`${steps}; UPDATE @.version SET number = number + 1`));
  }
}
