// `glob`. It enters only the directories in which some pattern can still match.

import { errors, validateObject, validateString } from "../../shared/validate.js";
import { compileGlob, GLOBSTAR } from "../path/glob.js";
import { posix } from "../path/posix-paths.js";
import { type Options, pathOf } from "./arguments.js";
import { LEADS_NOWHERE, leadsToDirectory, type Row, scan } from "./directories.js";
import { Dirent, type Kind } from "./entries.js";
import { lstat } from "./metadata.js";
import { type Task, unless } from "./tasks.js";

/** What is left of a pattern. Each is made once, so that a set holds no two alike. */
interface Rest {
  segment: string | RegExp | typeof GLOBSTAR;
  next: Rest | undefined;
}

function patternsOf(given: unknown, name: string): string[] {
  const patterns: unknown[] = Array.isArray(given) ? given : [given];
  for (const pattern of patterns) validateString(pattern, name);
  return patterns as string[];
}

function restOf(segments: Rest["segment"][]): Rest {
  return segments.reduceRight<Rest | undefined>((next, segment) => ({ segment, next }), undefined) as Rest;
}

class Search {
  readonly found = new Map<string, Kind>();
  readonly #cwd: string;
  readonly #withFileTypes: boolean;
  readonly #excludes: (path: string, kind: Kind) => unknown;
  readonly #pending: [path: string, rests: Set<Rest>][] = [];

  constructor({ cwd = ".", exclude, withFileTypes }: Options) {
    this.#cwd = posix.resolve(pathOf(cwd, "options.cwd"));
    this.#withFileTypes = !!withFileTypes;
    if (typeof exclude === "function") {
      // Node offers the function an entry's bare name as well as its path.
      const excludesName = (path: string) =>
        !withFileTypes && path.includes("/") && exclude(posix.basename(path));
      this.#excludes = (path, kind) => excludesName(path) || exclude(this.present(path, kind));
    } else if (exclude === undefined || Array.isArray(exclude)) {
      const globs = patternsOf(exclude ?? [], "options.exclude").map((text) =>
        compileGlob(this.#whole(text)),
      );
      this.#excludes = (path) => globs.some((glob) => glob.match(this.#whole(path)));
    } else throw errors().invalidArgType("options.exclude", ["function", "string[]"], exclude);
  }

  present(path: string, kind: Kind): string | Dirent {
    if (!this.#withFileTypes) return path;
    const whole = this.#whole(path);
    return new Dirent(posix.basename(whole), kind, posix.dirname(whole));
  }

  *run(patterns: Rest[]): Task {
    const isAbsolute = (rest: Rest) => rest.segment === "" && rest.next;
    this.#pending.push(["/", new Set(patterns.filter(isAbsolute).map((rest) => rest.next as Rest))]);
    this.#pending.push([".", new Set(patterns.filter((rest) => !isAbsolute(rest)))]);
    for (let next = this.#pending.pop(); next; next = this.#pending.pop()) yield* this.#visit(...next);
  }

  #whole(path: string): string {
    return posix.resolve(this.#cwd, path);
  }

  *#visit(directory: string, rests: Set<Rest>): Task {
    // A set's iteration reaches what is added meanwhile.
    for (const { segment, next } of rests) {
      if (segment !== GLOBSTAR && segment !== "") continue;
      if (next) rests.add(next);
      else this.found.set(directory, this.found.get(directory) ?? "dir");
    }
    for (const [name, kind] of yield* this.#candidates(directory, rests)) {
      const path = posix.join(directory, name);
      const [deeper, named] = [new Set<Rest>(), [] as Rest[]];
      let isMatch = false;
      for (const rest of rests) {
        const { segment, next } = rest;
        if (segment === GLOBSTAR) {
          if (name[0] === ".") continue;
          if (kind === "dir") deeper.add(rest);
          isMatch ||= !next;
        } else if (typeof segment === "string" ? segment === name : segment.test(name)) {
          if (next) named.push(next);
          else isMatch = true;
        }
      }
      if (named.length > 0 && (yield* leadsToDirectory(this.#whole(path), kind))) {
        for (const rest of named) deeper.add(rest);
      }
      if ((!isMatch && deeper.size === 0) || this.#excludes(path, kind)) continue;
      if (isMatch) this.found.set(path, kind);
      if (deeper.size > 0) this.#pending.push([path, deeper]);
    }
  }

  /** A name that a pattern spells out is looked up, since it may be one that no listing has, such as "..". */
  *#candidates(directory: string, rests: Set<Rest>): Task<Map<string, Kind>> {
    const segments = [...rests].map((rest) => rest.segment);
    const hasMagic = segments.some((segment) => typeof segment !== "string");
    const rows: Row[] | undefined = hasMagic
      ? yield* unless(LEADS_NOWHERE, scan(this.#whole(directory)))
      : [];
    const candidates = new Map(rows);
    for (const name of segments) {
      if (typeof name !== "string" || name === "" || candidates.has(name)) continue;
      const stats = yield* unless(LEADS_NOWHERE, lstat(this.#whole(posix.join(directory, name))));
      if (stats?.isDirectory()) candidates.set(name, "dir");
      else if (stats) candidates.set(name, stats.isSymbolicLink() ? "symlink" : "file");
    }
    return candidates;
  }
}

export function* glob(patterns: unknown, options: unknown = {}): Task<(string | Dirent)[]> {
  validateObject(options, "options");
  const search = new Search(options as Options);
  yield* search.run(patternsOf(patterns, "patterns").flatMap((text) => compileGlob(text).set.map(restOf)));
  return Array.from(search.found, ([path, kind]) => search.present(path, kind));
}
