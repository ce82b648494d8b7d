// Node programs that read files and print. Each run has a source that no cache has seen.
import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import { ROOT } from "../../../scripts/lib/commands.mjs";
import { summarise } from "../statistics.mjs";
import { timed } from "./sampling.mjs";

const NOTES = "The kettle is on the shelf.\n".repeat(150);
const SHORT_SCRIPT = `
  import { createHash } from "node:crypto";
  import { readFileSync } from "node:fs";
  const text = readFileSync("notes.txt", "utf8");
  console.log({ length: text.length, sha256: createHash("sha256").update(text).digest("hex") });`;

const SUITE = resolve(ROOT, process.env.WORKCELL_LIKE_NODE ?? "../shared/like-node");
const fromSuite = (file) => import(pathToFileURL(join(SUITE, file)).href);

/** The suite is not part of this repository. Without it there are none. */
export const PROGRAMS = existsSync(SUITE)
  ? (await fromSuite("cases.mjs")).readCases(join(SUITE, "programs"))
  : [];

const sha256 = (text) => createHash("sha256").update(text).digest("hex");

async function timeProgram(sandbox, job) {
  const run = await sandbox.prepare(job);
  await sleep(5);
  const { ms, value } = await timed(run);
  assert.equal(value.exitCode, job.exit ?? 0, `${job.name ?? job.entry} exited with ${value.exitCode}.`);
  return { ms, stdout: value.stdout };
}

export async function shortScript({ sandbox, scaled, turn }) {
  await sandbox.lay([["notes.txt", NOTES]]);
  const samples = [];
  for (let n = 0; n < scaled(10); n++) {
    const source = `${SHORT_SCRIPT} // ${turn}.${n}`;
    const { ms, stdout } = await timeProgram(sandbox, { entry: "main.mjs", source });
    assert.ok(stdout.includes(`length: ${NOTES.length}`) && stdout.includes(sha256(NOTES)), stdout);
    samples.push(ms);
  }
  return samples;
}

/** The median of three runs of one program, each on a fresh tree, with what it printed. */
export async function program({ sandbox, turn }) {
  const job = PROGRAMS[turn];
  const fixtures = await fromSuite("fixtures.mjs");
  const data = (job.files ?? []).flatMap((name) => Object.entries(fixtures[name]()));
  const runs = [];
  for (let edition = 0; edition < 3; edition++) {
    const renew = (path, text) => [path, /\.[cm]?[jt]s$/.test(path) ? `${text}// ${edition}\n` : text];
    const files = new Map([
      ...data,
      ...job.extra.map((file) => renew(...file)),
      renew(job.entry, job.source),
    ]);
    await sandbox.lay(files);
    runs.push(
      await timeProgram(sandbox, { ...job, source: files.get(job.entry), stdin: files.get(job.stdin) }),
    );
  }
  const answer = job.stdout === "ignore" ? "" : sha256(runs[0].stdout);
  return [{ name: job.name, answer, value: summarise(runs.map(({ ms }) => ms)).median }];
}
