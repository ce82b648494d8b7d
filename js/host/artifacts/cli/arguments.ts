import { parseArgs } from "node:util";
import { parseDuration } from "../../base/duration.js";
import { messageOf } from "../../base/errors.js";
import { describeValue } from "../../base/validate.js";
import { isScope } from "../sharing.js";
import type { ArtifactScope } from "../types.js";

/** A bad flag or argument. */
export class UsageError extends Error {}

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
  const { values, positionals } = split(args, [...required, ...flags]);
  const missing = operands[positionals.length];
  if (missing) throw new UsageError(`<${missing}> is missing.`);
  // The extra ones are not quoted, since one may be a token.
  if (positionals.length > operands.length) throw new UsageError("There are too many arguments.");
  for (const flag of required) if (!values[flag]) throw new UsageError(`--${flag} is required.`);

  const text = (flag: FlagName) => values[flag] as string | undefined;
  const parsed = <T>(flag: FlagName, expected: string, parse: (given: string) => T | undefined) => {
    const given = text(flag);
    if (given === undefined) return undefined;
    const value = parse(given);
    if (value !== undefined) return value;
    throw new UsageError(`--${flag} must be ${expected}, but it is ${describeValue(given)}.`);
  };
  const [name = "", id = ""] = positionals;
  return {
    name,
    id,
    branch: text("branch"),
    defaultBranch: text("default-branch"),
    depth: parsed("depth", "a positive integer", (given) => (/^[1-9]\d*$/.test(given) ? +given : undefined)),
    description: text("description"),
    force: values.force === true,
    readOnly: values["read-only"] as boolean | undefined,
    remote: parsed("remote", "a name", (given) => (/^[^\s-]\S*$/.test(given) ? given : undefined)),
    scope: parsed("scope", '"read" or "write"', (given) => (isScope(given) ? given : undefined)),
    ttl: parsed("ttl", 'seconds, or a duration such as "2h30m"', parseDuration),
    url: text("url") ?? "",
  };
}

function split(args: string[], flags: readonly FlagName[]) {
  const options = Object.fromEntries(
    flags.map((flag) => [flag, { type: FLAG_VALUES[flag] ? "string" : "boolean" } as const]),
  );
  try {
    return parseArgs({ args, options, allowPositionals: true });
  } catch (error) {
    // Node follows its first sentence with advice that does not apply here.
    throw new UsageError(messageOf(error).replace(/\.\s.*/s, "."));
  }
}
