import { buffer } from "node:stream/consumers";
import * as git from "isomorphic-git";
import type {
  GitFetchOptions,
  GitFetchResult,
  GitPushResult,
  GitRemoteOptions,
} from "../../workspace/clients/git.js";
import { advance } from "../repo/checkout.js";
import { writeIndex } from "../repo/index-file.js";
import { readObject } from "../repo/objects.js";
import { Pathspec } from "../repo/paths.js";
import * as refs from "../repo/refs.js";
import type { Call, Repository } from "../repo/repository.js";
import { snapshotOf } from "../repo/trees.js";
import { withoutCredentials } from "../repo/urls.js";
import { Worktree } from "../repo/worktree.js";
import { setUpstream } from "./branches.js";
import { merge } from "./merge.js";
import { depthLimit, type Options } from "./options.js";
import { createRepository, remoteAdd } from "./setup.js";

/** The local branch of a call, and its counterpart on the server. */
async function findPeer(repo: Repository, options: GitRemoteOptions, urlKey = "url") {
  const local = options.ref === undefined || options.ref === "HEAD" ? await refs.headRef(repo) : options.ref;
  const branch = local && refs.shortName(local);
  const tracked = branch && (await repo.setting(`branch.${branch}.remote`));
  const remote = options.remote ?? tracked ?? "origin";
  const setting = (key: string) => repo.setting(`remote.${remote}.${key}`);
  const url = options.url ?? (await setting(urlKey)) ?? (await setting("url"));
  if (url === undefined) throw new Error(`no such remote '${remote}'`);
  const upstream = remote === tracked ? await repo.setting(`branch.${branch}.merge`) : undefined;
  return { local, url, remote: refs.checkedName("remote", remote), remoteRef: options.remoteRef ?? upstream };
}

export async function fetch(
  repo: Repository,
  options: GitFetchOptions & { corsProxy?: string },
): Promise<GitFetchResult> {
  const { local, url, remote, remoteRef } = await findPeer(repo, options);
  const { tags, prune, corsProxy } = options;
  // With one branch in view, the library would fetch no tags and prune every other branch.
  const singleBranch = options.singleBranch && !tags && !prune;
  const settings = {
    remote,
    ref: local,
    depth: depthLimit(options.depth),
    singleBranch,
    tags,
    prune,
    corsProxy,
  };
  const { defaultBranch, fetchHead } = await talk(repo, url, async (network) => {
    const fetchRef = (name: string) =>
      git.fetch({ ...repo.library, ...network, ...settings, remoteRef: name });
    const wanted = remoteRef ?? options.ref ?? "HEAD";
    // An upstream that has gone from the server must not stop the fetch that would prune it.
    const isOptional = wanted !== "HEAD" && !options.ref && !options.remoteRef && !singleBranch;
    return isOptional
      ? ((await fetchRef(wanted).catch(refs.ifNotFound)) ?? fetchRef("HEAD"))
      : fetchRef(wanted);
  });
  // The refs have moved by now, even if the pack was cut short. Reading from it checks it.
  if (fetchHead) await readObject(repo, fetchHead);
  return { defaultBranch: defaultBranch ?? null, fetchHead };
}

export async function pull(repo: Repository, options: Options<"pull">): Promise<void> {
  const { local, url, remoteRef = local ?? "HEAD" } = await findPeer(repo, options);
  const { fetchHead } = await fetch(repo, { ...options, remoteRef });
  if (!fetchHead) throw new Error("the remote has no commits");
  const message = `Merge branch '${refs.shortName(remoteRef)}' of ${withoutCredentials(url).replace(/[?#].*/, "")}`;
  const isLocal = local !== undefined && (await refs.readRef(repo, refs.branchRef(local))) !== undefined;
  await merge(repo, { ...options, ours: isLocal ? local : undefined, theirs: fetchHead, message });
}

export async function push(repo: Repository, options: Options<"push">): Promise<GitPushResult> {
  const peer = await findPeer(repo, options, "pushurl");
  const remoteRef = peer.remoteRef ?? (options.delete ? peer.local : undefined);
  if (!peer.local && !remoteRef) throw new Error("HEAD is detached, so the branch to push to must be named");
  if (remoteRef) refs.checkedName("ref", remoteRef);
  // The library wants a local ref even for a deletion.
  const ref = options.delete ? "HEAD" : (peer.local ?? "HEAD");
  if (!options.delete) await refs.resolveRevision(repo, ref);
  const settings = { ref, remoteRef, remote: peer.remote, force: options.force, delete: options.delete };
  const result = await talk(repo, peer.url, (network) =>
    git.push({ ...repo.library, ...network, ...settings }),
  );
  const updated = Object.entries(result.refs).map(([name, { ok }]) => [name, { ok }]);
  return { ok: result.ok, error: null, refs: Object.fromEntries(updated) };
}

export async function clone(call: Call, options: Options<"clone">): Promise<void> {
  const { url, ref, singleBranch = true, noTags = true } = options;
  const spec = new Pathspec(call.dir, options.paths);
  const repo = await createRepository(call, {});
  await remoteAdd(repo, { name: "origin", url });
  if (options.corsProxy) await repo.configure("http.corsProxy", options.corsProxy);
  const wanted = { remote: "origin", remoteRef: ref ?? "HEAD", singleBranch, tags: !noTags, prune: false };
  const { defaultBranch, fetchHead } = await fetch(repo, { ...options, ...wanted });
  const name = refs.shortName(ref === undefined || ref === "HEAD" ? (defaultBranch ?? "") : ref);
  if (!fetchHead) {
    if (ref) throw new Error(`the remote has no '${ref}'`);
    return setUpstream(repo, "main", "origin");
  }

  const commit = await refs.resolveCommit(repo, fetchHead);
  const tracking = "refs/remotes/origin/";
  // Where the server does not say what HEAD names, the library guesses the branch but does not track it.
  if (defaultBranch === refs.BRANCHES + name && ref === undefined) {
    await refs.writeRef(repo, tracking + name, fetchHead);
  }
  const isBranch = (await refs.readRef(repo, tracking + name)) === fetchHead;
  if (isBranch) {
    await refs.writeRef(repo, refs.branchRef(name), commit);
    await setUpstream(repo, name, "origin");
  } else if (name && name !== fetchHead) {
    await refs.writeRef(repo, refs.TAGS + refs.checkedName("tag", name), fetchHead);
  }
  await refs.writeRef(repo, "HEAD", isBranch ? `ref: ${refs.branchRef(name)}` : commit);
  // Fetching the tags has brought every branch along.
  for (const other of singleBranch && !noTags ? await refs.listRefs(repo, tracking) : []) {
    if (other !== name) await refs.deleteRef(repo, tracking + other);
  }

  const tree = await Worktree.open(repo);
  const snapshot = await snapshotOf(repo, commit);
  for (const [path, entry] of snapshot) {
    if (!spec.matches(path)) tree.index.set(path, { ...entry, isSkipped: true });
  }
  await advance(tree, new Map(), snapshot);
  await writeIndex(repo, tree.index);
}

function talk<Result>(
  repo: Repository,
  url: string,
  run: (network: { url: string; http: git.HttpClient }) => Promise<Result>,
) {
  async function request({ url: address, method, headers = {}, body }: git.GitHttpRequest) {
    const upload = body && (await buffer(body as AsyncIterable<Uint8Array>));
    const answer = await repo.network.request({
      url: address,
      method: method as "GET",
      headers,
      body: upload,
    });
    return {
      ...answer,
      statusCode: answer.status,
      statusMessage: answer.statusText,
      body: answer.body as never,
    };
  }
  return run({ url, http: { request } });
}
