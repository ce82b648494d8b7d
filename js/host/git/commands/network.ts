// The client's methods that reach a server.

import type { GitFetchResult, GitPushResult, GitRemoteOptions } from "../../workspace/clients/git.js";
import { checkOutClone, cloneRefs, defaultBranchOf, trackStart } from "../remote/clone.js";
import { fetchRefs } from "../remote/fetch.js";
import { pushRefs } from "../remote/push.js";
import { meaningsAmong } from "../remote/refspec.js";
import { defaultRemote, findRemote, type Remote, urlsOf } from "../remote/remotes.js";
import { Server } from "../remote/server.js";
import { Pathspec } from "../repo/paths.js";
import * as refs from "../repo/refs.js";
import type { Call, Repository } from "../repo/repository.js";
import { sourceOf } from "../repo/urls.js";
import { merge } from "./merge.js";
import { depthLimit, type Options } from "./options.js";
import { createRepository, remoteAdd } from "./setup.js";

/** The local branch of a call, its remote, and its upstream there. */
async function findPeer(repo: Repository, options: GitRemoteOptions, direction: "fetch" | "push") {
  const { config } = repo;
  const local = options.ref === undefined || options.ref === "HEAD" ? await refs.headRef(repo) : options.ref;
  const branch = local && refs.shortName(local);
  const name = refs.checkedName("remote", options.remote ?? defaultRemote(repo, branch, direction));
  const upstream =
    config.get(`branch.${branch}.remote`) === name ? config.get(`branch.${branch}.merge`) : undefined;
  const { url } = options;
  if (url === undefined) return { local, upstream, remote: findRemote(config, name, direction) };
  // Another repository's branches must not pass for the remote's.
  const isSame =
    options.remote !== undefined ||
    urlsOf(config, name, direction).some((own) => sourceOf(own) === sourceOf(url));
  const remote: Remote = { name: isSame ? name : url, isNamed: isSame, url };
  return { local, upstream, remote };
}

/** A name, which must not be read as a refspec. */
function plainRef(name: string): string {
  return name === "HEAD" ? name : refs.checkedName("ref", name).replace(/^\+/, `${refs.BRANCHES}+`);
}

export async function fetch(repo: Repository, options: Options<"fetch">): Promise<GitFetchResult> {
  const { remote, upstream } = await findPeer(repo, options, "fetch");
  const { tags = false, prune = false } = options;
  const server = await Server.connect(repo, remote.url, "git-upload-pack");
  const head = defaultBranchOf(server);
  if (server.refs.size === 0) return { defaultBranch: null, fetchHead: null };
  const isSingle = !remote.isNamed || (options.singleBranch && !tags && !prune);
  const wanted = plainRef(options.remoteRef ?? upstream ?? options.ref ?? head ?? "HEAD");
  const [ref = /^[0-9a-f]{40}$/.test(wanted) ? wanted : undefined] = meaningsAmong(server.refs, wanted);
  // An upstream that has gone from the server must not stop the fetch that would prune it.
  if (!ref && (isSingle || options.ref || options.remoteRef))
    throw new Error(`couldn't find remote ref ${wanted}`);
  const own = isSingle ? [] : repo.config.all(`remote.${remote.name}.fetch`);
  const main = ref ?? meaningsAmong(server.refs, "HEAD")[0];
  const request = {
    refspecs: main ? [main, ...own] : own,
    mergesOnlyFirst: true,
    tags,
    prune,
    depth: depthLimit(options.depth),
  };
  const { changes } = await fetchRefs(repo, remote, server, { ...request, action: "fetch" });
  const refused = changes.find(({ flag }) => flag === "!");
  if (refused) throw new Error(`cannot update ${refused.to}: ${refused.reason}`);
  return { defaultBranch: head ?? null, fetchHead: main ? (server.refs.get(main) ?? main) : null };
}

export async function pull(repo: Repository, options: Options<"pull">): Promise<void> {
  const { local, remote, upstream } = await findPeer(repo, options, "fetch");
  const remoteRef = options.remoteRef ?? upstream ?? local ?? "HEAD";
  const { fetchHead } = await fetch(repo, { ...options, remoteRef });
  if (!fetchHead) throw new Error("the remote has no commits");
  const message = `Merge branch '${refs.shortName(remoteRef)}' of ${sourceOf(remote.url)}`;
  const isLocal = local !== undefined && (await refs.readRef(repo, refs.branchRef(local))) !== undefined;
  await merge(repo, { ...options, ours: isLocal ? local : undefined, theirs: fetchHead, message });
}

export async function push(repo: Repository, options: Options<"push">): Promise<GitPushResult> {
  const { local, remote, upstream } = await findPeer(repo, options, "push");
  const { remoteRef, force } = options;
  if (!local && !remoteRef) throw new Error("HEAD is detached, so the branch to push to must be named");
  if (!options.ref && !remoteRef && upstream && upstream !== local) {
    throw new Error(`the current branch tracks ${upstream}, which has another name: give ref or remoteRef`);
  }
  const source = plainRef(local ?? "HEAD");
  // With no branch to go by, a bare name would say nothing of its kind.
  const destination =
    remoteRef &&
    plainRef(
      local || options.delete || remoteRef.startsWith("refs/") ? remoteRef : refs.BRANCHES + remoteRef,
    );
  const refspec = options.delete
    ? `:${destination ?? source}`
    : source + (destination ? `:${destination}` : "");
  const { changes } = await pushRefs(repo, remote, { refspecs: [refspec], force });
  const refused = changes.find(({ flag }) => flag === "!");
  if (refused) {
    const reason = refused.reason === "fetch first" ? "non-fast-forward, fetch first" : refused.reason;
    throw new Error(`the update of ${refused.to} was rejected (${reason})`);
  }
  return { ok: true, error: null, refs: Object.fromEntries(changes.map(({ to }) => [to, { ok: true }])) };
}

export async function clone(call: Call, options: Options<"clone">): Promise<void> {
  const { url, singleBranch = true, noTags = true, paths } = options;
  const spec = paths && new Pathspec(call.dir, paths);
  const repo = await createRepository(call, {});
  await remoteAdd(repo, { name: "origin", url });
  if (options.corsProxy) await repo.configure("http.corsProxy", options.corsProxy);
  const { start, commit } = await cloneRefs(repo, {
    remote: "origin",
    ref: options.ref === "HEAD" ? undefined : options.ref,
    depth: depthLimit(options.depth),
    singleBranch,
    tags: !noTags,
    takesAnyBranch: true,
  });
  await trackStart(repo, "origin", start);
  if (commit) await checkOutClone(repo, commit, spec);
}
