import { posix } from "node:path";
import { isWithin } from "../../base/paths.js";
import { PathOutsideRepoError, PathspecNotFoundError } from "../errors.js";

/** The directories that lead to a relative path, outermost first. */
export function parentsOf(path: string): string[] {
  const parents: string[] = [];
  for (let end = path.indexOf("/"); end > 0; end = path.indexOf("/", end + 1))
    parents.push(path.slice(0, end));
  return parents;
}

/** Git's order of paths, which is that of their UTF-8 bytes. */
export function sortedBy<Item>(items: Iterable<Item>, pathOf: (item: Item) => string): Item[] {
  const keyed = Array.from(items, (item) => ({ item, key: Buffer.from(pathOf(item)).toString("latin1") }));
  return keyed.sort((a, b) => (a.key < b.key ? -1 : Number(a.key > b.key))).map(({ item }) => item);
}

export function sorted(paths: Iterable<string>): string[] {
  return sortedBy(paths, (path) => path);
}

const IGNORED_BY_HFS = /[\u200c-\u200f\u202a-\u202e\u206a-\u206f\ufeff]/g;
const MEANS_DOT_GIT = /(^|\\)(\.git|git~1)[. ]*($|[:\\])/i;

/** Whether a tree may hold `name`. Git also refuses what another file system would read as `.git`. */
export function isSafeName(name: string): boolean {
  if (name === "" || name === "." || name === ".." || name.includes("/")) return false;
  return !MEANS_DOT_GIT.test(name.replace(IGNORED_BY_HFS, ""));
}

/** `path` relative to `dir`, which is itself `""`. */
export function relativeTo(dir: string, path: string): string {
  const absolute = posix.resolve(dir, path);
  if (!isWithin(dir, absolute)) throw new PathOutsideRepoError(path, dir);
  return posix.relative(dir, absolute);
}

/** The files and directories that a call is limited to. With none given, it takes in everything. */
export class Pathspec {
  /** The caller's spelling of each, by its relative path. */
  readonly #given: Map<string, string>;

  constructor(dir: string, paths: readonly string[] = []) {
    this.#given = new Map(paths.map((path) => [relativeTo(dir, path), path]));
  }

  get paths(): string[] {
    return [...this.#given.keys()];
  }

  matches(path: string): boolean {
    const given = this.#given;
    if (given.size === 0 || given.has("") || given.has(path)) return true;
    return parentsOf(path).some((parent) => given.has(parent));
  }

  /** The distinct paths of `sources` that match. */
  select(...sources: Iterable<string>[]): string[] {
    return [...new Set(sources.flatMap((source) => [...source]))].filter((path) => this.matches(path));
  }

  /** Throws unless each given path is one of `found`, or leads to one. */
  requireAll(found: readonly string[]): void {
    const reached = new Set(["", ...found, ...found.flatMap(parentsOf)]);
    for (const [path, spelling] of this.#given) {
      if (!reached.has(path)) throw new PathspecNotFoundError(spelling);
    }
  }
}
