// Kills a writing application at seeded moments. WORKCELL_CRASH_ROUNDS says how many times.
const { spawn, spawnSync } = require("node:child_process");
const { once } = require("node:events");
const { statSync } = require("node:fs");
const { createInterface } = require("node:readline");
const { isDeepStrictEqual } = require("node:util");
const { newStoragePath } = require("../support/application.js");
const { seededPicker } = require("../support/files.js");
const { open } = require("../support/guest.js");
const { eventually } = require("../support/snapshots.js");
const { GUEST_LANES, LANES } = require("./crash-lanes.js");

const ROUNDS = Number(process.env.WORKCELL_CRASH_ROUNDS ?? 20);
const ROUNDS_PER_FILE = 5;
/** Up to this size, opening a file has SQLite check every page. */
const MAX_CHECKED_BYTES = 8 * 2 ** 20;
/** Room for the run records, and less than one large file. */
const MAX_LEFT_BYTES = 550_000;
const WRITERS = [...Object.keys(LANES), "runs"];

const FILES = Array.from({ length: Math.ceil(ROUNDS / ROUNDS_PER_FILE) }, (_, index) => ({
  seed: index + 1,
  durability: ["normal", "full"][index % 2],
  isolation: ["thread", "process"][(index >> 1) % 2],
}));

/** Kills the writer `delayMs` after it has named all of `awaited`. Gives the last step of each lane. */
async function crash(args, awaited, delayMs) {
  const writer = spawn(process.execPath, [require.resolve("./crash-writer.js"), ...args], {
    stdio: ["ignore", "pipe", "inherit"],
    timeout: 60_000,
  });
  const acknowledged = {};
  let timer;
  createInterface(writer.stdout).on("line", (line) => {
    const [lane, step] = line.split(" ");
    acknowledged[lane] = Number(step);
    if (!timer && awaited.every((name) => name in acknowledged))
      timer = setTimeout(() => writer.kill("SIGKILL"), delayMs);
  });
  expect(await once(writer, "close")).toEqual([null, "SIGKILL"]);
  return acknowledged;
}

async function contentsOf(fs, directory) {
  const entries = await fs
    .readdir(directory)
    .catch((error) => (error.code === "ENOENT" ? [] : Promise.reject(error)));
  const read = async ({ name }) => [name, await fs.readFile(`${directory}/${name}`, "utf8")];
  return Object.fromEntries(await Promise.all(entries.map(read)));
}

/** Each lane is exactly as its last acknowledged step left it, or as the next one would. */
async function checkFiles(fs, round, acknowledged) {
  for (const [lane, { after }] of Object.entries(LANES)) {
    if (lane === "restoring" && !acknowledged.prepared) continue;
    const [found, step] = [await contentsOf(fs, `/workspace/${round}/${lane}`), acknowledged[lane] ?? 0];
    if (!isDeepStrictEqual(found, after(step + 1)))
      expect({ [lane]: found }).toEqual({ [lane]: after(step) });
  }
}

async function checkRuns(runtime, round, acknowledged) {
  const outcomeOf = async (name) => {
    const handle = await runtime.getExec(`${round}-${name}`, { encoding: "utf8" });
    const { error, stdout, value } = await handle.result();
    return error?.code ?? `${stdout}${value}`;
  };
  const finished = acknowledged.runs ?? 0;
  for (let n = 1; n <= finished; n++) expect(await outcomeOf(n)).toBe(`${n}\n${n}`);
  const next = finished + 1;
  expect(["ENOENT", "ERR_INTERRUPTED", `${next}\n${next}`]).toContain(
    await outcomeOf(next).catch(({ code }) => code),
  );
  for (const lane of Object.keys(GUEST_LANES).filter((name) => name in acknowledged)) {
    expect(await outcomeOf(lane)).toBe("ERR_INTERRUPTED");
  }
}

/** A run's files are there exactly if its record says that it succeeded. */
async function checkCommit({ fs, runtime }, round, acknowledged) {
  const next = (acknowledged.committing ?? 0) + 1;
  const result = await runtime.getExec(`${round}-commit${next}`).then(
    (handle) => handle.result(),
    () => undefined,
  );
  const found = await contentsOf(fs, `/workspace/${round}/committing`);
  expect(found).toEqual(LANES.committing.after(result?.exitCode === 0 ? next : next - 1));
}

/** What the kill left half done must not stay stored. */
async function clear(workspace, round) {
  for (const { name } of await workspace.forks()) await (await workspace.fork({ name })).discard();
  for (const { id } of await workspace.checkpoints.list()) await workspace.checkpoints.delete(id);
  await workspace.fs.rm(`/workspace/${round}`, { recursive: true, force: true });
  const { storedBytes } = await eventually(
    () => workspace.usage(),
    (usage) => usage.storedBytes < MAX_LEFT_BYTES,
  );
  expect(storedBytes).toBeLessThan(MAX_LEFT_BYTES);
}

/** The `sqlite3` program, where it is installed, also compares indexes with their tables. */
function checkIntegrity(storage) {
  expect(statSync(storage).size).toBeLessThanOrEqual(MAX_CHECKED_BYTES);
  const { error, stdout } = spawnSync("sqlite3", [storage, "PRAGMA integrity_check"], { encoding: "utf8" });
  if (error?.code !== "ENOENT") expect(stdout).toBe("ok\n");
}

test.each(FILES)(
  "no acknowledged write is lost or torn: $durability durability, $isolation isolation, seed $seed",
  async ({ seed, durability, isolation }) => {
    const storage = newStoragePath();
    const pick = seededPicker(Math.imul(seed, 0x9e3779b1));
    const below = (count) => pick([...Array(count).keys()]);
    for (let round = 0; round < ROUNDS_PER_FILE; round++) {
      const args = [storage, durability, isolation, String(round)];
      // The first kill comes while the file is being created.
      const acknowledged = await (round === 0
        ? crash(args, ["opening"], below(30))
        : crash(args, WRITERS, below(300)));
      const workspace = open({ maxRetainedExecutions: 1e6 }, { storage });
      await checkFiles(workspace.fs, round, acknowledged);
      await checkRuns(workspace.runtime, round, acknowledged);
      await checkCommit(workspace, round, acknowledged);
      await clear(workspace, round);
      await workspace.close();
      checkIntegrity(storage);
    }
  },
  180_000,
);
