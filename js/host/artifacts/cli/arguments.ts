import { CommandLine, UsageError, type Wording } from "../../base/command-line.js";
import { parseDuration } from "../../base/duration.js";
import { describeValue } from "../../base/validate.js";
import type { ArtifactScope } from "../../workspace/clients/artifacts.js";
import { isScope } from "../sharing.js";

const WORDING: Wording = {
  unknown: (spelling) => `Unknown option '${spelling}'.`,
  needsValue: (spelling) => `Option '${spelling} <value>' argument missing`,
  takesNoValue: (spelling) => `Option '${spelling}' does not take an argument`,
  badValue: (spelling, value, isAttached) =>
    !isAttached && /^-./s.test(value) ? `Option '${spelling}' argument is ambiguous.` : undefined,
};

/** Every flag, with what the usage text calls its value. A switch has none. */
const FLAG_VALUES = {
  branch: "<branch>",
  "default-branch": "<branch>",
  depth: "<n>",
  description: "<text>",
  force: undefined,
  "read-only": undefined,
  remote: "<name>",
  scope: "read|write",
  ttl: "<duration>",
  url: "<url>",
} as const;

type FlagName = keyof typeof FLAG_VALUES;

/** What a command takes. */
export interface Syntax {
  operands: readonly string[];
  required?: readonly FlagName[];
  flags?: readonly FlagName[];
}

/** A command line, checked against a `Syntax`. */
export interface Arguments {
  /** The repository, for a command that takes one. */
  name: string;
  /** The token, for a command that takes one. */
  id: string;
  branch?: string;
  defaultBranch?: string;
  depth?: number;
  description?: string;
  force: boolean;
  readOnly?: boolean;
  remote?: string;
  scope?: ArtifactScope;
  ttl?: number;
  url: string;
}

export function synopsis({ operands, required = [], flags = [] }: Syntax): string[] {
  const spell = (flag: FlagName) => [`--${flag}`, FLAG_VALUES[flag] ?? []].flat().join(" ");
  return [
    ...operands.map((operand) => `<${operand}>`),
    ...required.map(spell),
    ...flags.map((flag) => `[${spell(flag)}]`),
  ];
}

export function parseArguments(syntax: Syntax, args: string[]): Arguments {
  const { operands, required = [], flags = [] } = syntax;
  const spellings = [...required, ...flags].map((flag) => (FLAG_VALUES[flag] ? `--${flag}=` : `--${flag}`));
  const line = new CommandLine(args, spellings, WORDING);
  if (line.mistake) throw new UsageError(line.mistake);
  const text = (flag: FlagName) => line.value(`--${flag}`);
  const missing = operands[line.words.length];
  if (missing) throw new UsageError(`<${missing}> is missing.`);
  // The extra ones are not quoted, since one may be a token.
  if (line.words.length > operands.length) throw new UsageError("There are too many arguments.");
  for (const flag of required) if (!text(flag)) throw new UsageError(`--${flag} is required.`);

  const parsed = <T>(flag: FlagName, expected: string, parse: (given: string) => T | undefined) => {
    const given = text(flag);
    if (given === undefined) return undefined;
    const value = parse(given);
    if (value !== undefined) return value;
    throw new UsageError(`--${flag} must be ${expected}, but it is ${describeValue(given)}.`);
  };
  const [name = "", id = ""] = line.words;
  return {
    name,
    id,
    branch: text("branch"),
    defaultBranch: text("default-branch"),
    depth: parsed("depth", "a positive integer", (given) => (/^[1-9]\d*$/.test(given) ? +given : undefined)),
    description: text("description"),
    force: line.has("--force"),
    readOnly: line.has("--read-only") || undefined,
    remote: parsed("remote", "a name", (given) => (/^[^\s-]\S*$/.test(given) ? given : undefined)),
    scope: parsed("scope", '"read" or "write"', (given) => (isScope(given) ? given : undefined)),
    ttl: parsed("ttl", 'seconds, or a duration such as "2h30m"', parseDuration),
    url: text("url") ?? "",
  };
}
