import { CommandLine, type Flag, UsageError, type Wording } from "../../base/command-line.js";

const WORDING: Wording = {
  unknown: (spelling) => `unknown option '${spelling}'`,
  needsValue: (spelling) => `option '${spelling}' requires a value`,
  takesNoValue: (spelling) => `option '${spelling}' takes no value`,
};

/** What follows a subcommand, with git's rules for operands and values. */
export class Arguments extends CommandLine {
  constructor(
    readonly typed: readonly string[],
    flags: readonly Flag[],
  ) {
    super(typed, flags, WORDING);
  }

  /** The words, of which there must be one for each of `required`, and no more than `most`. */
  operands<const Names extends readonly string[]>(
    required: Names,
    most = required.length,
  ): [...{ [Index in keyof Names]: string }, ...(string | undefined)[]] {
    const { words } = this;
    if (words.length < required.length) throw new UsageError(`missing ${required[words.length]}`);
    return atMost(most, words) as never;
  }

  /** The words, of which there must be at least one. */
  several(name: string): string[] {
    this.operands([name], Infinity);
    return this.words;
  }

  integer(name: string, least: 0 | 1): number | undefined {
    const text = this.value(name);
    if (text === undefined) return undefined;
    if (/^\d{1,15}$/.test(text) && Number(text) >= least) return Number(text);
    throw new UsageError(`${name} needs a ${least === 1 ? "positive" : "non-negative"} integer`);
  }

  /** Which was given, of options that exclude each other. */
  oneOf<Name extends string>(...names: Name[]): Name | undefined {
    const [first, second] = names.filter((name) => this.has(name));
    if (second) throw new UsageError(`${first} and ${second} cannot be used together`);
    return first;
  }
}

export function atMost(most: number, words: string[]): string[] {
  if (words.length > most) throw new UsageError("too many arguments");
  return words;
}

/** There is no pager, and a command that only reads takes no lock. */
const ALWAYS_SO = ["-P", "--no-pager", "--no-optional-locks"];

/** Takes the options that come before the subcommand off a command line. */
export function splitGlobals(argv: readonly string[]) {
  const settings: [name: string, value: string][] = [];
  let [directory, at] = [".", 0];
  for (; at < argv.length; at++) {
    const option = argv[at] as string;
    if (ALWAYS_SO.includes(option)) continue;
    if (option !== "-C" && option !== "-c") break;
    const value = argv[++at];
    if (value === undefined) throw new UsageError(`option '${option}' requires a value`);
    const equals = value.indexOf("=");
    if (option === "-C") directory = value.startsWith("/") ? value : `${directory}/${value}`;
    else settings.push(equals < 0 ? [value, "true"] : [value.slice(0, equals), value.slice(equals + 1)]);
  }
  return { directory, settings, rest: argv.slice(at) };
}
