// Fetch: which of a server's refs to take, and what becomes of each here.

import { inBatches } from "../../base/batches.js";
import { abbreviate, peel } from "../repo/objects.js";
import * as refs from "../repo/refs.js";
import type { Repository } from "../repo/repository.js";
import { carry } from "../repo/upstream.js";
import { sourceOf } from "../repo/urls.js";
import { isAncestor } from "../repo/walk.js";
import { checkedOutBranches } from "../repo/worktrees.js";
import { type Depth, download } from "./download.js";
import { ALL_TAGS, expandPattern, isExcluded, meaningsAmong, parseRefspec, type Refspec } from "./refspec.js";
import { currentBranch, type Remote } from "./remotes.js";
import type { Server } from "./server.js";

export interface FetchRequest extends Depth {
  /** With none, the remote's own apply. */
  refspecs?: string[];
  /** By default, tags that lead into the fetched history come along. */
  tags?: boolean | undefined;
  prune?: boolean | undefined;
  force?: boolean;
  /** By default, FETCH_HEAD offers all of `refspecs` for a merge. */
  mergesOnlyFirst?: boolean;
  /** Adds to FETCH_HEAD. */
  append?: boolean;
  /** What the reflog names as the cause. */
  action: string;
}

export interface Fetched {
  from: string;
  to?: string | undefined;
  oid: string;
  force?: boolean;
  /** Its place in FETCH_HEAD. A tracking ref that is only updated in passing has none. */
  use?: "merge" | "list";
}

/** A line of the report that fetch and push print. `!` flags a refusal. */
export interface RefChange {
  flag: string;
  summary: string;
  from?: string | undefined;
  to: string;
  reason?: string | undefined;
}

const KINDS = { [refs.BRANCHES]: "branch", [refs.TAGS]: "tag", [refs.REMOTES]: "remote-tracking branch" };

function kindOf(ref: string): string | undefined {
  return Object.entries(KINDS).find(([prefix]) => ref.startsWith(prefix))?.[1];
}

/** Such as `branch 'main' of https://example.com/site`. */
export function describeFetched({ from }: Fetched, url: string): string {
  if (from === "HEAD") return sourceOf(url);
  return `${kindOf(from) ?? ""} '${refs.shortName(from)}' of ${sourceOf(url)}`.trimStart();
}

