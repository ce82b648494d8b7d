// What durable runs keep in the storage file, and that it is all gone when they end.
const { execFileSync } = require("node:child_process");
const { randomBytes } = require("node:crypto");
const disk = require("node:fs");
const { newStoragePath } = require("../support/application.js");
const { open, run } = require("../support/guest.js");
const { eventually, rowCounts } = require("../support/snapshots.js");

const SECRET = "the-secret-in-env";
const MIB = 2 ** 20;

/** It waits with a journal of long and short rows, open files, one of them removed, and a /tmp. */
const waitingGuest = (ending = "") => `import fs from "node:fs"; import { ask, echo } from "ws:test";
  fs.readFileSync("given");
  const [kept, removed] = [fs.openSync("kept", "w"), fs.openSync("removed", "w")];
  fs.unlinkSync("removed");
  for (const target of [kept, removed, "/tmp/file"]) fs.writeFileSync(target, process.env.KEY.repeat(5000));
  await echo(process.env.KEY.repeat(1000));
  const answer = await ask(process.env.KEY);
  fs.unlinkSync("kept");
  ${ending}`;

function openOn(storage, options, workspaceOptions) {
  const modules = {
    "ws:test": { ask: ([what], { interrupt }) => interrupt(what), echo: ([value]) => value },
  };
  // The log would rightly keep the secret, which is an argument.
  return open(
    { onInterrupt: "replay", callLog: false, modules, ...options },
    { storage, ...workspaceOptions },
  );
}

async function startWaiting({ runtime }, id, source, options) {
  await runtime.exec(source, { id, env: { KEY: SECRET }, ...options });
  await eventually(runtime.pending.bind(runtime), (calls) => calls.some((call) => call.id === id));
}

const resultOf = async ({ runtime }, id) => (await runtime.getExec(id, { encoding: "utf8" })).result();

async function answered(workspace, id) {
  const { callId } = (await workspace.runtime.pending()).find((call) => call.id === id);
  await workspace.runtime.respond(id, callId, `${SECRET}!`);
  return resultOf(workspace, id);
}

const rowsOf = (storage) => ({ ...rowCounts(storage), runs: undefined, events: undefined });

/** A closed file that has had a run, and the rows to which it must return. */
async function prepared() {
  const storage = newStoragePath();
  const workspace = openOn(storage);
  await run(workspace, "");
  await workspace.fs.writeFile("/workspace/given", randomBytes(200_000));
  await workspace.close();
  return { storage, rows: rowsOf(storage) };
}

function expectNothingLeft({ storage, rows }) {
  expect(rowsOf(storage)).toEqual(rows);
  expect(disk.readFileSync(storage).includes(SECRET)).toBe(false);
}

const alter = (storage, sql) =>
  execFileSync("python3", [
    "-c",
    "import sqlite3, sys; sqlite3.connect(sys.argv[1]).executescript(sys.argv[2])",
    storage,
    sql,
  ]);

describe.each(["always", "on-success"])("with commit %s, nothing is left of a run that", (commit) => {
  const killed = (workspace, id) => workspace.runtime.killExec(id).then(() => resultOf(workspace, id));
  const TOO_MUCH = `for (let n = 0; ; n++) await echo(String(n).repeat(200_000));`;

  test.each([
    ["completes", { exitCode: 0 }, {}],
    ["throws", { error: { message: "no" } }, { ending: `throw new Error("no");` }],
    ["exits", { exitCode: 3 }, { ending: "process.exit(3);" }],
    ["is killed while it waits", { exitCode: 130 }, { end: killed }],
    ["spins", { error: { code: "ERR_CPU_LIMIT" } }, { ending: "for (;;);", first: { maxCpuMs: 700 } }],
    ["meets another runtime", { error: { code: "ERR_INTERRUPTED" } }, { later: { maxStdioBytes: 999 } }],
    [
      "fills its journal",
      { error: { code: "ERR_JOURNAL_LIMIT" } },
      { ending: TOO_MUCH, maxStorageBytes: MIB },
    ],
  ])("%s", async (_, outcome, { ending, end = answered, first, later, maxStorageBytes }) => {
    const file = await prepared();
    let workspace = openOn(file.storage, first);
    await startWaiting(workspace, "job", waitingGuest(ending), { commit });
    await workspace.close();
    expect(rowsOf(file.storage)).toMatchObject({ durable_runs: 1, waits: 1, holds: 3 });
    expect(disk.readFileSync(file.storage).includes(SECRET)).toBe(true);

    workspace = openOn(file.storage, later, { maxStorageBytes });
    expect(await end(workspace, "job")).toMatchObject(outcome);
    await workspace.fs.rm("/workspace/kept", { force: true });
    await workspace.close();
    expectNothingLeft(file);
  });

  test("waits in a fork that is discarded", async () => {
    const file = await prepared();
    let workspace = openOn(file.storage);
    await startWaiting(await workspace.fork({ name: "attempt" }), "job", waitingGuest(), { commit });
    await workspace.close();
    workspace = openOn(file.storage);
    await (await workspace.fork({ name: "attempt" })).discard();
    await workspace.close();
    expectNothingLeft(file);
  });
});

