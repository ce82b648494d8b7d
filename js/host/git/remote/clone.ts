import { advance } from "../repo/checkout.js";
import { writeIndex } from "../repo/index-file.js";
import { readCommit } from "../repo/objects.js";
import type { Pathspec } from "../repo/paths.js";
import * as refs from "../repo/refs.js";
import type { Repository } from "../repo/repository.js";
import { snapshotOf } from "../repo/trees.js";
import { writeUpstream } from "../repo/upstream.js";
import { shownUrl } from "../repo/urls.js";
import { Worktree } from "../repo/worktree.js";
import { download } from "./download.js";
import { checkedDestination, followTags } from "./fetch.js";
import { findRemote } from "./remotes.js";
import { Server } from "./server.js";

const { BRANCHES, TAGS } = refs;

export interface CloneRequest {
  remote: string;
  /** A branch or tag. Default: the server's HEAD. */
  ref: string | undefined;
  depth: number | undefined;
  singleBranch: boolean;
  tags: boolean;
  /** Where the server's HEAD leads nowhere, takes another branch rather than none. */
  takesAnyBranch?: boolean;
}

/** The branch that the server's HEAD names, or failing that, one at the same commit. */
export function defaultBranchOf(server: Server): string | undefined {
  const head = server.refs.get("HEAD");
  const names = [`${BRANCHES}main`, `${BRANCHES}master`, ...server.refs.keys()];
  const named = server.symbolic.get("HEAD");
  return named?.startsWith(BRANCHES)
    ? named
    : names.find((ref) => head && ref.startsWith(BRANCHES) && server.refs.get(ref) === head);
}

async function startOf(
  repo: Repository,
  server: Server,
  { ref, remote, takesAnyBranch }: CloneRequest,
): Promise<string> {
  if (ref === undefined) {
    if (server.refs.has("HEAD")) return defaultBranchOf(server) ?? "HEAD";
    const own = (await refs.headRef(repo)) as string;
    const others = takesAnyBranch && !server.refs.has(own) ? [...server.refs.keys()] : [];
    return others.find((name) => name.startsWith(BRANCHES)) ?? own;
  }
  const found = [BRANCHES + ref, TAGS + ref, ref].find(
    (name) => /^refs\/(heads|tags)\//.test(name) && server.refs.has(name),
  );
  if (!found) throw new Error(`Remote branch ${ref} not found in upstream ${remote}`);
  return found;
}

/** Fills a new repository, which has only its remote, with objects and refs. `start` is the server's ref that HEAD took. */
export async function cloneRefs(repo: Repository, request: CloneRequest) {
  const { remote, singleBranch, tags, depth } = request;
  const { url } = findRemote(repo.config, remote, "fetch");
  const server = await Server.connect(repo, url, "git-upload-pack");
  const start = await startOf(repo, server, request);
  const tracking = `${refs.REMOTES}${remote}/`;
  const here = (ref: string) =>
    checkedDestination(
      !repo.isBare && ref.startsWith(BRANCHES) ? tracking + ref.slice(BRANCHES.length) : ref,
    );
  const isTaken = (ref: string) =>
    ref === start || (!singleBranch && (ref.startsWith(BRANCHES) || (tags && ref.startsWith(TAGS))));
  const taken = [...server.refs].filter(([ref]) => isTaken(ref));
  await download(
    repo,
    server,
    taken.map(([, oid]) => oid),
    { depth },
  );
  for (const { from, oid } of tags ? await followTags(repo, server, isTaken) : []) taken.push([from, oid]);
  await refs.writePackedRefs(
    repo,
    new Map(taken.flatMap(([ref, oid]) => (ref === "HEAD" ? [] : [[here(ref), oid]]))),
  );

  const reason = `clone: from ${shownUrl(url)}`;
  const [head, tip] = [defaultBranchOf(server), server.refs.get(start)];
  if (head && !repo.isBare && taken.some(([ref]) => ref === head))
    await refs.pointRef(repo, `${tracking}HEAD`, here(head), reason);
  const commit = tip && (await readCommit(repo, tip)).oid;
  if (start.startsWith(BRANCHES)) {
    await refs.writeRef(repo, "HEAD", `ref: ${start}`);
    if (commit) await refs.updateRef(repo, "HEAD", commit, reason);
  } else if (commit) await refs.pointRef(repo, "HEAD", commit, reason);
  const only = start === "HEAD" || !tip ? undefined : `+${start}:${here(start)}`;
  return { start, commit, isEmpty: server.refs.size === 0, only };
}

export async function trackStart(repo: Repository, remote: string, start: string): Promise<void> {
  if (start.startsWith(BRANCHES))
    await writeUpstream(repo, start.slice(BRANCHES.length), { remote, merge: start });
}

/** Files outside `spec` are only in the index, as in a sparse checkout. */
export async function checkOutClone(repo: Repository, commit: string, spec?: Pathspec): Promise<void> {
  const tree = await Worktree.open(repo);
  const snapshot = await snapshotOf(repo, commit);
  for (const [path, entry] of spec ? snapshot : []) {
    if (!spec?.matches(path)) tree.index.set(path, { ...entry, isSkipped: true });
  }
  await advance(tree, new Map(), snapshot);
  // So that a file that is later written in such a place is noticed.
  if (spec && !spec.isEverything) await repo.configure("core.sparseCheckout", "true");
  await writeIndex(repo, tree.index);
}
