// Which branches are in use, here or in a linked work tree.

import { posix } from "node:path";
import { BRANCHES } from "./refs.js";
import type { Repository } from "./repository.js";

export interface Checkout {
  /** The top of the work tree. */
  dir: string;
  gitdir: string;
  /** Set when HEAD is detached, and a rebase or a bisection will come back to the branch. */
  isAway: boolean;
}

/** By the branch's full name. */
export async function checkedOutBranches(repo: Repository): Promise<Map<string, Checkout>> {
  const { files, commondir } = repo;
  const isMainBare = repo.gitdir === commondir ? repo.isBare : repo.config.boolean("core.bare");
  const trees = isMainBare ? [] : [{ gitdir: commondir, dir: posix.dirname(commondir) }];
  for (const { name } of await files.list(repo.own("worktrees"))) {
    const gitdir = repo.own(`worktrees/${name}`);
    const link = (await files.readText(`${gitdir}/gitdir`)).trim();
    if (link) trees.push({ gitdir, dir: posix.dirname(posix.resolve(gitdir, link)) });
  }
  const found = new Map<string, Checkout>();
  for (const tree of trees) {
    const read = async (name: string) => (await files.readText(`${tree.gitdir}/${name}`)).trim();
    const head = /^ref: (.*)/.exec(await read("HEAD"))?.[1];
    const away = async () => (await read("rebase-merge/head-name")) || (await read("rebase-apply/head-name"));
    const ref = head ?? ((await away()) || BRANCHES + (await read("BISECT_START")));
    if (ref !== BRANCHES && (!found.has(ref) || tree.gitdir !== repo.gitdir))
      found.set(ref, { ...tree, isAway: !head });
  }
  return found;
}

/** `refusal` is such as "cannot delete branch". */
export async function requireNotCheckedOut(repo: Repository, ref: string, refusal: string): Promise<void> {
  const user = (await checkedOutBranches(repo)).get(ref);
  if (user) throw new Error(`${refusal} '${ref.slice(BRANCHES.length)}' used by worktree at '${user.dir}'`);
}
