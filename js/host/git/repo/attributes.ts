import { posix } from "node:path";
import { remembered } from "../../base/remembered.js";
import { Matcher } from "./glob.js";
import { parseRule, patternLines, type Rule } from "./ignore-rules.js";
import { asBytes, parentOf } from "./paths.js";
import type { Repository } from "./repository.js";

/** `true` is set, `false` unset and `undefined` unspecified. */
export type AttributeValues = ReadonlyMap<string, string | boolean | undefined>;
type Assignment = [name: string, value: string | boolean | undefined];

interface AttributeFile {
  /** `""`, or a path and a slash, as bytes. */
  prefix: string;
  /** The last comes first, since it decides. So does the last assignment of a line. */
  lines: { rule: Rule; assignments: Assignment[] }[];
  macros: [name: string, assignments: Assignment[]][];
}

const NONE: AttributeValues = new Map();
const BUILT_IN = "[attr]binary -diff -merge -text";
const LINE = /^[ \t]*(?:"((?:[^"\\]|\\.)*)"|([^ \t#][^ \t]*))(.*)/;
const MAX_LINE_LENGTH = 2047;

function parseAssignment(word: string): Assignment {
  if (word[0] === "-" || word[0] === "!") return [word.slice(1), word[0] === "-" ? false : undefined];
  const equals = word.indexOf("=");
  return equals < 0 ? [word, true] : [word.slice(0, equals), word.slice(equals + 1)];
}

function unquote(text: string): string {
  return text.replace(/\\([0-7]{3}|.)/g, (_, code: string) =>
    code.length > 1 ? String.fromCharCode(Number.parseInt(code, 8)) : ({ t: "\t", n: "\n" }[code] ?? code),
  );
}

function parseFile(prefix: string, text: string): AttributeFile {
  const file: AttributeFile = { prefix: asBytes(prefix), lines: [], macros: [] };
  for (const [at, line] of patternLines(`${prefix}.gitattributes`, text).entries()) {
    const [, quoted, plain, rest] = (line.length <= MAX_LINE_LENGTH && LINE.exec(asBytes(line))) || [];
    if (rest === undefined) continue;
    const pattern = plain ?? unquote(quoted ?? "");
    const assignments = (rest.match(/[^ \t]+/g) ?? []).map(parseAssignment).reverse();
    const rule = parseRule(pattern, at + 1);
    if (pattern.startsWith("[attr]")) file.macros.push([pattern.slice("[attr]".length), assignments]);
    else if (rule && !rule.isNegated && !rule.needsDirectory) file.lines.push({ rule, assignments });
  }
  file.lines.reverse();
  return file;
}

/** What `.gitattributes` files say of each path. */
export class Attributes {
  readonly #read: (path: string) => Promise<string>;
  readonly #matcher = new Matcher(".gitattributes");
  readonly #chains = new Map<string, Promise<AttributeFile[]>>();
  readonly #macros = new Map<string, Assignment[]>();
  readonly #repo: Repository;
  #overrides: AttributeFile[] = [];

  /** `read` gives the text of a `.gitattributes` file, by its relative path. */
  constructor(repo: Repository, read: (path: string) => Promise<string>) {
    this.#repo = repo;
    this.#read = read;
  }

  async of(path: string): Promise<AttributeValues> {
    const chain = await this.#chain(parentOf(path));
    if (chain.length + this.#overrides.length === 0) return NONE;
    const values = new Map<string, Assignment[1]>();
    const bytes = asBytes(path);
    this.#matcher.startPath();
    for (const { prefix, lines } of [...this.#overrides, ...chain]) {
      const names = bytes.slice(prefix.length).split("/");
      const last = names.slice(-1);
      for (const { rule, assignments } of lines) {
        if (!this.#matcher.test(rule.glob, rule.isAnchored ? names : last)) continue;
        const pending = assignments.toReversed();
        for (let next = pending.pop(); next; next = pending.pop()) {
          const [name, value] = next;
          if (values.has(name)) continue;
          values.set(name, value);
          if (value === true) pending.push(...(this.#macros.get(name) ?? []).toReversed());
        }
      }
    }
    return values;
  }

  /** The files that bear on a directory, innermost first. */
  #chain(directory: string): Promise<AttributeFile[]> {
    return remembered(this.#chains, directory, async () => {
      const prefix = directory && `${directory}/`;
      const own = parseFile(prefix, await this.#read(`${prefix}.gitattributes`));
      const outer = directory ? await this.#chain(parentOf(directory)) : await this.#readShared(own);
      return [own, ...outer].filter(({ lines }) => lines.length > 0);
    });
  }

  /** Reads the files that lie outside the working tree. Only they and the top one may define macros. */
  async #readShared(top: AttributeFile): Promise<AttributeFile[]> {
    const repo = this.#repo;
    const info = parseFile("", await repo.files.readText(repo.own("info/attributes")));
    const configured = parseFile("", await readConfiguredFile(repo, "core.attributesFile"));
    for (const { macros } of [parseFile("", BUILT_IN), configured, top, info])
      for (const [name, assignments] of macros) this.#macros.set(name, assignments);
    if (info.lines.length > 0) this.#overrides = [info];
    return [configured];
  }
}

/** The text of the file that a setting names. There is no home directory for `~` to lead to. */
export async function readConfiguredFile(repo: Repository, setting: string): Promise<string> {
  const path = repo.config.get(setting);
  return !path || path.startsWith("~") ? "" : repo.files.readText(posix.resolve(repo.dir, path));
}
