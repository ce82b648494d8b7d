// Reads the command lines of `workcell`, git and Artifacts. `util.parseArgs` has no `-<n>`, and would hold
// Node's thread for a long time over the many words that a guest can give to git.

/** A malformed command line. */
export class UsageError extends Error {}

/**
 * An option's spellings, joined by `|`. The last is its name. A final `=` means that it takes a value,
 * `[=]` that it may have one attached, `=?` that it takes one unless it is the last word, and
 * a spelling of `-<n>` that a bare number is its value.
 */
export type Flag = string;

/** How a program words each mistake in an option. */
export interface Wording {
  unknown(spelling: string): string;
  needsValue(spelling: string): string;
  takesNoValue(spelling: string, value: string): string;
  /** Gives a message to refuse a value, such as a next word that looks like an option. */
  badValue?(spelling: string, value: string, isAttached: boolean): string | undefined;
}

/** An option as it was typed. `at` is how many words that are not options came before it. */
export interface Given {
  name: string;
  value: string | undefined;
  at: number;
}

const NUMBER = "-<n>";

function lookUp(flags: readonly Flag[], spelling: string) {
  for (const flag of flags) {
    const spellings = flag.replace(/\[?=[\]?]?$/, "").split("|");
    if (!spellings.includes(spelling)) continue;
    return {
      name: spellings.at(-1) as string,
      needsValue: flag.endsWith("="),
      takesNext: /=\??$/.test(flag),
      mayHaveValue: /[\]?]$/.test(flag),
    };
  }
  return undefined;
}

/** What follows a subcommand. Reading it never throws, so that a line with a mistake can still be inspected. */
export class CommandLine {
  /** The words before `--` that are not options. */
  readonly before: string[] = [];
  /** The words after `--`, if there is one. */
  readonly after: string[] | undefined;
  /** The first thing that is wrong with the options. */
  mistake: string | undefined;
  readonly #given: Given[] = [];
  readonly #flags: readonly Flag[];
  readonly #wording: Wording;

  constructor(words: readonly string[], flags: readonly Flag[], wording: Wording) {
    this.#wording = wording;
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

  has(name: string): boolean {
    return this.#given.some((option) => option.name === name);
  }

  values(name: string): string[] {
    return this.#given.flatMap((option) => (option.name === name ? (option.value ?? []) : []));
  }

  value(name: string): string | undefined {
    return this.values(name).at(-1);
  }

  /** Each use of any of these options, in order. */
  given(...names: string[]): Given[] {
    return this.#given.filter((option) => names.includes(option.name));
  }

  /** Of options that override each other, the one that counts. */
  last(...names: string[]): Given | undefined {
    return this.given(...names).at(-1);
  }

  /** Whether `--name` or `--no-name` came last, and `undefined` without either. */
  toggle(name: string): boolean | undefined {
    const last = this.#given.findLast((option) => [`--${name}`, `--no-${name}`].includes(option.name));
    return last && last.name === `--${name}`;
  }

  #readLong(word: string, rest: Iterator<string>): void {
    const equals = word.indexOf("=");
    if (equals < 0) this.#take(word, undefined, rest);
    else this.#take(word.slice(0, equals), word.slice(equals + 1), rest);
  }

  #readLetters(word: string, rest: Iterator<string>): void {
    for (let at = 1; at < word.length; at++) {
      const spelling = `-${word[at]}`;
      const flag = lookUp(this.#flags, spelling);
      const takesRest = !flag || flag.needsValue || flag.mayHaveValue;
      this.#take(spelling, (takesRest && word.slice(at + 1)) || undefined, rest);
      if (takesRest) return;
    }
  }

  #take(spelling: string, attached: string | undefined, rest: Iterator<string>): void {
    const flag = lookUp(this.#flags, spelling);
    const value: string | undefined = flag?.takesNext ? (attached ?? rest.next().value) : attached;
    const wording = this.#wording;
    if (!flag) this.mistake ??= wording.unknown(spelling);
    else if (flag.needsValue && value === undefined) this.mistake ??= wording.needsValue(spelling);
    else if (!flag.needsValue && !flag.mayHaveValue && value !== undefined) {
      this.mistake ??= wording.takesNoValue(spelling, value);
    } else {
      if (value !== undefined) this.mistake ??= wording.badValue?.(spelling, value, attached !== undefined);
      this.#given.push({ name: flag.name, value, at: this.before.length });
    }
  }
}
