// The subcommands that take changes back.

import { posix } from "node:path";
import { resetEntries, resetHead } from "../commands/staging.js";
import { statusOf } from "../repo/changes.js";
import { abandonStaged, advance, restore } from "../repo/checkout.js";
import { mergeHeads, subjectOf } from "../repo/commit.js";
import { type Index, stageConflict, writeIndex } from "../repo/index-file.js";
import { abbreviate, readCommit } from "../repo/objects.js";
import { Pathspec, sorted } from "../repo/paths.js";
import { readRef } from "../repo/refs.js";
import { Repository } from "../repo/repository.js";
import { findRevision, resolveAs, resolveCommit } from "../repo/revisions.js";
import { unstagedChanges } from "../repo/status.js";
import { lines } from "../repo/text.js";
import { type Entry, isSame, type Snapshot, snapshotOf, snapshotOfTree } from "../repo/trees.js";
import { Worktree } from "../repo/worktree.js";
import { type Commands, type Invocation, Refusal } from "./command.js";

export function requireKnown(spec: Pathspec, known: Iterable<string>): void {
  const messages = spec
    .unmatched(known)
    .map(({ spelling }) => `error: pathspec '${spelling}' did not match any file(s) known to git`);
  if (messages.length > 0) throw new Refusal(1, lines(messages));
}

