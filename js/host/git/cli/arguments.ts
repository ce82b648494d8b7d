// `util.parseArgs` has no `-<n>` and no optional values, and it refuses a message that starts with a dash.

/** A malformed command line. */
export class UsageError extends Error {}

/**
 * An option's spellings, joined by `|`. The last is its name. A final `=` means that it takes a value,
 * `[=]` that it may have one attached, and a spelling of `-<n>` that a bare number is its value.
 */
export type Flag = string;

const NUMBER = "-<n>";

function lookUp(flags: readonly Flag[], spelling: string) {
  for (const flag of flags) {
    const spellings = flag.replace(/\[?=\]?$/, "").split("|");
    if (!spellings.includes(spelling)) continue;
    return {
      name: spellings.at(-1) as string,
      needsValue: flag.endsWith("="),
      mayHaveValue: flag.endsWith("]"),
    };
  }
  return undefined;
}

/** What follows a subcommand. Reading it never throws, so that a line with a mistake can still be inspected. */
export class Arguments {
  /** The words before `--` that are not options. */
  readonly before: string[] = [];
  /** The words after `--`, if there is one. */
  readonly after: string[] | undefined;
  /** The first thing that is wrong with the options. */
  mistake: string | undefined;
  readonly #given: { name: string; value: string | undefined }[] = [];
  readonly #flags: readonly Flag[];

  constructor(words: readonly string[], flags: readonly Flag[]) {
    this.#flags = flags;
    const rest = words.values();
    for (const word of rest) {
      if (word === "--") this.after = [...rest];
      else if (word.startsWith("--")) this.#readLong(word, rest);
      else if (/^-\d+$/.test(word) && lookUp(flags, NUMBER)) this.#take(NUMBER, word.slice(1), rest);
      else if (word.startsWith("-") && word !== "-") this.#readLetters(word, rest);
      else this.before.push(word);
    }
  }

  /** Every word that is not an option. */
  get words(): string[] {
    return [...this.before, ...(this.after ?? [])];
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

  has(name: string): boolean {
    return this.#given.some((option) => option.name === name);
  }

  values(name: string): string[] {
    return this.#given.flatMap((option) => (option.name === name ? (option.value ?? []) : []));
  }

  value(name: string): string | undefined {
    return this.values(name).at(-1);
  }

  integer(name: string, least: 0 | 1): number | undefined {
    const text = this.value(name);
    if (text === undefined) return undefined;
    if (/^\d{1,15}$/.test(text) && Number(text) >= least) return Number(text);
    throw new UsageError(`${name} needs a ${least === 1 ? "positive" : "non-negative"} integer`);
  }

  /** Whether `--name` or `--no-name` came last, and `undefined` without either. */
  toggle(name: string): boolean | undefined {
    const last = this.#given.findLast((option) => [`--${name}`, `--no-${name}`].includes(option.name));
    return last && last.name === `--${name}`;
  }

  /** Which was given, of options that exclude each other. */
  oneOf<Name extends string>(...names: Name[]): Name | undefined {
    const [first, second] = names.filter((name) => this.has(name));
    if (second) throw new UsageError(`${first} and ${second} cannot be used together`);
    return first;
  }

  #readLong(word: string, rest: Iterator<string>): void {
    const equals = word.indexOf("=");
    if (equals < 0) this.#take(word, undefined, rest);
    else this.#take(word.slice(0, equals), word.slice(equals + 1), rest);
  }

  #readLetters(word: string, rest: Iterator<string>): void {
    for (let at = 1; at < word.length; at++) {
      const spelling = `-${word[at]}`;
      const needsValue = lookUp(this.#flags, spelling)?.needsValue;
      this.#take(spelling, (needsValue && word.slice(at + 1)) || undefined, rest);
      if (needsValue !== false) return;
    }
  }

  #take(spelling: string, attached: string | undefined, rest: Iterator<string>): void {
    const flag = lookUp(this.#flags, spelling);
    const value: string | undefined = flag?.needsValue ? (attached ?? rest.next().value) : attached;
    if (!flag) this.mistake ??= `unknown option '${spelling}'`;
    else if (flag.needsValue && value === undefined) this.mistake ??= `option '${spelling}' requires a value`;
    else if (!flag.needsValue && !flag.mayHaveValue && value !== undefined) {
      this.mistake ??= `option '${spelling}' takes no value`;
    } else this.#given.push({ name: flag.name, value });
  }
}

export function atMost(most: number, words: string[]): string[] {
  if (words.length > most) throw new UsageError("too many arguments");
  return words;
}

/** Takes a leading `-C <path>` off a command line. */
export function splitDirectory(argv: readonly string[]): { directory?: string; rest: readonly string[] } {
  if (argv[0] !== "-C") return { rest: argv };
  if (argv[1] === undefined) throw new UsageError("option '-C' requires a value");
  return { directory: argv[1], rest: argv.slice(2) };
}
