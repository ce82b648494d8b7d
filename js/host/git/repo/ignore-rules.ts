// The patterns of an ignore file, which an attributes file shares.

import { type Glob, Matcher, parseGlob } from "./glob.js";

export interface Rule {
  glob: Glob;
  /** Without a slash in it, a pattern is for the last name of a path. */
  isAnchored: boolean;
  isNegated: boolean;
  needsDirectory: boolean;
  text: string;
  /** Counts from 1. */
  line: number;
}

const MAX_TEXT_LENGTH = 1024 * 1024;

export function patternLines(file: string, text: string): string[] {
  if (text.length > MAX_TEXT_LENGTH) throw new Error(`'${file}' is larger than 1 MiB`);
  return text.replace(/^\ufeff/, "").split(/\r?\n/);
}

export function parseRule(text: string, line: number): Rule | undefined {
  const isNegated = text[0] === "!";
  const needsDirectory = text.endsWith("/");
  const pattern = text.slice(Number(isNegated), text.length - Number(needsDirectory));
  const glob = parseGlob(pattern.replace(/^\//, ""));
  return glob && { glob, isAnchored: pattern.includes("/"), isNegated, needsDirectory, text, line };
}

function parseLine(line: string, at: number): Rule | undefined {
  // Spaces at the end count only behind a backslash.
  let end = line.length;
  while (line[end - 1] === " " && line[end - 2] !== "\\") end--;
  return end === 0 || line[0] === "#" ? undefined : parseRule(line.slice(0, end), at + 1);
}

export class IgnoreRules {
  readonly file: string;
  readonly #rules: Rule[];
  readonly #matcher: Matcher;

  constructor(file: string, text: string) {
    this.#rules = patternLines(file, text).flatMap((line, at) => parseLine(line, at) ?? []);
    this.#matcher = new Matcher(file);
    this.file = file;
  }

  /** The rule that decides for the path itself, whatever its parents are. */
  decisive(path: string, isDirectory: boolean): Rule | undefined {
    const names = path.split("/");
    const last = names.slice(-1);
    this.#matcher.startPath();
    return this.#rules.findLast(
      (rule) =>
        (isDirectory || !rule.needsDirectory) &&
        this.#matcher.test(rule.glob, rule.isAnchored ? names : last),
    );
  }
}

/** The patterns of one ignore file, and the directory that they are relative to. */
export interface Rules {
  prefix: string;
  patterns: IgnoreRules;
}

export interface Verdict {
  file: string;
  rule: Rule;
}

/** `rules` has the innermost first. */
export function verdictOn(rules: Rules[], path: string, isDirectory: boolean): Verdict | undefined {
  for (const { prefix, patterns } of rules) {
    const rule = patterns.decisive(path.slice(prefix.length), isDirectory);
    if (rule) return { file: patterns.file, rule };
  }
  return undefined;
}

export function isIgnored(rules: Rules[], path: string, isDirectory: boolean): boolean {
  return verdictOn(rules, path, isDirectory)?.rule.isNegated === false;
}
