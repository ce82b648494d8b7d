import { posix } from "node:path";
import { UsageError } from "../../base/command-line.js";
import { worktreeVersions } from "../commands/diff.js";
import { type Change, changesBetween, treeChanges, type Version } from "../repo/changes.js";
import type { CombinedChange } from "../repo/combined-patch.js";
import { countChanges } from "../repo/diffstat.js";
import { readIndex } from "../repo/index-file.js";
import { blobOid, peel } from "../repo/objects.js";
import { type Pathspec, sortedBy } from "../repo/paths.js";
import { readRef } from "../repo/refs.js";
import { Repository } from "../repo/repository.js";
import { findInTree, peelTo, resolveAs, resolveCommit, splitAtPath } from "../repo/revisions.js";
import { fileMode, isSame, Mode } from "../repo/trees.js";
import { mergeBases } from "../repo/walk.js";
import { Worktree } from "../repo/worktree.js";
import { type Commands, type Invocation, Refusal } from "./command.js";
import { DIFF_FLAGS, DIFF_USAGE, DiffOptions } from "./diff-options.js";
import { type Named, splitRevisions } from "./revision-words.js";

interface Found {
  changes: Change[];
  conflicts?: CombinedChange[];
}

const inOrder = (changes: Change[]) => sortedBy(changes, ({ path }) => path);

async function filesOf(
  repo: Repository,
  tree: string | undefined,
  spec: Pathspec,
): Promise<Map<string, Version>> {
  return new Map(
    (await treeChanges(repo, undefined, tree, spec)).map(({ path, after }) => [path, after as Version]),
  );
}

async function staged(repo: Repository, tree: string | undefined, spec: Pathspec): Promise<Found> {
  const index = await readIndex(repo);
  const old = await filesOf(repo, tree, spec);
  const unmerged = spec
    .select(index.conflicts.keys())
    .map((path) => ({ path, before: old.get(path), isUnmerged: true }));
  for (const { path } of unmerged) old.delete(path);
  const entries = new Map([...index.staged()].filter(([path]) => spec.matches(path)));
  return { changes: inOrder([...changesBetween(old, entries), ...unmerged]) };
}

async function unstaged(repo: Repository, spec: Pathspec, combines: boolean): Promise<Found> {
  const worktree = await Worktree.open(repo);
  const { index } = worktree;
  const files = await worktreeVersions(worktree, spec.select(index.paths()));
  const old = new Map<string, Version>([...index.staged()].filter(([path]) => spec.matches(path)));
  const [unmerged, conflicts]: [Change[], CombinedChange[]] = [[], []];
  for (const path of spec.select(index.conflicts.keys())) {
    const [, ours, theirs] = index.conflicts.get(path) ?? [];
    const after = files.get(path);
    const isCombined = combines && ours && theirs;
    if (isCombined) conflicts.push({ path, parents: [ours, theirs], after, isInWorktree: true });
    else unmerged.push({ path, after, isUnmerged: true });
    if (ours && !isCombined) old.set(path, ours);
    else files.delete(path);
  }
  return { changes: inOrder([...unmerged, ...changesBetween(old, files)]), conflicts };
}

async function sinceTree(repo: Repository, tree: string, spec: Pathspec): Promise<Found> {
  const worktree = await Worktree.open(repo);
  const files = await worktreeVersions(worktree, spec.select(worktree.index.paths()));
  return { changes: changesBetween(await filesOf(repo, tree, spec), files) };
}

/** Two blobs, such as `A:file B:file`. */
async function betweenBlobs(repo: Repository, blobs: Named[], cwd: string): Promise<Found> {
  const [a, b] = await Promise.all(
    blobs.map(async ({ name, oid }) => {
      const [revision, typed = name] = splitAtPath(name);
      const path = /^\.\.?\//.test(typed)
        ? posix.relative(repo.dir, posix.resolve(cwd, typed))
        : typed.replace(/^[0-3]:/, "");
      const entry =
        revision &&
        revision !== name &&
        (await findInTree(repo, await resolveAs(repo, revision, "tree"), path));
      return { path, version: entry || { oid, mode: Mode.file } };
    }),
  );
  if (!a || !b || blobs.length > 2) throw new UsageError("a blob can be compared only with one other blob");
  const changes = changesBetween(new Map([[b.path, a.version]]), new Map([[b.path, b.version]]));
  return { changes: changes.map((change) => ({ ...change, oldLabel: a.path })) };
}

