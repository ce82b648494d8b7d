// Turns the globs that models write into those of `workspace.fs`, which have only `*`, `**`, `?` and `{a,b}`.

import { posix } from "node:path";
import { isWithin } from "../../base/paths.js";
import { inEachForm } from "./forms.js";

export type Globs = string | readonly string[] | undefined;

const WILDCARD = /[*?{[]/;
const MAX_GLOB_BYTES = 16 * 1024;

export function checkGlob(glob: string): void {
  if (Buffer.byteLength(glob) <= MAX_GLOB_BYTES) return;
  throw new RangeError(`A glob can have at most ${MAX_GLOB_BYTES} bytes.`);
}

/** The globs that are not blank. `*.ts,*.js` is two, but a name can have a comma too. */
export function globList(globs: Globs): string[] {
  return [globs ?? []].flat().flatMap((glob) => {
    checkGlob(glob);
    const parts = glob.split(",").map((part) => part.trim());
    if (!glob.includes("{") && parts.every((part) => part.includes("*"))) return parts;
    return glob.trim() === "" ? [] : glob;
  });
}

/** Whether the glob says where it starts, as `/a/*`, `./*` and `../*` do. */
const isAnchored = (glob: string) => /^\.{0,2}\//.test(glob);

/** Whether the glob is for a name alone. */
export const isBare = (glob: string) => !/\/./.test(glob) && !isAnchored(glob);

/** The directory to search so that each of `globs` is below it: `top`, unless one leads out of that. */
export function directoryFor(top: string, globs: string[]): string {
  const starts = globs.map((glob) => {
    if (!isAnchored(glob) || isWithin(top, posix.resolve(top, glob))) return top;
    const names = posix.dirname(posix.resolve(top, glob)).split("/");
    const wild = names.findIndex((name) => WILDCARD.test(name));
    return names.slice(0, wild < 0 ? undefined : wild).join("/") || "/";
  });
  let common = starts[0] ?? top;
  for (const start of starts) while (!isWithin(common, start)) common = posix.dirname(common);
  return common;
}

/** `glob`, which was written for `top`, relative to `directory`. */
export function rebased(glob: string, top: string, directory: string): string {
  const needsNoChange = glob.startsWith("**/") || (top === directory && !isAnchored(glob));
  if (needsNoChange) return glob.replace(/\/$/, "");
  return posix.relative(directory.normalize(), posix.resolve(top, glob).normalize()) || "**";
}

/** The glob of `workspace.fs` for a relative one. */
export function translated(glob: string): string {
  const plain = glob
    .replace(/\{[^{}]*\}/g, (group) =>
      group.includes(",") ? group.replace(/, +/g, ",") : `{${group},${group.slice(1, -1)}}`,
    )
    // A class stands for itself too, as the `[id]` of a route does.
    .replace(/\\([[\]() ])|\[(\w[\w.-]{0,30})\]/g, (whole, escaped?: string, members?: string) =>
      members === undefined ? (escaped as string) : `{${[whole, ...membersOf(members)].join(",")}}`,
    );
  return inEachForm(plain, (forms) => `{${forms.join(",")}}`);
}

function membersOf(members: string): Set<string> {
  const spelledOut = members.replace(/(\w)-(\w)/g, (_, low: string, high: string) => {
    const first = low.charCodeAt(0);
    const codes = Array.from({ length: high.charCodeAt(0) - first + 1 }, (_, n) => first + n);
    return String.fromCharCode(...codes).replace(/\W/g, "");
  });
  return new Set(spelledOut);
}

/** Relative globs for what `globs` leave out of a search of `directory`. A bare one holds at any depth. */
export function exclusions(globs: string[], top: string, directory: string): string[] {
  return globs.map((given) => {
    const glob = given.replace(/^!/, "");
    return translated(rebased(isBare(glob) ? `**/${glob}` : glob, top, directory));
  });
}

/** The names that the globs spell out in full. A search goes there even if they are ignored. */
export function namesIn(globs: string[]): Set<string> {
  const literals = globs.flatMap((glob) => glob.normalize().split("/")).filter((name) => !/[*?]/.test(name));
  return new Set(literals.flatMap((name) => name.split(/[{},]/)));
}

/** Why `globs` may have matched nothing in `top`, if their form can be the cause. */
export function globAdvice(globs: string[], top: string): string | undefined {
  if (globs.some((glob) => /^[!^]|\[[!^]|[@+!*?]\(|\||\\|\{\w+\.\.\w+\}|\.[*+]\W|\$$/.test(glob))) {
    return "A glob is no regular expression: it has only *, **, ?, [abc] and {a,b}, with / between names.";
  }
  const repeats = (glob: string) => !isAnchored(glob) && top.split("/").includes(glob.split("/")[0] ?? "");
  return globs.some(repeats) ? `A glob is relative to the directory searched, ${top}.` : undefined;
}

/** As few globs as match the same. */
export function fewest(globs: string[]): string[] {
  const joinable = globs.filter(canBeAlternative);
  if (joinable.length <= 1) return globs;
  const groups: string[][] = [];
  let room = 0;
  for (const glob of joinable) {
    const size = Buffer.byteLength(glob) + 1;
    if (size > room) {
      groups.push([]);
      room = MAX_GLOB_BYTES - 1;
    }
    groups.at(-1)?.push(glob);
    room -= size;
  }
  const joined = groups.map((group) => (group.length > 1 ? `{${group.join(",")}}` : group.join()));
  return [...joined, ...globs.filter((glob) => !canBeAlternative(glob))];
}

/** Globs have no escapes, so a comma or a lone brace that is literal would stop being so inside a group. */
function canBeAlternative(glob: string): boolean {
  let depth = 0;
  for (const [mark] of glob.matchAll(/[{,}]/g)) {
    if (mark === "{") depth++;
    else if (depth === 0) return false;
    else if (mark === "}") depth--;
  }
  return depth === 0;
}
