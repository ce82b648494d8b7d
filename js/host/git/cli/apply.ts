import { UsageError } from "../../base/command-line.js";
import { Application, Misfit } from "../commands/apply.js";
import { type FileStat, formatNumstat, formatShortstat } from "../repo/diffstat.js";
import { type FilePatch, readPatches, reversed } from "../repo/patch-file.js";
import { asBytes, decodedName, relativeTo } from "../repo/paths.js";
import { pathQuoter, quotePath } from "../repo/quote.js";
import { findGitdir, Repository } from "../repo/repository.js";
import { Worktree } from "../repo/worktree.js";
import type { Arguments } from "./arguments.js";
import { type Commands, type Invocation, Refusal } from "./command.js";

const nameOf = (patch: FilePatch) => (patch.new.path ?? patch.old.path) as string;
const onlyDescribes = (args: Arguments) =>
  (args.has("--stat") || args.has("--numstat")) && !args.has("--apply");
const onlyReads = (args: Arguments) => onlyDescribes(args) || (args.has("--check") && !args.has("--apply"));

function statOf(patch: FilePatch, quote: (path: string) => string): FileStat {
  const count = (sign: string) =>
    patch.hunks.flatMap(({ lines }) => lines.filter((line) => line[0] === sign)).length;
  return {
    change: { path: nameOf(patch), before: undefined, after: undefined },
    name: quote(nameOf(patch)),
    insertions: count("+"),
    deletions: count("-"),
    binary: patch.isBinary ? { before: 0, after: 0 } : undefined,
  };
}

/** `apply` has a layout of its own, unlike that of `diff --stat`. */
function formatStat(stats: FileStat[], oldNames: string[]): string {
  const longest = [...oldNames, ...stats.map(({ name }) => name)].reduce(
    (most, { length }) => Math.max(most, length),
    0,
  );
  const width = Math.min(longest, 50);
  const most = stats.reduce((known, { insertions, deletions }) => Math.max(known, insertions + deletions), 1);
  const scaled = (count: number) => Math.floor((count * Math.min(most, 70 - width) + (most >> 1)) / most);
  const rows = stats.map(({ name, insertions, deletions, binary }) => {
    const shown = name.length > width ? `...${name.slice(3 - width).replace(/^[^/]*\//, "/")}` : name;
    const bar = "+".repeat(scaled(insertions)).padEnd(scaled(insertions + deletions), "-");
    return ` ${shown.padEnd(width)} |${binary ? "  Bin" : `${String(insertions + deletions).padStart(5)} ${bar}`}\n`;
  });
  return rows.join("") + (formatShortstat(stats) || " 0 files changed\n");
}

/** The patches of one input that lie at or below the working directory, in the order in which they apply. */
async function loadPatches({ args, place, inputs }: Invocation, file: string): Promise<FilePatch[]> {
  const bytes = await inputs.read(file);
  if (!bytes) throw new Error(`can't open patch '${file}': No such file or directory`);
  const prefix = relativeTo(place.dir, place.cwd).replace(/.$/s, "$&/");
  const patches = readPatches(bytes.toString("latin1").replace(/^\xef\xbb\xbf/, ""), {
    strip: args.integer("-p", 0),
    prefix: asBytes(prefix),
    root: asBytes((args.value("--directory") ?? "").replace(/[^/]$/, "$&/")),
    recounts: args.has("--recount"),
  });
  if (patches.length === 0 && !args.has("--allow-empty")) {
    const cause = bytes.includes(0) ? ". It is binary, or UTF-16" : ' (allow with "--allow-empty")';
    throw new Refusal(128, `error: No valid patches in input${cause}`);
  }
  for (const side of patches.flatMap((patch) => [patch.old, patch.new])) side.path &&= decodedName(side.path);
  const ordered = args.has("--reverse") ? patches.map(reversed).reverse() : patches;
  return ordered.filter((patch) => nameOf(patch).startsWith(prefix));
}

async function applyPatches({ call, args }: Invocation, repo: Repository | undefined, patches: FilePatch[]) {
  const tree = repo && (await Worktree.open(repo));
  const indexed = args.has("--index") || args.has("--cached") ? tree : undefined;
  const application = new Application(
    { files: call.files, dir: call.dir, tree, indexed, changesFiles: !args.has("--cached") },
    patches,
    {
      ignoresWhitespace:
        args.has("--ignore-whitespace") || repo?.config.get("apply.ignoreWhitespace") === "change",
      allowsNoContext: args.has("--unidiff-zero"),
    },
  );
  const misfits: string[] = [];
  for (const patch of patches) {
    await application.add(patch).catch((error) => {
      if (!(error instanceof Misfit)) throw error;
      misfits.push(`error: ${error.message}`);
    });
  }
  if (misfits.length > 0) throw new Refusal(1, misfits.join("\n"));
  if (!onlyReads(args)) await application.write();
}

async function apply(invocation: Invocation) {
  const { call, args } = invocation;
  const needsRepository = args.has("--index") || args.has("--cached");
  const repo =
    needsRepository || (await findGitdir(call.files, call.dir)) ? await Repository.open(call) : undefined;
  const whitespace = args.value("--whitespace") ?? repo?.config.get("apply.whitespace") ?? "nowarn";
  if (whitespace !== "nowarn") throw new UsageError(`--whitespace=${whitespace} is not supported`);
  const quote = repo ? pathQuoter(repo) : quotePath;
  const outcome = { stdout: "", stderr: "" };
  for (const file of args.words.length > 0 ? args.words : ["-"]) {
    const patches = await loadPatches(invocation, file);
    if (!onlyDescribes(args) || args.has("--check")) {
      await applyPatches(invocation, repo, patches);
      const report = (line: (name: string) => string) =>
        patches.map((patch) => line(quote(nameOf(patch)))).join("");
      if (args.has("--verbose")) outcome.stderr += report((name) => `Checking patch ${name}...\n`);
      if (args.has("--verbose") && !onlyReads(args))
        outcome.stderr += report((name) => `Applied patch ${name} cleanly.\n`);
    }
    const stats = patches.map((patch) => statOf(patch, quote));
    if (args.has("--stat"))
      outcome.stdout += formatStat(
        stats,
        patches.map(({ old }) => quote(old.path ?? "")),
      );
    if (args.has("--numstat")) outcome.stdout += formatNumstat(stats);
  }
  return outcome;
}

export const applyCommands: Commands = {
  apply: {
    usage:
      "[--check] [--stat] [--numstat] [--apply] [--index|--cached] [-R] [-p <n>] [--directory <root>] [--recount] " +
      "[--unidiff-zero] [--ignore-whitespace] [--whitespace=nowarn] [--allow-empty] [-v] [<patch>...]",
    flags: [
      ...[
        "--check",
        "--stat",
        "--numstat",
        "--apply",
        "--index",
        "--cached",
        "-R|--reverse",
        "-p=",
        "--directory=",
      ],
      ...["--recount", "--unidiff-zero", "--ignore-space-change|--ignore-whitespace", "--whitespace="],
      // Git too takes `--binary` and always acts as if it were given.
      ...["--allow-empty", "-v|--verbose", "--binary"],
    ],
    readsOnly: onlyReads,
    run: apply,
  },
};
