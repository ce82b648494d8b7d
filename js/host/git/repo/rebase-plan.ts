// Which commits a rebase picks.

import { remembered } from "../../base/remembered.js";
import type { GitCommit } from "../../workspace/clients/git.js";
import { sha1 } from "../store/codecs.js";
import { type Change, treeChanges } from "./changes.js";
import { formatPatch } from "./patch.js";
import { NO_OID, readReflog } from "./reflog.js";
import { readRef } from "./refs.js";
import type { Repository } from "./repository.js";
import { commitAt, inTopologicalOrder, listCommits, mergeBases } from "./walk.js";

export interface Range {
  head: string;
  upstream: string;
  onto: string;
  /** What it reaches is not picked either. */
  forkPoint?: string | undefined;
}

/** Where `head` left the history that `ref` has had, even if that was rewritten since. */
export async function findForkPoint(
  repo: Repository,
  ref: string,
  head: string,
): Promise<string | undefined> {
  const logged = (await readReflog(repo, ref)).flatMap(({ old, oid }) => [old, oid]);
  const tips = new Set([...logged, (await readRef(repo, ref)) ?? NO_OID].filter((oid) => oid !== NO_OID));
  const [base, rival] = await mergeBases(repo, head, ...tips);
  return base && !rival && tips.has(base) ? base : undefined;
}

/** Whether the picks already are one straight line on `onto`. */
export async function isInPlace(repo: Repository, { head, upstream, onto, forkPoint = onto }: Range) {
  if (forkPoint !== onto) return false;
  for (const other of [onto, upstream])
    if ((await mergeBases(repo, other, head)).join() !== onto) return false;
  for (let oid = head; oid !== onto; ) {
    const { parent } = await commitAt(repo, oid);
    if (parent.length !== 1) return false;
    oid = parent[0] as string;
  }
  return true;
}

export async function changesOf(repo: Repository, { parent: [parent], tree }: GitCommit): Promise<Change[]> {
  return treeChanges(repo, parent && (await commitAt(repo, parent)).tree, tree);
}

/** The same for two changes that differ only in whitespace and line numbers. */
async function fingerprint(repo: Repository, changes: Change[]): Promise<string> {
  const patch = String(await formatPatch(repo, changes));
  const essence = patch.replace(/^(@@ .*|index .*(?!.|\nBinary))$/gm, "").replace(/[ \t\r\n]+/g, "");
  return sha1(essence).toString("hex");
}

/** Oldest first, without merges. `applied` has those whose change the upstream has too. */
export async function planPicks(repo: Repository, { head, upstream, forkPoint }: Range) {
  const only = (tip: string, other: string) =>
    listCommits(repo, [tip], { exclude: [other, forkPoint ?? other] });
  const isPlain = ({ parent }: GitCommit) => parent.length < 2;
  const pathsOf = (changes: Change[]) => changes.map(({ path }) => path).join("\0");
  // Only commits that touch the same paths need their lines compared.
  const theirs = new Map<string, Change[][]>();
  const ours = inTopologicalOrder(await only(head, upstream))
    .filter(isPlain)
    .reverse();
  for (const commit of ours.length > 0 ? (await only(upstream, head)).filter(isPlain) : []) {
    const changes = await changesOf(repo, commit);
    remembered(theirs, pathsOf(changes), () => []).push(changes);
  }
  const known = new Set<string>();
  const plan = { picks: [] as GitCommit[], applied: [] as GitCommit[] };
  for (const commit of ours) {
    const changes = await changesOf(repo, commit);
    const rivals = changes.length > 0 ? theirs.get(pathsOf(changes)) : undefined;
    for (const rival of rivals?.splice(0) ?? []) known.add(await fingerprint(repo, rival));
    (rivals && known.has(await fingerprint(repo, changes)) ? plan.applied : plan.picks).push(commit);
  }
  return plan;
}
