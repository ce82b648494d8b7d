// What a revision names. See gitrevisions(7).

import { posix } from "node:path";
import { readIndex } from "./index-file.js";
import { LinePattern } from "./line-pattern.js";
import { type ObjectType, objectsStartingWith, peel } from "./objects.js";
import { relativeTo } from "./paths.js";
import { NO_OID, previousCheckout, readReflog } from "./reflog.js";
import { BRANCHES, expandRef, followRef, headRef, readRef, readRefs, shortName } from "./refs.js";
import type { Repository } from "./repository.js";
import { type Entry, Mode, readTree } from "./trees.js";
import { trackingRef, upstreamOf } from "./upstream.js";
import { commitAt, walk } from "./walk.js";

const SUFFIX = /([~^])(?:\{([^}]*)\}|(\d*))/gy;

/**
 * The oid of a revision, or `undefined` if there is no such thing. A path in it starts at the top of the
 * repository, or at `cwd` if it starts with `./` or `../`.
 */
export async function findRevision(
  repo: Repository,
  revision: string,
  cwd = repo.dir,
): Promise<string | undefined> {
  const [name, path] = splitAtPath(revision);
  if (path === undefined) return findObject(repo, name);
  if (name === "" && path.startsWith("/")) return findByMessage(repo, await allTips(repo), path.slice(1));
  const located = (typed: string) =>
    /^\.\.?(\/|$)/.test(typed) ? relativeTo(repo.dir, posix.resolve(cwd, typed)) : typed;
  if (name === "") {
    const [, stage = "0", staged = ""] = /^(?:([0-3]):)?(.*)$/s.exec(path) ?? [];
    return (await findInIndex(repo, located(staged), Number(stage)))?.oid;
  }
  const oid = await findObject(repo, name);
  const tree = oid && (await peelTo(repo, oid, "tree"));
  return tree && (await findInTree(repo, tree, located(path)))?.oid;
}

export async function resolveRevision(repo: Repository, revision: string, cwd?: string): Promise<string> {
  const oid = await findRevision(repo, revision, cwd);
  if (oid) return oid;
  const [name, path] = splitAtPath(revision);
  if (path !== undefined && name === "") throw new Error(`path '${path}' is not in the index`);
  if (path !== undefined && (await findObject(repo, name)))
    throw new Error(`path '${path}' does not exist in '${name}'`);
  throw new Error(
    revision === "HEAD" ? "the current branch has no commits yet" : `unknown revision '${revision}'`,
  );
}

/** As `resolveRevision`, through any tags to a commit. */
export function resolveCommit(repo: Repository, revision: string): Promise<string> {
  return resolveAs(repo, revision, "commit");
}

export async function resolveAs(
  repo: Repository,
  revision: string,
  type: ObjectType,
  cwd?: string,
): Promise<string> {
  const oid = await peelTo(repo, await resolveRevision(repo, revision, cwd), type);
  if (!oid) throw new Error(`'${revision}' is not a ${type}`);
  return oid;
}

/** Goes through tags, and from a commit to its tree, to an object of `type`. Without one, to what is no tag. */
export async function peelTo(repo: Repository, start: string, type?: string): Promise<string | undefined> {
  const found = await peel(repo, start);
  if (type === "tag") return found.oid === start ? undefined : start;
  if (type === "tree" && found.type === "commit") return (await commitAt(repo, found.oid)).tree;
  return !type || type === found.type ? found.oid : undefined;
}

/** What a tree has at `path`, which is empty for the tree itself. */
export async function findInTree(repo: Repository, tree: string, path: string): Promise<Entry | undefined> {
  let entry: Entry | undefined = { oid: tree, mode: Mode.tree };
  for (const segment of path.split("/").filter(Boolean)) {
    if (entry?.mode !== Mode.tree) return undefined;
    const entries: (Entry & { name: string })[] = await readTree(repo, entry.oid);
    entry = entries.find(({ name }) => name === segment);
  }
  return entry;
}

/** The full name of the ref that `name` means, such as `main`, `@`, `@{u}` or `@{-1}`. */
export async function findRefName(repo: Repository, name: string): Promise<string | undefined> {
  const [, base = "", mark] = /^(.*)@\{(u|upstream|push)\}$/is.exec(name) ?? [];
  if (!mark) return (await expandRef(repo, await withoutShorthand(repo, name)))?.ref;
  const named = await withoutShorthand(repo, base || "HEAD");
  const ref = named === "HEAD" ? await headRef(repo) : BRANCHES + named;
  if (!ref) throw new Error("HEAD does not point to a branch");
  if (!(await readRef(repo, ref))) throw new Error(`no such branch: '${shortName(ref)}'`);
  return mark.toLowerCase() === "push" ? pushTarget(repo, ref) : upstreamRef(repo, ref);
}

/** The commits that HEAD and the refs lead to. */
export async function allTips(repo: Repository): Promise<string[]> {
  const tips: string[] = [];
  for (const oid of new Set([...(await readRefs(repo)).values(), await readRef(repo, "HEAD")])) {
    const commit = oid && (await peelTo(repo, oid, "commit"));
    if (commit) tips.push(commit);
  }
  return tips;
}

