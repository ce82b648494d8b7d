// What is left of a series of cherry-picks or reverts, kept as stock git keeps it, so that either can go on.

import { inBatches } from "../../base/batches.js";
import type { GitCommit } from "../../workspace/clients/git.js";
import { firstLine } from "./apply-merge.js";
import { ConfigFile } from "./config-file.js";
import { abbreviate, readCommit } from "./objects.js";
import { readRef } from "./refs.js";
import type { Repository } from "./repository.js";
import { resolveCommit } from "./revisions.js";

const OPTIONS = [
  ...[
    "no-commit",
    "edit",
    "allow-empty",
    "allow-empty-message",
    "drop-redundant-commits",
    "keep-redundant-commits",
  ],
  ...["signoff", "record-origin", "mainline", "strategy-option"],
] as const;

export interface Series {
  action: "pick" | "revert";
  /** The first is the one at which it stopped. */
  commits: GitCommit[];
  /** By git's names. A switch that is on is `"true"`. */
  options: Partial<Record<(typeof OPTIONS)[number], string | undefined>>;
  /** Where HEAD was at the start. */
  start: string | undefined;
}

const fileOf = (repo: Repository, name: string) => repo.own(`sequencer/${name}`);

/** `hasMoved` tells that HEAD is no longer where the series left it. */
export async function readSeries(repo: Repository): Promise<(Series & { hasMoved: boolean }) | undefined> {
  const read = async (name: string) => (await repo.files.readText(fileOf(repo, name))).trim();
  const steps = (await read("todo"))
    .split("\n")
    .filter((row) => /^[^#]/.test(row))
    .map((row) => row.split(" "));
  const action = steps[0]?.[0];
  if (action === undefined) return undefined;
  if ((action !== "pick" && action !== "revert") || steps.some(([each]) => each !== action))
    throw new Error("sequencer/todo holds a step that is not supported");
  const options: Series["options"] = {};
  for (const [key, value] of new ConfigFile("sequencer/opts", Buffer.from(await read("opts"))).settings) {
    const name = OPTIONS.find((each) => key === `options.${each}`);
    if (!name || (name === "strategy-option" && value !== "ours" && value !== "theirs"))
      throw new Error(`a series that was begun with ${key} = ${value} is not supported`);
    if (value !== "false") options[name] = value ?? "true";
  }
  const commits = await inBatches(steps, async ([, name = ""]) =>
    readCommit(repo, await resolveCommit(repo, name)),
  );
  const hasMoved = (await read("abort-safety")) !== ((await readRef(repo, "HEAD")) ?? "");
  return { action, commits, options, start: (await read("head")) || undefined, hasMoved };
}

export async function writeSeries(
  repo: Repository,
  { action, commits, options, start }: Series,
): Promise<void> {
  const todo = await inBatches(
    commits,
    async ({ oid, message }) => `${action} ${await abbreviate(repo, oid)} ${firstLine(message)}\n`,
  );
  const opts = OPTIONS.flatMap((name) => (options[name] ? `\t${name} = ${options[name]}\n` : []));
  await repo.files.write(fileOf(repo, "todo"), todo.join(""));
  await repo.files.write(fileOf(repo, "head"), `${start}\n`);
  await repo.files.write(fileOf(repo, "abort-safety"), `${await readRef(repo, "HEAD")}\n`);
  if (opts.length > 0) await repo.files.write(fileOf(repo, "opts"), `[options]\n${opts.join("")}`);
}

export async function forgetSeries(repo: Repository): Promise<void> {
  for (const { name } of await repo.files.list(repo.own("sequencer")))
    await repo.files.remove(fileOf(repo, name));
  await repo.files.prune(repo.own("sequencer"));
}
