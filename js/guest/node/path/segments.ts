// What POSIX and Windows paths have in common.

import { load } from "../../core/index.js";
import { validateObject, validateString } from "../../shared/validate.js";

export interface ParsedPath {
  root: string;
  dir: string;
  base: string;
  ext: string;
  name: string;
}

type Measure = (path: string) => number;

/** Drops empty and `.` segments, and applies `..`, which stays at the front only if `mayClimb`. */
export function collapse(segments: string[], mayClimb: boolean): string[] {
  const kept: string[] = [];
  for (const segment of segments) {
    if (segment === "" || segment === ".") continue;
    if (segment !== "..") kept.push(segment);
    else if (kept.length > 0 && kept.at(-1) !== "..") kept.pop();
    else if (mayClimb) kept.push(segment);
  }
  return kept;
}

export function sharedLength(from: string[], to: string[]): number {
  let length = 0;
  while (length < from.length && from[length] === to[length]) length++;
  return length;
}

/** The segments that lead from one place to another, when their first `shared` are the same. */
export function route(from: string[], to: string[], shared: number): string[] {
  return from.slice(shared).fill("..").concat(to.slice(shared));
}

/** Where the last segment starts and ends, looking no further back than `floor`. */
export function lastSegment(path: string, floor: number, separators: string): [start: number, end: number] {
  let end = path.length;
  while (end > floor && separators.includes(path.charAt(end - 1))) end--;
  let start = end;
  while (start > floor && !separators.includes(path.charAt(start - 1))) start--;
  return [start, end];
}

function extensionOf(base: string): string {
  const dot = base.lastIndexOf(".");
  return dot <= 0 || base === ".." ? "" : base.slice(dot);
}

/** The functions that differ only in the separators, and in the lengths of a drive's name and of a root. */
export function commonFunctions(separators: string, driveLength: Measure, rootLength: Measure) {
  const sep = separators.charAt(0);
  const baseOf = (path: string) => path.slice(...lastSegment(path, driveLength(path), separators));
  return {
    basename(path: string, suffix?: string): string {
      if (suffix !== undefined) validateString(suffix, "suffix");
      validateString(path, "path");
      const base = baseOf(path);
      if (!suffix || suffix.length > path.length) return base;
      if (suffix === path) return "";
      // Node keeps trailing separators when the name runs out before the suffix does.
      if (base.length < suffix.length && suffix.endsWith(base)) {
        return path.slice(lastSegment(path, driveLength(path), separators)[0]);
      }
      return base !== suffix && base.endsWith(suffix) ? base.slice(0, -suffix.length) : base;
    },

    extname(path: string): string {
      validateString(path, "path");
      return extensionOf(baseOf(path));
    },

    parse(path: string): ParsedPath {
      validateString(path, "path");
      const root = path.slice(0, rootLength(path));
      const [start, end] = lastSegment(path, root.length, separators);
      const dir = start > root.length ? path.slice(0, start - 1) : root;
      const base = path.slice(start, end);
      const ext = extensionOf(base);
      return { root, dir, base, ext, name: base.slice(0, base.length - ext.length) };
    },

    format(pathObject: Partial<ParsedPath>): string {
      validateObject(pathObject, "pathObject");
      const { root, name, ext } = pathObject;
      const dir = pathObject.dir || root;
      const base = pathObject.base || `${name || ""}${ext && ext[0] !== "." ? "." : ""}${ext || ""}`;
      if (!dir) return base;
      return dir === root ? `${dir}${base}` : `${dir}${sep}${base}`;
    },

    matchesGlob(path: string, pattern: string): boolean {
      validateString(path, "path");
      validateString(pattern, "pattern");
      const { matchesGlob } = load<typeof import("./glob.js")>("node/path/glob");
      return matchesGlob(path, pattern, sep === "/" ? "linux" : "win32");
    },
  };
}
