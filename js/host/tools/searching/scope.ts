// Runs a search of `workspace.fs` without what is ignored. That search takes only globs to leave out, which
// cannot say what a `.gitignore` can. So each result is judged here, and what is found ignored is left out
// of the next request by name.

import { posix } from "node:path";
import { setImmediate } from "node:timers/promises";
import { forGuest } from "../../base/guest-call.js";
import type { FindEntry, FindOptions } from "../../workspace/fs/types.js";
import type { Range } from "../search.js";
import type { ToolFs } from "../store.js";
import { fewest, namesIn } from "./globs.js";
import { Ignores } from "./ignores.js";

const TURN_MS = 10;
/** How many directories with rules are listed beforehand, and how far, to leave out what they ignore. */
const SURVEYED_DIRECTORIES = 50;
const SURVEYED_ENTRIES = 1000;
/** Each costs every later request a little. */
const MAX_PRUNED = 2000;
const MAX_BATCH = 4096;

export interface ScopeOptions {
  /** Absolute and normal. */
  top: string;
  home: string;
  /** What the model looks for, which may point at something ignored. */
  globs: string[];
  exclude: string[];
  includeIgnored: boolean | undefined;
  signal: AbortSignal | undefined;
}

type Found = { path: string; type?: FindEntry["type"] };
export type Fetch<Item> = (options: FindOptions & Range) => Promise<Item[]>;

export class Scope {
  readonly #fs: ToolFs;
  readonly #options: ScopeOptions;
  readonly #exclude: string[];
  /** Ignored paths that the search does not enter. */
  readonly #pruned = new Set<string>();
  /** Absent if no rule applies. */
  #ignores: Ignores | undefined;
  #hasSkipped = false;
  #turnStart = performance.now();

  static async of(fs: ToolFs, options: ScopeOptions): Promise<Scope> {
    const scope = new Scope(fs, options);
    if (options.includeIgnored) return scope;
    const pointed = namesIn(options.globs);
    const stat = await fs.stat(options.top).catch(() => undefined);
    if (!stat?.isDirectory) return scope;
    if (!pointed.has(".git")) scope.#exclude.push("**/.git");
    await scope.#survey(new Ignores(fs, options.top, options.home, pointed));
    return scope;
  }

  private constructor(fs: ToolFs, options: ScopeOptions) {
    this.#fs = fs;
    this.#options = options;
    this.#exclude = [...options.exclude];
  }

  /** For a search that found nothing. */
  get advice(): string | undefined {
    return this.#hasSkipped
      ? "What .gitignore names was skipped. To search it too, set includeIgnored: true."
      : undefined;
  }

  /** The results in `range`, of those that are not ignored. */
  async search<Item extends Found>(fetch: Fetch<Item>, range: Range): Promise<Item[]> {
    if (!this.#ignores) return fetch(this.#request(range));
    const end = range.offset + range.limit;
    const kept: Item[] = [];
    let [counted, offset] = [0, 0];
    for (let limit = Math.min(end, MAX_BATCH); ; limit = Math.min(2 * limit, MAX_BATCH)) {
      const batch = await fetch(this.#request({ limit, offset }));
      for (const item of batch) {
        const ignored = await this.#prune(this.#ignores, item.path, item.type === "dir");
        // The next request no longer counts what was pruned.
        if (ignored === undefined || !this.#pruned.has(ignored)) offset++;
        if (ignored === undefined && counted++ >= range.offset) kept.push(item);
        if (counted === end) return kept;
      }
      if (batch.length < limit) return kept;
    }
  }

  find(glob: string, range: Range): Promise<FindEntry[]> {
    return this.search((options) => this.#fs.find(this.#options.top, glob, options), range);
  }

  /** Learns where the rules are, and prunes the usual large directories before anything is read in them. */
  async #survey(ignores: Ignores): Promise<void> {
    const { top } = this.#options;
    await this.#pruneChildren(ignores, top);
    // Without the model's exclusions, which may cover a `.gitignore`.
    const marks = await this.#fs.find(top, "**/{.gitignore,.git}", this.#request({}, ["**/.git/*"]));
    const directories = [...new Set(marks.map(({ path }) => posix.dirname(path)))];
    ignores.lookOnlyIn(directories);
    const inner = directories.filter((directory) => directory !== top);
    for (const directory of inner.slice(0, SURVEYED_DIRECTORIES)) {
      if (!(await this.#prune(ignores, directory, true))) await this.#pruneChildren(ignores, directory);
    }
    if (inner.length > 0 || (await ignores.hasRulesIn(top))) this.#ignores = ignores;
  }

  async #pruneChildren(ignores: Ignores, directory: string): Promise<void> {
    if (!(await ignores.hasRulesIn(directory))) return;
    for (const { name, isDirectory } of await this.#fs.readdir(directory, { limit: SURVEYED_ENTRIES })) {
      if (name !== ".git") await this.#prune(ignores, posix.join(directory, name), isDirectory);
    }
  }

  async #prune(ignores: Ignores, path: string, isDirectory: boolean): Promise<string | undefined> {
    if (performance.now() - this.#turnStart > TURN_MS) {
      await setImmediate();
      this.#options.signal?.throwIfAborted();
      this.#turnStart = performance.now();
    }
    const ignored = await ignores.ignoredPartOf(path, isDirectory);
    if (ignored === undefined) return undefined;
    this.#hasSkipped = true;
    const isItsOwnGlob = !/[*?{},]/.test(ignored.slice(this.#options.top.length));
    if (isItsOwnGlob && this.#pruned.size < MAX_PRUNED) this.#pruned.add(ignored);
    return ignored;
  }

  #request<Page extends object>(page: Page, globs = this.#exclude): FindOptions & Page {
    const { top, signal } = this.#options;
    const pruned = fewest([...this.#pruned].map((path) => posix.relative(top, path)));
    return forGuest({ ...page, exclude: [...globs, ...pruned], signal }, {});
  }
}