/** `--no-index`: two files, wherever they are. */
async function betweenFiles({ call: { files }, args, place }: Invocation): Promise<Found> {
  const [from, to] = args.operands(["<file>", "<file>"]);
  const versionOf = async (name: string): Promise<Version | undefined> => {
    if (name === "/dev/null") return undefined;
    const file = posix.resolve(place.cwd, name);
    const stat = await files.lstat(file);
    if (!stat) throw new Refusal(1, `error: Could not access '${name}'`);
    if (stat.isDirectory) throw new UsageError("--no-index with a directory is not supported");
    const content = Buffer.from(
      stat.isSymbolicLink ? await files.readlink(file) : ((await files.read(file)) ?? ""),
    );
    const mode = stat.isSymbolicLink ? Mode.link : fileMode(stat.mode);
    return { oid: blobOid(content), mode, read: async () => content };
  };
  const [before, after] = [await versionOf(from), await versionOf(to)];
  const [oldLabel, path] = [(before ? from : to).replace(/^\//, ""), (after ? to : from).replace(/^\//, "")];
  return { changes: isSame(before, after) ? [] : [{ path, oldLabel, before, after }] };
}

async function findChanges(repo: Repository, invocation: Invocation, options: DiffOptions): Promise<Found> {
  const { args, place } = invocation;
  if (args.has("--no-index")) {
    for (const other of [...options.formats, "--cached"])
      if (other !== "--patch") args.oneOf("--no-index", other);
    return betweenFiles(invocation);
  }
  const { revisions, spec } = await splitRevisions(repo, invocation);
  let named = revisions.flat();
  const right = named.find(({ role }) => role === "right");
  if (right && revisions.length === 1) {
    if (named[0]?.role !== "base") throw new Error(`${args.before[0]}: no merge base`);
    named = [named[0], right];
  } else if (named[1]?.isExcluded) named.reverse();
  if (args.has("--merge-base") && named[0]) {
    const [base, rival] = await mergeBases(
      repo,
      named[0].oid,
      named[1]?.oid ?? (await resolveCommit(repo, "HEAD")),
    );
    if (!base || rival) throw new Error(base ? "multiple merge bases found" : "no merge base found");
    named[0] = { name: base, oid: base };
  }
  const types = await Promise.all(named.map(async ({ oid }) => (await peel(repo, oid)).type));
  if (types.length > 0 && types.every((type) => type === "blob")) return betweenBlobs(repo, named, place.cwd);
  if (types.includes("blob") || named.length > (args.has("--cached") ? 1 : 2))
    throw new UsageError("these revisions cannot be compared at once");
  const [from, to] = await Promise.all(named.map(({ oid }) => peelTo(repo, oid, "tree")));
  if (to) return { changes: await treeChanges(repo, from, to, spec) };
  if (!args.has("--cached"))
    return from ? sinceTree(repo, from, spec) : unstaged(repo, spec, options.formats.has("--patch"));
  const head = await readRef(repo, "HEAD");
  return staged(repo, from ?? (head && (await peelTo(repo, head, "tree"))), spec);
}

export const diffCommands: Commands = {
  diff: {
    usage: `[--cached] [--merge-base] [--quiet | --exit-code] [--check] ${DIFF_USAGE} [<rev> [<rev>] | <range>] [--] [<path>...] | --no-index <file> <file>`,
    flags: [
      ...DIFF_FLAGS,
      "--staged|--cached",
      "--merge-base",
      "--no-index",
      "--quiet",
      "--exit-code",
      "--check",
    ],
    readsOnly: true,
    async run(invocation) {
      const { args } = invocation;
      const repo = await Repository.open(invocation.call);
      const options = new DiffOptions(repo, args, true);
      const { changes: found, conflicts = [] } = await findChanges(repo, invocation, options);
      const changes = await options.select(await options.pair(found));
      const isQuiet = args.has("--quiet");
      const text = isQuiet
        ? ""
        : (await options.formatConflicts(conflicts)) + (await options.format(changes));
      let exitCode = options.formats.has("--check") && text ? 2 : 0;
      if (isQuiet || args.last("--exit-code", "--no-index")) {
        const differing = options.patch.normalize
          ? await countChanges(repo, changes, options.patch)
          : changes;
        if (differing.length > 0 || (isQuiet && conflicts.length > 0)) exitCode++;
      }
      return { stdout: Buffer.from(text, "latin1"), exitCode };
    },
  },
};