test("a backup has nothing of a waiting run, which goes on in the original", async () => {
  const file = await prepared();
  const [workspace, storage] = [openOn(file.storage), newStoragePath()];
  await startWaiting(workspace, "job", waitingGuest(), { commit: "on-success" });
  await workspace.backup(storage);
  expectNothingLeft({ ...file, storage });
  expect(await answered(workspace, "job")).toMatchObject({ exitCode: 0 });
});

const FIRST = "run = (SELECT min(run) FROM durable_runs)";

test.each([
  ["a changed start record", `UPDATE journal SET size = size - 1 WHERE position = 0 AND ${FIRST}`],
  ["no start record", `DELETE FROM journal WHERE position = 0 AND content IS NULL AND ${FIRST}`],
  ["a changed entry", `UPDATE journal SET inline = zeroblob(length(inline)) WHERE position = 5 AND ${FIRST}`],
  ["a missing entry", `DELETE FROM journal WHERE position = 5 AND ${FIRST}`],
  ["a changed long answer", `UPDATE journal SET size = size - 1 WHERE size = 200000 AND ${FIRST}`],
])("%s fails that run and no other", async (_, sql) => {
  const file = await prepared();
  let workspace = openOn(file.storage);
  for (const id of ["damaged", "whole"])
    await startWaiting(workspace, id, waitingGuest(), { commit: "on-success" });
  await workspace.close();
  alter(file.storage, sql);
  workspace = openOn(file.storage);
  expect(await answered(workspace, "damaged")).toMatchObject({
    exitCode: 1,
    error: { code: "ERR_INTERRUPTED" },
    stderr: expect.stringContaining("interrupted"),
  });
  expect(await answered(workspace, "whole")).toMatchObject({ exitCode: 0 });
  await workspace.close();
  expectNothingLeft(file);
});

test("a damaged wait fails that run and hides no other", async () => {
  const file = await prepared();
  let workspace = openOn(file.storage);
  for (const id of ["damaged", "whole"])
    await startWaiting(workspace, id, waitingGuest(), { commit: "on-success" });
  await workspace.close();
  alter(file.storage, `UPDATE waits SET json = '"changed"' WHERE ${FIRST}`);
  workspace = openOn(file.storage);
  expect(await answered(workspace, "whole")).toMatchObject({ exitCode: 0 });
  expect(await resultOf(workspace, "damaged")).toMatchObject({ error: { code: "ERR_INTERRUPTED" } });
  await workspace.close();
  expectNothingLeft(file);
});

test.each([
  [
    "whole does not grow the file",
    `fs.readFileSync("large"); await fs.promises.readFile("large", "utf8");`,
    0,
  ],
  ["in pieces stores those once", `await fs.createReadStream("large").toArray();`, 2 * MIB],
])("reading a large file again and again, %s", async (_, read, growth) => {
  const storage = newStoragePath();
  const workspace = openOn(storage);
  await run(workspace, "");
  await workspace.fs.writeFile("/workspace/large", randomBytes(MIB).toString("hex"));
  await workspace.close();
  const before = disk.statSync(storage).size;
  const source = `import fs from "node:fs"; import { ask } from "ws:test";
    for (let n = 0; n < 5; n++) { ${read} }
    await ask(0);`;
  await startWaiting(workspace, "job", source);
  await workspace.close();
  expect(disk.statSync(storage).size - before).toBeLessThan(growth + MIB / 4);
  expect(await answered(workspace, "job")).toMatchObject({ exitCode: 0 });
});

test("a write that the journal has no room for fails a run that did not await it", async () => {
  const source = `import fs from "node:fs/promises";
    export default () => { for (let n = 0; n < 200; n++) fs.writeFile("x".repeat(200), ""); };`;
  const { error } = await run(openOn(undefined, { profile: "workers" }, { maxStorageBytes: 50_000 }), source);
  expect(error).toMatchObject({ code: "ERR_JOURNAL_LIMIT" });
});

test("the paths that a run changes count toward what a replay may hold in memory", async () => {
  const source = `import fs from "node:fs";
    const deep = "a/" + ("d".repeat(200) + "/").repeat(10);
    fs.mkdirSync(deep, { recursive: true });
    for (let n = 0; n < 200; n++) fs.writeFileSync(deep + n, "");
    for (let n = 0; n < 50; n++) fs.renameSync(...(n % 2 ? ["b", "a"] : ["a", "b"]));`;
  const { error } = await run(openOn(undefined, { maxMemoryMb: 16 }), source);
  expect(error).toMatchObject({ code: "ERR_JOURNAL_LIMIT", message: expect.stringContaining("maxMemoryMb") });
});