/** Without a `--`, the first word must be a revision or a path, and not both. */
async function splitRevision(
  repo: Repository,
  { args, place }: Invocation,
): Promise<[revision: string, paths: string[]]> {
  const [first, ...rest] = args.before;
  if (first === undefined || (args.after && rest.length === 0)) return [first ?? "HEAD", args.after ?? []];
  const isFile = (await repo.files.lstat(posix.resolve(place.cwd, first))) !== undefined;
  const isRevision = (await findRevision(repo, first, place.cwd)) !== undefined;
  // On a branch with no commits, HEAD may still stand before paths.
  if (isRevision ? !isFile : first === "HEAD" && rest.length > 0)
    return [first, [...rest, ...(args.after ?? [])]];
  if (!isRevision && (isFile || /^:|[*?[]/.test(first))) return ["HEAD", args.words];
  const problem = isRevision
    ? "both revision and filename"
    : "unknown revision or path not in the working tree.";
  throw new Error(`ambiguous argument '${first}': ${problem}\nUse '--' to separate paths from revisions`);
}

async function unstagedReport(tree: Worktree): Promise<string> {
  const changes = await unstagedChanges(tree, new Pathspec(tree.repo.dir));
  const letters = new Map(changes.map((change) => [change.path, statusOf(change)]));
  for (const path of tree.index.conflicts.keys()) letters.set(path, "U");
  const rows = sorted(letters.keys()).map((path) => `${letters.get(path)}\t${path}`);
  return rows.length > 0 ? lines(["Unstaged changes after reset:", ...rows]) : "";
}

async function snapshotNamed(repo: Repository, revision: string, cwd: string): Promise<Snapshot> {
  return snapshotOfTree(repo, await resolveAs(repo, revision, "tree", cwd));
}

/** What `restore` writes when it is given no source: the index, and for an unmerged path the chosen side. */
function stagedVersions(index: Index, paths: string[], side: string | undefined): Snapshot {
  const versions = new Map<string, Entry>(index);
  for (const path of paths) {
    const entry = side && index.conflicts.get(path)?.[side === "--ours" ? 1 : 2];
    if (entry) versions.set(path, entry);
  }
  return versions;
}

/** Changes the files and not the index, which only learns the stamps of those that now match it. */
async function restoreFiles(tree: Worktree, source: Snapshot, paths: string[]): Promise<void> {
  const { index } = tree;
  const [entries, conflicts] = [new Map(index), new Map(index.conflicts)];
  await restore(tree, source, paths);
  const written = new Map(index);
  index.clear();
  for (const [path, entry] of entries) {
    const now = written.get(path);
    index.set(path, isSame(now, entry) && now?.stamp ? { ...entry, stamp: now.stamp } : entry);
  }
  for (const [path, conflict] of conflicts) stageConflict(index, path, conflict);
}

export const resetCommands: Commands = {
  reset: {
    usage: "[--soft | --mixed | --hard | --merge | --keep] [-q] [<commit>] [[--] <pathspec>...]",
    flags: ["--soft", "--mixed", "--hard", "--merge", "--keep", "-q|--quiet"],
    async run(invocation) {
      const { call, args, place } = invocation;
      const repo = await Repository.open(call);
      const tree = await Worktree.open(repo);
      const { index } = tree;
      const mode = args.last("--soft", "--mixed", "--hard", "--merge", "--keep")?.name.slice(2) ?? "mixed";
      const [revision, words] = await splitRevision(repo, invocation);
      const head = await readRef(repo, "HEAD");
      const isUnborn = revision === "HEAD" && !head;
      if (words.length > 0) {
        if (mode !== "mixed") throw new Error(`Cannot do ${mode} reset with paths.`);
        resetEntries(
          index,
          isUnborn ? new Map() : await snapshotNamed(repo, revision, place.cwd),
          Pathspec.typed(place, words),
        );
        await writeIndex(repo, index);
        return args.has("--quiet") ? "" : unstagedReport(tree);
      }

      const oid = isUnborn ? undefined : await resolveCommit(repo, revision);
      if (
        (mode === "soft" || mode === "keep") &&
        (index.conflicts.size > 0 || (await mergeHeads(repo)).length > 0)
      )
        throw new Error(`Cannot do a ${mode} reset in the middle of a merge.`);
      if (mode !== "soft") {
        const target = await snapshotOf(repo, oid);
        if (mode === "hard") await restore(tree, target);
        if (mode === "merge") await abandonStaged(tree, target);
        if (mode === "keep") await advance(tree, await snapshotOf(repo, head), target);
        if (mode === "keep" || mode === "mixed") resetEntries(index, target, new Pathspec(repo.dir));
        await writeIndex(repo, index);
      }
      await resetHead(repo, oid, revision);
      if (args.has("--quiet")) return;
      if (mode === "mixed") return unstagedReport(tree);
      if (mode !== "hard" || !oid) return;
      const subject = subjectOf((await readCommit(repo, oid)).message);
      return `HEAD is now at ${await abbreviate(repo, oid)}${subject && ` ${subject}`}\n`;
    },
  },

  restore: {
    usage: "[-S | --staged] [-W | --worktree] [-s <tree>] [--ours | --theirs] [-q] <pathspec>...",
    flags: ["-S|--staged", "-W|--worktree", "-s|--source=", "-2|--ours", "-3|--theirs", "-q|--quiet"],
    async run({ call, args, place }) {
      if (args.words.length === 0) throw new Error("you must specify path(s) to restore");
      const repo = await Repository.open(call);
      const tree = await Worktree.open(repo);
      const { index } = tree;
      const inIndex = args.has("--staged");
      const side = args.last("--ours", "--theirs")?.name;
      const revision = args.value("--source") ?? (inIndex ? "HEAD" : undefined);
      if (side && revision !== undefined)
        throw new Error(`'${side}' cannot be used with --staged or --source`);
      const spec = Pathspec.typed(place, args.words);
      const named = revision === undefined ? undefined : await snapshotNamed(repo, revision, place.cwd);
      const paths = spec
        .select(index.paths(), named?.keys() ?? [])
        .filter((path) => !index.get(path)?.isSkipped);
      requireKnown(spec, paths);
      const inFiles = args.has("--worktree") || !inIndex;
      const unmerged =
        side || !inFiles
          ? []
          : sorted(paths).filter((path) => index.conflicts.has(path) && !named?.has(path));
      if (unmerged.length > 0)
        throw new Refusal(1, lines(unmerged.map((path) => `error: path '${path}' is unmerged`)));

      const source = named ?? stagedVersions(index, paths, side);
      if (!inFiles) resetEntries(index, source, spec);
      else await (inIndex ? restore : restoreFiles)(tree, source, paths);
      await writeIndex(repo, index);
    },
  },
};
