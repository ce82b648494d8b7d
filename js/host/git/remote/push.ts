// Push: what the refspecs mean, and which of the updates may be made.

import { peel } from "../repo/objects.js";
import * as refs from "../repo/refs.js";
import type { Repository } from "../repo/repository.js";
import { findRevision, resolveRevision } from "../repo/revisions.js";
import { trackingRef } from "../repo/upstream.js";
import { isAncestor, listCommits } from "../repo/walk.js";
import { commonTips } from "./download.js";
import { isCommit, type RefChange, rangeOf } from "./fetch.js";
import { expandPattern, isExcluded, meaningsAmong, parseRefspec, type Refspec } from "./refspec.js";
import type { Remote } from "./remotes.js";
import { Server } from "./server.js";
import { type Command, upload } from "./upload.js";

export interface PushRequest {
  refspecs: string[];
  force?: boolean | undefined;
  /** The values of `--force-with-lease`: `<ref>[:<expected>]`, or `""` for every ref. */
  leases?: string[];
  followTags?: boolean | undefined;
  atomic?: boolean;
  dryRun?: boolean;
}

interface Update extends Command {
  /** A full ref name, `HEAD`, or the revision as it was typed. */
  from: string | undefined;
  force: boolean;
}

/** A refspec that names no ref, or several. Nothing has been sent. */
export class UnmatchedRefspec extends Error {}

/** A branch or tag outweighs any other kind of ref. */
function onlyMeaning(
  side: "src" | "dst",
  known: ReadonlyMap<string, string>,
  name: string,
): string | undefined {
  const all = meaningsAmong(known, name);
  const strong = all.filter(
    (ref) => ref === name || ref === `refs/${name}` || /^refs\/(heads|tags)\//.test(ref),
  );
  const [ref, other] = strong.length > 0 ? strong : all;
  if (other) throw new UnmatchedRefspec(`${side} refspec ${name} matches more than one`);
  return ref;
}

async function resolve(
  repo: Repository,
  server: Server,
  local: Map<string, string>,
  spec: Refspec,
): Promise<Update[]> {
  const { source, force } = spec;
  if (spec.excludes) return [];
  if (spec.isPattern) return expandPattern(spec, local).map((found) => ({ ...found, force }));
  const from = source ? (onlyMeaning("src", local, source) ?? source) : undefined;
  const oid = from && (local.get(from) ?? (await findRevision(repo, from)));
  if (from && !oid) throw new UnmatchedRefspec(`src refspec ${source} does not match any`);
  const full = from && (await refs.followRef(repo, from)).ref;
  const name = spec.destination ?? full ?? "";
  const kind = /^refs\/(heads|tags)\//.exec(full ?? "")?.[0];
  const guess = name.startsWith("refs/") ? name : spec.destination && kind && kind + name;
  const to = onlyMeaning("dst", server.refs, name) ?? guess;
  if (to && refs.isRefName(to)) return [{ from, to, oid, force }];
  if (!from) throw new UnmatchedRefspec(`unable to delete '${name}': remote ref does not exist`);
  throw new UnmatchedRefspec(
    `The destination you provided is not a full refname (i.e., starting with "refs/"): ${name}`,
  );
}

/** The annotated tags that the server lacks, and that lead into the history that it will have. */
async function tagsToFollow(repo: Repository, server: Server, local: Map<string, string>, updates: Update[]) {
  const tips = await commonTips(repo, server);
  for (const { oid } of updates) if (oid && (await isCommit(repo, oid))) tips.push(oid);
  const found: Update[] = [];
  for (const [ref, oid] of local) {
    if (!ref.startsWith(refs.TAGS) || server.refs.has(ref)) continue;
    const target = await peel(repo, oid);
    if (target.oid === oid || target.type !== "commit") continue;
    if ((await listCommits(repo, [target.oid], { exclude: tips })).length === 0)
      found.push({ from: ref, to: ref, oid, force: false });
  }
  return found;
}

