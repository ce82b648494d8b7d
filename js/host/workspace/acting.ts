// Tools and clients are bound to a workspace's `fs` long before any run. While one of our modules calls
// them for a run, that `fs` stands for the run's own tree.

import { AsyncLocalStorage } from "node:async_hooks";
import { codedError } from "../base/errors.js";
import type { Workspace as NativeWorkspace } from "../native/generated.js";
import type { CommitMode } from "./runs/types.js";

/** The tree of a run or of a fork. */
export interface ActingTree {
  /** The storage that it belongs to, and then those that this was forked from. */
  readonly lineage: readonly object[];
  readonly commit: CommitMode;
  native(): NativeWorkspace;
}

const current = new AsyncLocalStorage<{ tree: ActingTree | undefined }>();
let active = 0;

/** What `work` leaves running when it settles is no longer the tree's. */
export async function actingOn<Result>(tree: ActingTree, work: () => Result): Promise<Awaited<Result>> {
  const scope: { tree: ActingTree | undefined } = { tree };
  active++;
  try {
    return await current.run(scope, work);
  } finally {
    scope.tree = undefined;
    // Before Node 24, a storage that is in use slows every promise of the application.
    if (--active === 0) current.disable();
  }
}

/** The tree of the run that the caller acts for, of whichever workspace. */
export function currentTree(): ActingTree | undefined {
  return current.getStore()?.tree;
}

/** The tree that stands for that of `storage` just now, if another does. */
export function actingTree(storage: object): ActingTree | undefined {
  const tree = currentTree();
  return tree?.lineage.includes(storage) ? tree : undefined;
}

/** For what can act only on the tree of `storage` itself, and so would reach past the run's. */
export function refuseOnOtherTree(storage: object, what: string): void {
  const tree = actingTree(storage);
  if (!tree || (tree.commit === "always" && tree.lineage[0] === storage)) return;
  const run = tree.commit === "always" ? "in a fork" : `with commit: "${tree.commit}"`;
  throw codedError("ENOTSUP", `${what} is not possible for a run ${run}, which has a tree of its own.`);
}

/** For what leaves the workspace, and cannot be taken back. */
export function refuseInDryRun(what: string): void {
  if (currentTree()?.commit !== "never") return;
  throw codedError("ERR_DRY_RUN", `${what} is refused in a dry run, which has commit: "never".`);
}
