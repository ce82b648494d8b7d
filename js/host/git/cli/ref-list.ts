// Chooses and orders the refs that for-each-ref, branch and tag list.

import { inBatches } from "../../base/batches.js";
import { Matcher, parseGlob } from "../repo/glob.js";
import { peel } from "../repo/objects.js";
import { asBytes, compareText } from "../repo/paths.js";
import { readRefs } from "../repo/refs.js";
import type { Repository } from "../repo/repository.js";
import { peelTo, resolveCommit, resolveRevision } from "../repo/revisions.js";
import { isAncestor } from "../repo/walk.js";
import type { Arguments } from "./arguments.js";
import { type ListedRef, refField } from "./ref-format.js";

export const FILTERS = ["--merged", "--no-merged", "--contains", "--no-contains", "--points-at"];
export const LIST_FLAGS = [...FILTERS.map((name) => `${name}=?`), "--sort=", "--format="];
export const LIST_USAGE =
  "[--[no-]merged [<commit>]] [--[no-]contains [<commit>]] [--points-at <object>] [--sort=<key>] [--format=<format>]";

/** With no patterns, everything matches. */
export function nameMatcher(patterns: readonly string[], crossesSlashes: boolean): (name: string) => boolean {
  const globs = patterns.map((pattern) => parseGlob(asBytes(pattern), crossesSlashes));
  const matcher = new Matcher("the pattern");
  const matches = (name: string) =>
    globs.some((glob) => glob && matcher.test(glob, crossesSlashes ? [name] : name.split("/")));
  return (name) => {
    matcher.startPath();
    return patterns.length === 0 || matches(asBytes(name));
  };
}

export async function refsUnder(repo: Repository, prefix: string): Promise<ListedRef[]> {
  return Array.from(await readRefs(repo, prefix), ([ref, oid]) => ({ ref, oid }));
}

export async function filtered(repo: Repository, args: Arguments, all: ListedRef[]): Promise<ListedRef[]> {
  let items = all;
  for (const filter of FILTERS) {
    const resolve = filter === "--points-at" ? resolveRevision : resolveCommit;
    const others = await inBatches(args.given(filter), ({ value = "HEAD" }) => resolve(repo, value));
    if (others.length === 0) continue;
    const passes = async ({ oid }: ListedRef) => {
      if (filter === "--points-at")
        return others.includes(oid) || others.includes((await peel(repo, oid)).oid);
      const commit = await peelTo(repo, oid, "commit");
      if (!commit) return false;
      const holds = (other: string) =>
        filter.endsWith("merged") ? isAncestor(repo, commit, other) : isAncestor(repo, other, commit);
      return (await inBatches(others, holds)).includes(true) !== filter.startsWith("--no-");
    };
    const verdicts = await inBatches(items, passes);
    items = items.filter((_, at) => verdicts[at]);
  }
  return items;
}

/** A longer number is a larger one, unless it starts with a zero. */
function versionKey(text: string): string {
  return text.replace(/\d+/g, (digits) =>
    digits[0] === "0" ? digits : `1${String.fromCharCode(digits.length)}${digits}`,
  );
}

/** `setting` names the default order. */
export async function inOrder(repo: Repository, args: Arguments, all: ListedRef[], setting?: string) {
  let items = all.toSorted((a, b) => compareText(asBytes(a.ref), asBytes(b.ref)));
  // Each sort keeps the order of equals, so the last key counts most.
  for (const key of [...(setting ? repo.config.all(setting) : []), ...args.values("--sort")]) {
    const [, minus, version, field = ""] = /^(-?)(v:|version:)?(.*)$/s.exec(key) ?? [];
    if (version && repo.config.get("versionsort.suffix"))
      throw new Error("versionsort.suffix is not supported");
    const isDate = /^\*?[a-z]+date$/.test(field);
    const keyed = await inBatches(items, async (item) => {
      const value = asBytes(await refField(repo, item, isDate ? `${field}:unix` : field));
      return { item, value: version || isDate || field === "objectsize" ? versionKey(value) : value };
    });
    items = keyed.sort((a, b) => compareText(a.value, b.value) * (minus ? -1 : 1)).map(({ item }) => item);
  }
  return items;
}
