import { posix } from "node:path";
import { inBatches } from "../../base/batches.js";
import { listed } from "../repo/checkout.js";
import { IgnoreRules } from "../repo/ignore-rules.js";
import { dropBelow, type IndexEntry, stage, writeIndex } from "../repo/index-file.js";
import { writeObject } from "../repo/objects.js";
import { asBytes, isSafePath, Pathspec, parentsOf } from "../repo/paths.js";
import { readRef } from "../repo/refs.js";
import type { Repository } from "../repo/repository.js";
import { type Entry, isSame, Mode, snapshotOf } from "../repo/trees.js";
import { findUntracked } from "../repo/untracked.js";
import { Worktree } from "../repo/worktree.js";
import type { Options } from "./options.js";

export async function add(
  repo: Repository,
  { paths, force, all, trackedOnly }: Options<"add">,
): Promise<void> {
  if (!all && !paths) throw new Error("paths or all must be given");
  if (!all && paths?.length === 0) return;
  const tree = await Worktree.open(repo);
  const spec = new Pathspec(repo.dir, all ? [] : paths);
  let chosen = spec.select(tree.index.paths());
  if (all && trackedOnly) {
    const head = await snapshotOf(repo, await readRef(repo, "HEAD"));
    chosen = chosen.filter((path) => head.has(path));
  } else {
    chosen = chosen.concat((await findUntracked(tree, { spec, withIgnored: force })).files);
    // A path that exists but is ignored or empty adds nothing, and is no mistake.
    const present = await inBatches(spec.paths, async (path) =>
      path && (await tree.stat(path)) ? [path] : [],
    );
    spec.requireAll([...chosen, ...present.flat()]);
  }
  await stageFiles(tree, chosen);
  await writeIndex(repo, tree.index);
}

export interface Staging {
  /** New paths are only marked, and files that are tracked already are left alone. */
  onlyIntends?: boolean;
  /** Stores nothing. The index must then not be written. */
  isDryRun?: boolean;
}

/**
 * Makes `tree.index` hold `paths` as the working tree has them, and gives those that changed.
 * A path with a final slash is another repository.
 */
export async function stageFiles(
  tree: Worktree,
  paths: string[],
  { onlyIntends, isDryRun }: Staging = {},
): Promise<string[]> {
  const { index, repo } = tree;
  const files = paths.filter((path) => !path.endsWith("/"));
  const entries = await (onlyIntends || isDryRun ? tree.look(files) : tree.store(files));
  const repositories = paths.filter((path) => path.endsWith("/")).map((path) => path.slice(0, -1));
  for (const path of repositories) entries.set(path, await linkTo(tree, path));
  const added = [...entries.keys()].filter((path) => !index.has(path));
  const refused = added.filter((path) => !isStorable(path, entries.get(path) as Entry));
  if (refused.length > 0) throw new Error(`git does not allow these paths: ${listed(refused)}`);
  await requireInCheckout(repo, added);

  const empty = onlyIntends && !isDryRun ? await writeObject(repo, "blob", Buffer.alloc(0)) : "";
  const changed: string[] = [];
  for (const path of [...files, ...repositories]) {
    const [before, entry] = [index.get(path), entries.get(path)];
    if (!before || before.isIntended || !isSame(before, entry)) changed.push(path);
    if (!entry || !onlyIntends) stage(index, path, entry);
    else if (!before) stage(index, path, { oid: empty, mode: entry.mode, isIntended: true });
  }
  if (added.length > 0) dropBelow(index, added);
  return changed;
}

async function linkTo(tree: Worktree, path: string): Promise<IndexEntry> {
  const nested = await tree.nested(path);
  const oid = nested && (await readRef(nested, "HEAD"));
  if (!oid) throw new Error(`'${path}/' does not have a commit checked out`);
  return { oid, mode: Mode.submodule };
}

export function isStorable(path: string, { mode }: Entry): boolean {
  return isSafePath(path) && (mode !== Mode.link || posix.basename(path).toLowerCase() !== ".gitmodules");
}

/** Git adds nothing outside a sparse checkout's patterns. */
export async function requireInCheckout(repo: Repository, paths: string[]): Promise<void> {
  const file = repo.own("info/sparse-checkout");
  const text = repo.config.boolean("core.sparseCheckout") && (await repo.files.readText(file));
  if (!text) return;
  const rules = new IgnoreRules(file, asBytes(text));
  const outside = paths.filter((path) => {
    const verdicts = [...parentsOf(path), path].map((each) => rules.decisive(asBytes(each), each !== path));
    return verdicts.findLast(Boolean)?.isNegated !== false;
  });
  if (outside.length > 0) throw new Error(`these paths are outside the sparse checkout: ${listed(outside)}`);
}
