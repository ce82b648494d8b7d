import { posix } from "node:path";
import { isWithin } from "../../base/paths.js";
import { PathOutsideRepoError, PathspecNotFoundError } from "../errors.js";
import { Matcher, parseGlob } from "./glob.js";

/** The directories that lead to a relative path, outermost first. */
export function parentsOf(path: string): string[] {
  const parents: string[] = [];
  for (let end = path.indexOf("/"); end > 0; end = path.indexOf("/", end + 1))
    parents.push(path.slice(0, end));
  return parents;
}

/** The directory of a relative path, which is `""` at the top. */
export function parentOf(path: string): string {
  return path.slice(0, Math.max(path.lastIndexOf("/"), 0));
}

/** The directories that lead to any of `paths`, each after its own parent. */
export function allParentsOf(paths: Iterable<string>): Set<string> {
  const parents = new Set<string>();
  let prefix = "";
  for (const path of paths) {
    // Neighbours mostly share a directory.
    if (path.startsWith(prefix) && path.indexOf("/", prefix.length) < 0) continue;
    prefix = path.slice(0, path.lastIndexOf("/") + 1);
    for (const parent of parentsOf(path)) parents.add(parent);
  }
  return parents;
}

const NOT_ASCII = /[\x80-\uffff]/;

/** One character for each byte of the UTF-8, which is what git compares and matches. */
export function asBytes(text: string): string {
  return NOT_ASCII.test(text) ? Buffer.from(text).toString("latin1") : text;
}

/** The reverse of `asBytes`. */
export function fromBytes(bytes: string): string {
  return NOT_ASCII.test(bytes) ? Buffer.from(bytes, "latin1").toString() : bytes;
}

/** As `fromBytes`, for a name. The file tree could not hold one that is not UTF-8. */
export function decodedName(bytes: string): string {
  const name = fromBytes(bytes);
  if (name !== bytes && asBytes(name) !== bytes)
    throw new Error(`the file name '${name}' is not UTF-8, which is not supported`);
  return name;
}

export const compareText = (a: string, b: string) => (a < b ? -1 : Number(a > b));

/** Git's order of paths, which is that of their UTF-8 bytes. */
export function sortedBy<Item>(items: Iterable<Item>, pathOf: (item: Item) => string): Item[] {
  const keyed = Array.from(items, (item) => ({ item, key: asBytes(pathOf(item)) }));
  return keyed.sort((a, b) => compareText(a.key, b.key)).map(({ item }) => item);
}

export function sorted(paths: Iterable<string>): string[] {
  const all = [...paths];
  return NOT_ASCII.test(all.join("")) ? sortedBy(all, (path) => path) : all.sort();
}

const IGNORED_BY_HFS = /[\u200c-\u200f\u202a-\u202e\u206a-\u206f\ufeff]/g;
const MEANS_DOT_GIT = /(^|\\)(\.git|git~1)[. ]*($|[:\\])/i;

/** Whether a tree may hold `name`. Git also refuses what another file system would read as `.git`. */
export function isSafeName(name: string): boolean {
  if (name === "" || name === "." || name === ".." || name.includes("/")) return false;
  return !MEANS_DOT_GIT.test(name.replace(IGNORED_BY_HFS, ""));
}

const PLAIN_PATH =
  /^[^./~\\\x80-\uffff][^/~\\\x80-\uffff]*(?:\/[^./~\\\x80-\uffff][^/~\\\x80-\uffff]*){0,64}$/;

/** A quick test that most paths pass. Such a one is safe, and in ASCII. */
export function isPlainPath(path: string): boolean {
  return PLAIN_PATH.test(path);
}

export function isSafePath(path: string): boolean {
  return isPlainPath(path) || path.split("/").every(isSafeName);
}

/** `path` relative to `dir`, which is itself `""`. */
export function relativeTo(dir: string, path: string): string {
  const absolute = posix.resolve(dir, path);
  if (!isWithin(dir, absolute)) throw new PathOutsideRepoError(path, dir);
  return posix.relative(dir, absolute);
}

/** One word of a pathspec. */
export interface PathspecItem {
  spelling: string;
  /** From the top, without a final slash. */
  path: string;
  /** The directory outside which nothing matches, or all of `path` if that has no wildcard. */
  base: string;
  needsDirectory: boolean;
  isExcluded: boolean;
  /** Absent for a plain file or directory, which is found by look-up. */
  test?: (path: string) => boolean;
}

const SHORT_MAGIC: Record<string, string> = { "/": "top", "!": "exclude", "^": "exclude" };
const WILDCARD = /[*?[\\]/;

function splitMagic(word: string): [magic: string[], rest: string] {
  const [whole = "", long, short = ""] = /^:(?:\(([^)]*)\)|([/!^]*):?)/.exec(word) ?? [];
  const magic = long?.split(",").filter(Boolean) ?? [...short].map((sign) => SHORT_MAGIC[sign] as string);
  const unknown = magic.find((name) => !["top", "exclude", "literal", "glob", "icase"].includes(name));
  if (unknown || (whole === ":" && word[1] === "("))
    throw new Error(`unsupported pathspec magic '${unknown ?? "("}' in '${word}'`);
  if (magic.includes("literal") && magic.includes("glob"))
    throw new Error(`${word}: 'literal' and 'glob' are incompatible`);
  return [magic, word.slice(whole.length)];
}