function localName(name: string): string {
  if (name.startsWith("refs/")) return name;
  return (/^(heads|tags|remotes)\//.test(name) ? "refs/" : refs.BRANCHES) + name;
}

function select(spec: Refspec, known: ReadonlyMap<string, string>, isOptional = false): Fetched[] {
  const { source, destination, force } = spec;
  if (spec.excludes) return [];
  if (spec.isPattern) return expandPattern(spec, known).map((found) => ({ ...found, force }));
  const isOid = /^[0-9a-f]{40}$/.test(source);
  const [from] = isOid ? [source] : meaningsAmong(known, source || "HEAD");
  if (from)
    return [{ from, oid: known.get(from) ?? source, to: destination && localName(destination), force }];
  if (isOptional) return [];
  throw new Error(`couldn't find remote ref ${source || "HEAD"}`);
}

async function choose(
  repo: Repository,
  remote: Remote,
  server: Server,
  typed: Refspec[],
  own: Refspec[],
): Promise<Fetched[]> {
  const take = (specs: Refspec[], use: Fetched["use"]) =>
    specs
      .flatMap((spec) => select(spec, server.refs))
      .filter(({ from }) => !isExcluded(specs, from))
      .map((each) => ({ ...each, use }));
  if (typed.length > 0) {
    const chosen = take(typed, "merge");
    const known = new Map(chosen.map(({ from, oid }) => [from, oid]));
    const tracking = own.flatMap((spec) => select(spec, known, true));
    return [...chosen, ...tracking.filter(({ from }) => known.has(from) && !isExcluded(own, from))];
  }
  const branch = await currentBranch(repo);
  const merges = branch ? repo.config.all(`branch.${branch}.merge`) : [];
  const isUpstream = merges.length > 0 && repo.config.get(`branch.${branch}.remote`) === remote.name;
  if (own.length === 0 && !isUpstream) return take([parseRefspec("HEAD")], "merge");
  const chosen = take(own, "list");
  if (chosen[0] && merges.length === 0 && !own[0]?.isPattern) chosen[0].use = "merge";
  for (const merge of isUpstream ? merges : []) {
    const [found] = select(parseRefspec(merge), server.refs, true);
    const listed = chosen.find(({ from }) => from === found?.from);
    if (listed) listed.use = "merge";
    else if (found) chosen.push({ ...found, use: "merge" });
  }
  return chosen;
}

export function checkedDestination(ref: string): string {
  // What could not be decoded would be stored under another name.
  if (ref.startsWith("refs/") && refs.isRefName(ref) && !ref.includes("\ufffd")) return ref;
  throw new Error(`cannot store a fetched ref as '${ref}': the name is not valid, or not UTF-8`);
}

function withoutRepeats(chosen: Fetched[]): Fetched[] {
  const sources = new Map<string, string>();
  return chosen.filter(({ from, to }) => {
    if (to === undefined) return true;
    const earlier = sources.get(checkedDestination(to));
    if (earlier && earlier !== from) throw new Error(`Cannot fetch both ${earlier} and ${from} to ${to}`);
    sources.set(to, from);
    return !earlier;
  });
}

/** Downloads the server's tags that lead to objects that are here, other than those `known`. */
export async function followTags(
  repo: Repository,
  server: Server,
  known: (ref: string) => boolean,
): Promise<Fetched[]> {
  const tags = [...server.refs].filter(([ref]) => ref.startsWith(refs.TAGS) && !known(ref));
  const found = await inBatches(tags, async ([from, oid]): Promise<Fetched[]> => {
    const isHere = await repo.objects.has(server.peeled.get(from) ?? oid);
    return isHere ? [{ from, to: checkedDestination(from), oid, use: "list" }] : [];
  });
  await download(
    repo,
    server,
    found.flat().map(({ oid }) => oid),
  );
  return found.flat();
}

/** Deletes the refs that `specs` would fill from a ref that the server no longer has. */
export async function prune(repo: Repository, server: Server, specs: Refspec[]): Promise<RefChange[]> {
  const changes: RefChange[] = [];
  const inUse = await checkedOutBranches(repo);
  for (const ref of (await refs.readRefs(repo)).keys()) {
    const sources = specs.flatMap(
      ({ source, destination }) => (destination && carry(ref, destination, source)) || [],
    );
    const isKept = (source: string) =>
      meaningsAmong(server.refs, source).length > 0 || isExcluded(specs, source);
    if (sources.length === 0 || sources.some(isKept) || (await refs.symbolicTarget(repo, ref))) continue;
    if (inUse.has(ref)) throw new Error(`refusing to prune the branch '${ref}', which is checked out`);
    await refs.deleteRef(repo, ref);
    changes.push({ flag: "-", summary: "[deleted]", from: "(none)", to: ref });
  }
  return changes;
}

export function fetchSpecsOf({ config }: Repository, remote: Remote): Refspec[] {
  return remote.isNamed ? config.all(`remote.${remote.name}.fetch`).map((text) => parseRefspec(text)) : [];
}

export async function isCommit(repo: Repository, oid: string): Promise<boolean> {
  return (await peel(repo, oid)).type === "commit";
}

export async function rangeOf(
  repo: Repository,
  old: string,
  oid: string,
  isForced: boolean,
): Promise<string> {
  return `${await abbreviate(repo, old)}${isForced ? "..." : ".."}${await abbreviate(repo, oid)}`;
}

async function store(
  repo: Repository,
  { from, to, oid, force }: Fetched,
  request: FetchRequest,
): Promise<RefChange[]> {
  if (!to) return [{ flag: "*", summary: kindOf(from) ?? "branch", from, to: "FETCH_HEAD" }];
  const old = await refs.readRef(repo, to);
  if (old === oid) return [];
  const mayForce = force || request.force;
  const refused = (reason: string) => [{ flag: "!", summary: "[rejected]", from, to, reason }];
  const moved = async (logged: string, flag: string, summary: string, reason?: string) => {
    await refs.updateRef(repo, to, oid, `${request.action}: ${logged}`);
    return [{ flag, summary, from, to, reason }];
  };
  if (to.startsWith(refs.BRANCHES) && (await peel(repo, oid)).oid !== oid)
    return refused("a branch must hold a commit");
  if (old && to.startsWith(refs.TAGS)) {
    return mayForce ? moved("updating tag", "t", "[tag update]") : refused("would clobber existing tag");
  }
  if (!old || !(await isCommit(repo, old)) || !(await isCommit(repo, oid))) {
    if (from.startsWith(refs.TAGS)) return moved("storing tag", "*", "[new tag]");
    return from.startsWith(refs.BRANCHES)
      ? moved("storing head", "*", "[new branch]")
      : moved("storing ref", "*", "[new ref]");
  }
  if (await isAncestor(repo, old, oid))
    return moved("fast-forward", " ", await rangeOf(repo, old, oid, false));
  if (!mayForce) return refused("non-fast-forward");
  return moved("forced-update", "+", await rangeOf(repo, old, oid, true), "forced update");
}

export async function fetchRefs(repo: Repository, remote: Remote, server: Server, request: FetchRequest) {
  const { config, files } = repo;
  const [typed, own] = [
    (request.refspecs ?? []).map((text) => parseRefspec(text)),
    fetchSpecsOf(repo, remote),
  ];
  const specs = typed.length > 0 ? typed : own;
  const tagOption = config.get(`remote.${remote.name}.tagOpt`);
  const tags = request.tags ?? (tagOption === undefined ? undefined : tagOption === "--tags");
  const allTags = tags
    ? select(parseRefspec(ALL_TAGS), server.refs).map((tag): Fetched => ({ ...tag, use: "list" }))
    : [];
  const chosen = withoutRepeats([...(await choose(repo, remote, server, typed, own)), ...allTags]);
  if (request.mergesOnlyFirst) for (const each of chosen.slice(1)) each.use &&= "list";
  const inUse = await checkedOutBranches(repo);
  for (const { to } of chosen) {
    const place = to && inUse.get(to)?.dir;
    if (place) throw new Error(`refusing to fetch into branch '${to}' checked out at '${place}'`);
  }

  const prunes =
    request.prune ?? config.boolean(`remote.${remote.name}.prune`) ?? config.boolean("fetch.prune");
  const prunesTags = config.boolean(`remote.${remote.name}.pruneTags`) ?? config.boolean("fetch.pruneTags");
  if (prunes && prunesTags) throw new Error("the setting pruneTags is not supported");
  const changes = prunes ? await prune(repo, server, specs) : [];
  await download(
    repo,
    server,
    chosen.map(({ oid }) => oid),
    request,
  );
  if (tags === undefined && specs.some(({ destination }) => destination)) {
    const known = new Set([...(await refs.readRefs(repo, refs.TAGS)).keys(), ...chosen.map(({ to }) => to)]);
    for (const tag of await followTags(repo, server, (ref) => known.has(ref))) chosen.push(tag);
  }

  for (const each of chosen) if (each.use === "merge" && !(await isCommit(repo, each.oid))) each.use = "list";
  const [merges = [], listed = [], others = []] = ["merge", "list", undefined].map((use) =>
    chosen.filter((each) => each.use === use),
  );
  for (const each of [...merges, ...listed, ...others]) changes.push(...(await store(repo, each, request)));
  const rows = [...merges, ...listed].map(
    (each) =>
      `${each.oid}\t${each.use === "merge" ? "" : "not-for-merge"}\t${describeFetched(each, remote.url)}\n`,
  );
  const earlier = request.append ? await files.readText(repo.own("FETCH_HEAD")) : "";
  await files.write(repo.own("FETCH_HEAD"), earlier + rows.join(""));
  return { merges, changes };
}
