// How many commits a second one database takes, and who uses the processor meanwhile.
import assert from "node:assert/strict";
import { randomBytes, randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import { Database } from "../../dist/host/cluster/database.js";
import { History } from "../../dist/host/cluster/history.js";
import { settingsOf } from "../../dist/host/cluster/options.js";
import { Parts } from "../../dist/host/cluster/parts.js";

const TICK_MS = 10;

/** Linux only. It includes the children that have ended. */
function cpuMsOf(pid) {
  try {
    const fields = readFileSync(`/proc/${pid}/stat`, "utf8").split(") ")[1].split(" ");
    return fields.slice(11, 15).reduce((sum, ticks) => sum + ticks * TICK_MS, 0);
  } catch {
    return 0;
  }
}

/** Counts the commits in `schema` while `work` keeps the processes `clients` busy. */
export async function measureCommits(postgres, schema, clients, work) {
  const postmaster = Number.parseInt(readFileSync(`${postgres.data}/postmaster.pid`, "utf8"), 10);
  const total = (pids) => pids.reduce((sum, pid) => sum + cpuMsOf(pid), 0);
  const reading = async () => {
    const [{ commits, pids }] = await postgres.query(
      `SELECT sum(seq) AS commits, array(SELECT pid FROM pg_stat_activity) AS pids FROM ${schema}.workspaces`,
    );
    return [Number(commits), performance.now(), total(clients), total([postmaster, ...pids])];
  };
  const before = await reading();
  await work();
  const [commits, ms, clientMs, serverMs] = (await reading()).map((figure, index) => figure - before[index]);
  return {
    "commits a second": Math.round((commits * 1000) / ms),
    "cores, Node": Number((clientMs / ms).toFixed(2)),
    "cores, PostgreSQL": Number((serverMs / ms).toFixed(2)),
    "PostgreSQL's µs a commit": Math.round((serverMs * 1000) / commits),
  };
}

/** Sends the nodes' own commit statement from this process, with no workspace behind it. */
export async function measureStatement(postgres, schema, { writers, bytes, ms }) {
  const settings = settingsOf({ postgres: { connectionString: postgres.url, max: writers }, schema });
  const database = new Database(settings);
  const history = new History(database, new Parts(database, settings));
  const changes = randomBytes(bytes);
  const commitUntil = async (end, writer) => {
    const row = await history.claim(`statement ${writer}`, 1);
    for (let title = { ...row, commit: row.last_commit }; performance.now() < end; ) {
      const id = randomUUID();
      assert.ok(await history.commit(title, { id, changes, canResume: false, releases: false }));
      title = { ...title, seq: title.seq + 1, commit: id };
    }
  };
  const commitFor = (duration) => {
    const end = performance.now() + duration;
    return Promise.all(Array.from({ length: writers }, (_, writer) => commitUntil(end, writer)));
  };
  try {
    await commitFor(ms / 5);
    return await measureCommits(postgres, schema, [process.pid], () => commitFor(ms));
  } finally {
    await database.close();
  }
}
