import { posix } from "node:path";
import { ConfigFile, canonicalKey, isKey, type Setting } from "./config-file.js";
import type { Files } from "./files.js";

const MAX_INCLUDES = 10;
const UNITS: Record<string, number> = { "": 1, k: 2 ** 10, m: 2 ** 20, g: 2 ** 30 };

export function integerOf(key: string, value: string | null): number {
  const [, digits, unit = ""] = /^([-+]?\d+)([kmg]?)$/.exec(value?.toLowerCase() ?? "") ?? [];
  if (!digits) throw new Error(`bad numeric config value '${value ?? ""}' for '${key}': invalid unit`);
  return Number(digits) * (UNITS[unit] ?? 1);
}

export function booleanOf(key: string, value: string | null): boolean {
  if (value === null || /^(true|yes|on)$/i.test(value)) return true;
  if (/^(false|no|off|)$/i.test(value)) return false;
  if (/^[-+]?\d+[kmg]?$/i.test(value)) return integerOf(key, value) !== 0;
  throw new Error(`bad boolean config value '${value}' for '${key}'`);
}

export function checkedKey(key: string): string {
  if (isKey(key)) return key;
  throw new Error(`'${key}' is not a valid key: it takes the form section.name`);
}

/** A repository's settings, read once for a call. Keys may be given in any case. */
export class Config {
  readonly #files: Files;
  readonly #overrides: Setting[];
  /** By path: the files that are included, and a work tree's own. */
  readonly #others = new Map<string, ConfigFile>();
  #worktreeFile: ConfigFile | undefined;
  #values: Map<string, (string | null)[]> | undefined;

  private constructor(
    files: Files,
    readonly file: ConfigFile,
    overrides: Setting[],
  ) {
    this.#files = files;
    this.#overrides = overrides.map(([key, value]) => [canonicalKey(key), value]);
  }

  static async read(
    files: Files,
    path: string,
    worktreePath?: string,
    overrides: Setting[] = [],
  ): Promise<Config> {
    const load = async (at: string) => new ConfigFile(at, await files.read(at));
    const config = new Config(files, await load(path), overrides);
    const queue = [config.file];
    const perWorktree = config.file.settings.findLast(([key]) => key === "extensions.worktreeconfig");
    if (worktreePath && perWorktree && booleanOf(...perWorktree)) {
      config.#worktreeFile = await load(worktreePath);
      queue.push(config.#worktreeFile);
    }
    for (const file of queue) {
      for (const [key, value] of file.settings) {
        if (!value || !/^include(if\..*)?\.path$/s.test(key)) continue;
        const included = await load(includedPath(file, value));
        if (included.settings.length === 0) continue;
        if (key !== "include.path") throw new Error(`includeIf, in ${file.path}, is not supported`);
        if (queue.push(included) > MAX_INCLUDES) throw new Error(`${path} has over ${MAX_INCLUDES} includes`);
        config.#others.set(included.path, included);
      }
    }
    return config;
  }

  /** Every setting, in git's order, in which the last wins. */
  get settings(): Setting[] {
    const expand = (file: ConfigFile | undefined): Setting[] =>
      (file?.settings ?? []).flatMap(([key, value]) => [
        [key, value],
        ...(file && value && key === "include.path"
          ? expand(this.#others.get(includedPath(file, value)))
          : []),
      ]);
    return [...expand(this.file), ...expand(this.#worktreeFile), ...this.#overrides];
  }

  all(key: string): string[] {
    return this.#raw(key).map((value) => value ?? "true");
  }

  get(key: string): string | undefined {
    return this.all(key).at(-1);
  }

  boolean(key: string): boolean | undefined {
    const value = this.#raw(key).at(-1);
    return value === undefined ? undefined : booleanOf(key, value);
  }

  integer(key: string): number | undefined {
    const value = this.#raw(key).at(-1);
    return value === undefined ? undefined : integerOf(key, value);
  }

  /** The names in `[section "name"]`, in the order in which they first appear. */
  subsections(section: string): string[] {
    const keys = this.settings.map(([key]) => key).filter((key) => key.startsWith(`${section}.`));
    return [...new Set(keys.map((key) => key.slice(section.length + 1, key.lastIndexOf("."))))].filter(
      Boolean,
    );
  }

  /** Changes the repository's file, and saves it. */
  async edit(change: (file: ConfigFile) => unknown): Promise<void> {
    change(this.file);
    this.#values = undefined;
    await this.#files.write(this.file.path, this.file.bytes);
  }

  #raw(key: string): (string | null)[] {
    if (!this.#values) {
      this.#values = new Map();
      for (const [name, value] of this.settings) {
        if (!this.#values.get(name)?.push(value)) this.#values.set(name, [value]);
      }
    }
    return this.#values.get(canonicalKey(key)) ?? [];
  }
}

function includedPath(from: ConfigFile, value: string): string {
  return posix.resolve(posix.dirname(from.path), value);
}