/** A colon within braces is part of the name. */
export function splitAtPath(revision: string): [name: string, path?: string] {
  for (let [at, depth] = [0, 0]; at < revision.length; at++) {
    if (revision[at] === "{") depth++;
    else if (revision[at] === "}" && depth > 0) depth--;
    else if (revision[at] === ":" && depth === 0) return [revision.slice(0, at), revision.slice(at + 1)];
  }
  return [revision];
}

async function findInIndex(repo: Repository, path: string, stage: number): Promise<Entry | undefined> {
  const index = await readIndex(repo);
  return stage === 0 ? index.get(path) : index.conflicts.get(path)?.[stage - 1];
}

async function findObject(repo: Repository, revision: string): Promise<string | undefined> {
  const [, base = "", suffixes = ""] = /^([^~^]*)(.*)$/s.exec(revision) ?? [];
  if (suffixes.replace(SUFFIX, "") !== "") return undefined;
  let oid = await findName(repo, base);
  for (const [, kind, braced, digits] of suffixes.matchAll(SUFFIX)) {
    if (!oid || (kind === "~" && braced !== undefined)) return undefined;
    if (braced === "object") continue;
    const isType = braced !== undefined && !braced.startsWith("/");
    oid = await peelTo(repo, oid, isType ? braced : "commit");
    if (isType || !oid) continue;
    if (braced) oid = await findByMessage(repo, [oid], braced.slice(1));
    else {
      const count = digits ? Number(digits) : 1;
      const [steps, parent] = kind === "~" ? [count, 0] : [Math.min(count, 1), count - 1];
      for (let step = 0; oid && step < steps; step++) oid = (await commitAt(repo, oid)).parent[parent];
    }
  }
  return oid;
}

async function findName(repo: Repository, typed: string): Promise<string | undefined> {
  const [, logged, selector] = /^(.*)@\{(?!-|(?:u|upstream|push)\})([^{}]+)\}$/is.exec(typed) ?? [];
  if (logged !== undefined && selector) return findInReflog(repo, logged, selector);
  const name = await withoutShorthand(repo, typed);
  const ref = /^[0-9a-f]{40}$/i.test(name) ? undefined : await findRefName(repo, name);
  if (ref) return readRef(repo, ref);
  // What `describe` prints ends in an oid.
  const prefix = /(?:^|.-g)([0-9a-f]{4,40})$/i.exec(name)?.[1]?.toLowerCase();
  const [oid, rival] = prefix ? await objectsStartingWith(repo, prefix) : [];
  if (rival) throw new Error(`short object ID ${prefix} is ambiguous`);
  return oid;
}

async function withoutShorthand(repo: Repository, name: string): Promise<string> {
  const steps = /^@\{-(\d+)\}$/.exec(name)?.[1];
  if (steps) return (await previousCheckout(repo, Number(steps))) ?? name;
  return name === "@" ? "HEAD" : name;
}

async function findInReflog(repo: Repository, name: string, selector: string): Promise<string | undefined> {
  const ref = name === "" ? (await followRef(repo, "HEAD")).ref : await findRefName(repo, name);
  if (!ref) return undefined;
  if (!/^\d{1,8}$/.test(selector)) throw new Error(`a date in '${name}@{${selector}}' is not supported`);
  const [entries, steps] = [await readReflog(repo, ref), Number(selector)];
  const oid = steps === 0 ? await readRef(repo, ref) : (entries[steps]?.oid ?? entries[steps - 1]?.old);
  if (oid === undefined || oid === NO_OID)
    throw new Error(`log for '${name || shortName(ref)}' only has ${entries.length} entries`);
  return oid;
}

async function findByMessage(repo: Repository, tips: string[], pattern: string): Promise<string | undefined> {
  const isNegated = pattern.startsWith("!-");
  const expression = new LinePattern(pattern.replace(/^!-?/, ""), "extended", false);
  for await (const { oid, message } of walk(repo, tips))
    if (expression.test(message) !== isNegated) return oid;
  return undefined;
}

async function upstreamRef(repo: Repository, ref: string): Promise<string> {
  const upstream = await upstreamOf(repo, shortName(ref));
  if (!upstream) throw new Error(`no upstream configured for branch '${shortName(ref)}'`);
  if (!upstream.ref)
    throw new Error(`upstream branch '${upstream.merge}' not stored as a remote-tracking branch`);
  return upstream.ref;
}

async function pushTarget(repo: Repository, ref: string): Promise<string> {
  const setting = (name: string) => repo.config.get(`branch.${shortName(ref)}.${name}`);
  const remote = setting("pushRemote") ?? repo.config.get("remote.pushDefault") ?? setting("remote");
  const mode = repo.config.get("push.default") ?? "simple";
  if (mode === "upstream") return upstreamRef(repo, ref);
  const target = await trackingRef(repo, remote ?? "origin", ref);
  if (!target || mode === "nothing" || (mode === "simple" && target !== (await upstreamRef(repo, ref))))
    throw new Error(`cannot resolve '${mode}' push to a single destination`);
  return target;
}