async function plan(repo: Repository, server: Server, request: PushRequest): Promise<Update[]> {
  const specs = request.refspecs.map((text) => parseRefspec(text, "push"));
  const local = await refs.readRefs(repo);
  const updates = new Map<string, Update>();
  for (const spec of specs) {
    for (const update of await resolve(repo, server, local, spec)) {
      const earlier = updates.get(update.to);
      if (earlier && !spec.isPattern && earlier.oid !== update.oid) {
        throw new UnmatchedRefspec(`dst ref ${update.to} receives from more than one src`);
      }
      if (!earlier && !isExcluded(specs, update.to)) updates.set(update.to, update);
    }
  }
  const tags = request.followTags ? await tagsToFollow(repo, server, local, [...updates.values()]) : [];
  return [...updates.values(), ...tags.filter(({ to }) => !updates.has(to))];
}

/** What the server must hold for `ref`, if a lease covers it. */
async function leaseOf(repo: Repository, remote: Remote, ref: string, leases: string[] = []) {
  const covers = (lease: string) => meaningsAmong(new Map([[ref, ""]]), lease.split(":")[0] ?? "").length > 0;
  const lease = leases.find(covers) ?? leases.find((each) => each === "");
  if (lease === undefined) return undefined;
  const expected = /:(.*)/s.exec(lease)?.[1];
  if (expected !== undefined) return { oid: expected ? await resolveRevision(repo, expected) : undefined };
  const tracking = remote.isNamed ? await trackingRef(repo, remote.name, ref) : undefined;
  return { oid: tracking && (await refs.readRef(repo, tracking)) };
}

/** Why replacing `old` would lose something. */
async function lossOf(
  repo: Repository,
  { to, oid }: Update,
  old: string | undefined,
): Promise<string | undefined> {
  if (!old || !oid) return undefined;
  if (to.startsWith(refs.TAGS)) return "already exists";
  if (!(await repo.objects.has(old))) return "fetch first";
  if (!(await isCommit(repo, old)) || !(await isCommit(repo, oid))) return "needs force";
  return (await isAncestor(repo, old, oid)) ? undefined : "non-fast-forward";
}

async function judge(
  repo: Repository,
  remote: Remote,
  old: string | undefined,
  update: Update,
  request: PushRequest,
) {
  const { oid, to } = update;
  if (oid && oid === old) return { flag: "=", summary: "[up to date]" };
  const [lease, loss] = [await leaseOf(repo, remote, to, request.leases), await lossOf(repo, update, old)];
  const reason = lease ? lease.oid !== old && "stale info" : loss;
  if (reason && !update.force && !request.force) return { flag: "!", summary: "[rejected]", reason };
  if (!oid) return { flag: "-", summary: "[deleted]" };
  if (!old) {
    const kind = to.startsWith(refs.TAGS) ? "tag" : to.startsWith(refs.BRANCHES) ? "branch" : "reference";
    return { flag: "*", summary: `[new ${kind}]` };
  }
  const summary = await rangeOf(repo, old, oid, loss !== undefined);
  return loss ? { flag: "+", summary, reason: "forced update" } : { flag: " ", summary };
}

export async function pushRefs(repo: Repository, remote: Remote, request: PushRequest) {
  if (repo.config.boolean(`remote.${remote.name}.mirror`))
    throw new Error("pushing to a mirror is not supported");
  const server = await Server.connect(repo, remote.url, "git-receive-pack");
  const changes: (Update & RefChange)[] = [];
  for (const update of await plan(repo, server, request)) {
    changes.push({ ...update, ...(await judge(repo, remote, server.refs.get(update.to), update, request)) });
  }
  const toSend = () => changes.filter(({ flag }) => flag !== "!" && flag !== "=");
  if (request.atomic && changes.some(({ flag }) => flag === "!")) {
    for (const change of toSend())
      Object.assign(change, { flag: "!", summary: "[rejected]", reason: "atomic push failed" });
  }
  if (request.dryRun) return { changes, printed: "" };
  const answer =
    toSend().length > 0 ? await upload(repo, server, toSend(), request.atomic ?? false) : undefined;
  for (const change of changes) {
    const reason = answer?.refusals.get(change.to);
    if (reason !== undefined) Object.assign(change, { flag: "!", summary: "[remote rejected]", reason });
    const tracking =
      remote.isNamed && change.flag !== "!" && (await trackingRef(repo, remote.name, change.to));
    if (!tracking) continue;
    await (change.oid
      ? refs.updateRef(repo, tracking, change.oid, "update by push")
      : refs.deleteRef(repo, tracking));
  }
  return { changes, printed: answer?.printed ?? "" };
}