function parseItem(dir: string, cwd: string, spelling: string): PathspecItem {
  if (spelling === "") throw new PathspecNotFoundError(spelling);
  const [magic, rest] = splitMagic(spelling);
  const from = magic.includes("top") ? dir : cwd;
  const absolute = posix.resolve(from, rest);
  if (!isWithin(dir, absolute)) throw new PathOutsideRepoError(spelling, dir);
  const path = posix.relative(dir, absolute);
  const needsDirectory = path !== "" && rest.endsWith("/");
  const item = { spelling, path, base: path, needsDirectory, isExcluded: magic.includes("exclude") };
  const isWild = !magic.includes("literal") && WILDCARD.test(rest);
  if (!isWild && !magic.includes("icase")) return item;

  // What the working directory adds is never a pattern.
  const prefix = parentsOf(`${relativeTo(dir, from)}/`).findLast((each) => path.startsWith(`${each}/`)) ?? "";
  const start = prefix ? prefix.length + 1 : 0;
  const fold = (text: string) => asBytes(magic.includes("icase") ? text.toLowerCase() : text);
  const pattern = fold(path.slice(start));
  const crossesSlashes = !magic.includes("glob");
  const glob = isWild ? parseGlob(needsDirectory ? `${pattern}/` : pattern, crossesSlashes) : undefined;
  const matcher = new Matcher(spelling);
  const test = (candidate: string) => {
    if (prefix && !candidate.startsWith(`${prefix}/`)) return false;
    const text = fold(candidate.slice(start));
    if (pattern === "" || text === pattern || text.startsWith(`${pattern}/`)) return true;
    matcher.startPath();
    return glob !== undefined && matcher.test(glob, crossesSlashes ? [text] : text.split("/"));
  };
  const plain = magic.includes("icase") ? 0 : path.slice(start).search(WILDCARD);
  return { ...item, base: parentOf(path.slice(0, start + plain)), test };
}

/** A set of items, which takes the same time for a path however many of them are plain. */
class Items {
  readonly #plain = new Map<string, PathspecItem[]>();
  readonly #patterns: PathspecItem[] = [];

  constructor(items: readonly PathspecItem[]) {
    for (const item of items) {
      if (item.test) this.#patterns.push(item);
      else if (!this.#plain.get(item.path)?.push(item)) this.#plain.set(item.path, [item]);
    }
  }

  /** A directory is given with a final slash. */
  matching(path: string): PathspecItem[] {
    const found = this.#patterns.filter((item) => item.test?.(path));
    if (this.#plain.size === 0) return found;
    for (const each of ["", ...parentsOf(path), path]) {
      for (const item of this.#plain.get(each) ?? [])
        if (each !== path || !item.needsDirectory) found.push(item);
    }
    return found;
  }
}

/** The files and directories that a call is limited to. With none given, it takes in everything. */
export class Pathspec {
  /** Those that are not exclusions. */
  readonly items: readonly PathspecItem[];
  /** Whether every path matches. */
  readonly isEverything: boolean;
  readonly #included: Items;
  readonly #excluded: Items;
  readonly #bases: Set<string>;
  readonly #leading: Set<string>;

  /** Takes `paths` literally, as the methods do, unless `cwd` says where they were typed. */
  constructor(dir: string, paths: readonly string[] = [], cwd?: string) {
    const all = paths.map((spelling): PathspecItem => {
      if (cwd !== undefined) return parseItem(dir, cwd, spelling);
      const path = relativeTo(dir, spelling);
      return { spelling, path, base: path, needsDirectory: false, isExcluded: false };
    });
    const items = all.filter((item) => !item.isExcluded);
    const excluded = all.filter((item) => item.isExcluded);
    if (items.length === 0 && excluded.length > 0) items.push(parseItem(dir, cwd ?? dir, "."));
    this.items = items;
    this.isEverything =
      excluded.length === 0 && (items.length === 0 || items.some(({ path }) => path === ""));
    this.#included = new Items(items);
    this.#excluded = new Items(excluded);
    this.#bases = new Set(items.map(({ base }) => base));
    this.#leading = new Set([...this.#bases].flatMap(parentsOf));
  }

  /** The words of a command line: relative to the working directory, with wildcards and `:(magic)`. */
  static typed({ dir, cwd }: { dir: string; cwd: string }, words: readonly string[]): Pathspec {
    return new Pathspec(dir, words, cwd);
  }

  get paths(): string[] {
    return [...new Set(this.items.map(({ path }) => path))];
  }

  matches(path: string): boolean {
    return this.isEverything || this.matching(path).length > 0;
  }

  /** The items that take `path` in. A directory is given with a final slash. */
  matching(path: string): PathspecItem[] {
    return this.#excluded.matching(path).length > 0 ? [] : this.#included.matching(path);
  }

  /** Whether anything in a directory could match. */
  reaches(directory: string): boolean {
    if (this.isEverything || this.#leading.has(directory)) return true;
    return ["", ...parentsOf(directory), directory].some((each) => this.#bases.has(each));
  }

  /** The distinct paths of `sources` that match. */
  select(...sources: Iterable<string>[]): string[] {
    const all = [...new Set(sources.flatMap((source) => [...source]))];
    return this.isEverything ? all : all.filter((path) => this.matches(path));
  }

  /** The items that match none of `found`. */
  unmatched(found: Iterable<string>): PathspecItem[] {
    const left = new Set(this.items);
    for (const path of found) {
      if (left.size === 0) break;
      for (const item of this.#included.matching(path)) left.delete(item);
    }
    return [...left];
  }

  /** Throws unless each item, other than the whole repository, matches one of `found`. */
  requireAll(found: Iterable<string>): void {
    const missing = this.unmatched(found).find(({ path }) => path !== "");
    if (missing) throw new PathspecNotFoundError(missing.spelling);
  }
}
