import { remembered } from "../../base/remembered.js";
import { readConfiguredFile } from "./attributes.js";
import { IgnoreRules, type Rules, type Verdict, verdictOn } from "./ignore-rules.js";
import { asBytes, parentOf, parentsOf } from "./paths.js";
import type { Worktree } from "./worktree.js";

export interface IgnoreOptions {
  /** Reads no ignore file. */
  withIgnored?: boolean;
  /** From the command line. They come before every file's. */
  patterns?: readonly string[];
}

export type Judge = (path: string, isDirectory: boolean) => Verdict | undefined;

export const excludes = (verdict: Verdict | undefined) => verdict?.rule.isNegated === false;

/** What a working tree's ignore files say. Each is read when it is first needed. */
export class Ignores {
  readonly #tree: Worktree;
  readonly #readsFiles: boolean;
  readonly #given: Rules[];
  readonly #foldsCase: boolean;
  readonly #rules = new Map<string, Promise<Rules[]>>();

  constructor(tree: Worktree, { withIgnored = false, patterns = [] }: IgnoreOptions = {}) {
    this.#tree = tree;
    this.#readsFiles = !withIgnored;
    this.#foldsCase = tree.repo.config.boolean("core.ignoreCase") ?? false;
    this.#given = this.#parse("", "--exclude", patterns.join("\n"));
  }

  /** Judges what a directory holds, whether or not the directory is ignored itself. */
  async within(directory: string): Promise<Judge> {
    const rules = [...this.#given, ...(this.#readsFiles ? await this.#rulesIn(directory) : [])];
    return (path, isDirectory) =>
      rules.length > 0 ? verdictOn(rules, this.#key(path), isDirectory) : undefined;
  }

  /** The rule that decides for `path`, which may be one about a directory above it. */
  async verdict(path: string, isDirectory: boolean): Promise<Verdict | undefined> {
    for (const parent of parentsOf(path)) {
      const verdict = (await this.within(parentOf(parent)))(parent, true);
      if (excludes(verdict)) return verdict;
    }
    return (await this.within(parentOf(path)))(path, isDirectory);
  }

  async covers(path: string, isDirectory: boolean): Promise<boolean> {
    return excludes(await this.verdict(path, isDirectory));
  }

  #key(text: string): string {
    return asBytes(this.#foldsCase ? text.toLowerCase() : text);
  }

  #parse(prefix: string, file: string, text: string): Rules[] {
    if (text === "") return [];
    return [
      { prefix: this.#key(prefix), patterns: new IgnoreRules(file, this.#key(text.replace(/^\ufeff/, ""))) },
    ];
  }

  #rulesIn(directory: string): Promise<Rules[]> {
    return remembered(this.#rules, directory, async () => {
      const tree = this.#tree;
      const prefix = directory && `${directory}/`;
      const file = `${prefix}.gitignore`;
      const text = (await tree.stat(file))?.isFile ? await tree.repo.files.readText(tree.absolute(file)) : "";
      const outer = await (directory ? this.#rulesIn(parentOf(directory)) : this.#shared());
      return [...this.#parse(prefix, file, text), ...outer];
    });
  }

  async #shared(): Promise<Rules[]> {
    const { repo } = this.#tree;
    const info = repo.own("info/exclude");
    const shown = info === this.#tree.absolute(".git/info/exclude") ? ".git/info/exclude" : info;
    const setting = "core.excludesFile";
    return [
      ...this.#parse("", shown, await repo.files.readText(info)),
      ...this.#parse("", repo.config.get(setting) ?? "", await readConfiguredFile(repo, setting)),
    ];
  }
}
