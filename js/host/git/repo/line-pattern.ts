import { remembered } from "../../base/remembered.js";

// Git's kinds of regular expression, as JavaScript's.
export type Dialect = "basic" | "extended" | "fixed" | "perl";

const WORD = "[\\p{L}\\p{N}_]";
const CLASSES: Record<string, string> = {
  alnum: "\\p{L}\\p{N}",
  alpha: "\\p{L}",
  blank: " \\t",
  cntrl: "\\p{Cc}",
  digit: "0-9",
  graph: "!-~\\xa1-\\u{10ffff}",
  lower: "\\p{Ll}",
  print: " -~\\xa0-\\u{10ffff}",
  punct: "\\p{P}\\p{S}",
  space: " \\t-\\r",
  upper: "\\p{Lu}",
  xdigit: "0-9A-Fa-f",
};
const STARTS_WORD = `(?<!${WORD})(?=${WORD})`;
const ENDS_WORD = `(?<=${WORD})(?!${WORD})`;
const GNU_ANCHORS: Record<string, string> = {
  "\\<": STARTS_WORD,
  "\\>": ENDS_WORD,
  "\\b": `(?:${STARTS_WORD}|${ENDS_WORD})`,
  "\\B": `(?!${STARTS_WORD}|${ENDS_WORD})`,
  "\\`": "^",
  "\\'": "$",
};
const GNU_SETS: Record<string, string> = {
  "\\w": WORD,
  "\\W": `[^${WORD.slice(1)}`,
  "\\s": `[${CLASSES.space}]`,
  "\\S": `[^${CLASSES.space}]`,
};
const BRACKET = String.raw`\[\^?\]?(?:\[:\w*:\]|[^\]])*\]`;

const literal = (text: string) =>
  text.replace(/[^\p{L}\p{N}_]/gu, (character) => `\\u{${character.codePointAt(0)?.toString(16)}}`);

function namedClass(name: string): string {
  if (!Object.hasOwn(CLASSES, name)) throw new Error("Invalid character class name");
  return CLASSES[name] as string;
}

function posixBracket(token: string): string {
  if (/.\[[.=]/.test(token)) throw new Error("collating elements are not supported");
  const start = token.startsWith("[^") ? 2 : 1;
  const items = token.slice(start, -1);
  if (items === "") throw new Error("Unmatched [");
  const translated = items.replace(/\[:(\w*):\]|(.)-(.)|./gsu, (item, name, from, to) => {
    if (name !== undefined) return namedClass(name);
    return from === undefined ? literal(item) : `${literal(from)}-${literal(to)}`;
  });
  return `${token.slice(0, start)}${translated}]`;
}

/** POSIX's syntax with GNU's additions. In the basic one, a backslash makes `(){}|+?` special. */
function fromPosix(pattern: string, isBasic: boolean): string {
  const interval = isBasic ? String.raw`\\\{\d*,?\d*\\\}` : String.raw`\{\d*,?\d*\}`;
  const tokens = (pattern.match(new RegExp(`${BRACKET}|${interval}|\\\\?.`, "gsu")) ?? []).map((token) => {
    if (!isBasic) return token;
    return /^\\[(){}|+?]/.test(token) ? token.replaceAll("\\", "") : token.replace(/^[(){}|+?]$/, "\\$&");
  });
  let source = "";
  /** Where the piece starts that a repeat would apply to. */
  let piece: number | undefined;
  const groups: number[] = [];
  for (const [at, token] of tokens.entries()) {
    const isRepeat = /^([*+?]|\{.+)$/.test(token);
    if (isRepeat && piece !== undefined) {
      // JavaScript would read a second repeat as "lazy", or refuse it.
      const isStacked = /^([*+?]|\{.+)$/.test(tokens[at - 1] as string);
      if (isStacked && isBasic && /^[*{]/.test(token))
        throw new Error("Invalid preceding regular expression");
      if (isStacked) source = `${source.slice(0, piece)}(?:${source.slice(piece)})`;
      source += token.replace("{,", "{0,");
      continue;
    }
    if (isRepeat && (!isBasic || token.length > 1)) throw new Error("Invalid preceding regular expression");
    if (token === "\\") throw new Error("Trailing backslash");
    if (token === "[" || token === "{") throw new Error(`Unmatched ${token}`);
    const isAnchor =
      (token === "^" && (!isBasic || ["(", "|"].includes(tokens[at - 1] ?? "("))) ||
      (token === "$" && (!isBasic || [")", "|"].includes(tokens[at + 1] ?? ")")));
    piece = source.length;
    if (isAnchor || token === "(" || token === "|" || Object.hasOwn(GNU_ANCHORS, token)) {
      if (token === "(") groups.push(piece);
      piece = undefined;
      source += GNU_ANCHORS[token] ?? token;
    } else if (token === ")" && (isBasic || groups.length > 0)) {
      piece = groups.pop();
      source += token;
    } else if (token.startsWith("[")) source += posixBracket(token);
    else if (/^\\[1-9]$/.test(token)) source += `(?:${token})`;
    else source += token === "." ? token : (GNU_SETS[token] ?? literal(token.replace(/^\\/, "")));
  }
  return source;
}

/** The common part of Perl's syntax. What JavaScript lacks fails to compile, and is refused. */
function fromPerl(pattern: string): string {
  const escaped = (token: string) => {
    if (token === "\\v") throw new Error("\\v is not supported");
    return /^\\[^\p{L}\p{N}]$/u.test(token) ? literal(token.slice(1)) : token;
  };
  const aliases: Record<string, string> = {
    "\\A": "^",
    "\\z": "$",
    "\\Z": "$",
    "\\h": "[ \\t]",
    "(?P<": "(?<",
  };
  const tokens =
    /\\Q(.*?)(?:\\E|$)|\\[pP]\{\w+\}|\\.|\[(\^?)(\]?(?:\[:\w*:\]|\\.|[^\]\\])*)\]|\{\d+,?\d*\}|\(\?P<|[{}\]]/gsu;
  return pattern.replace(tokens, (token, quoted?: string, negation?: string, items?: string) => {
    if (quoted !== undefined || token.length === 1) return literal(quoted ?? token);
    if (items === undefined) return aliases[token] ?? escaped(token);
    const item = (each: string, name?: string) =>
      name ? namedClass(name) : escaped(each === "]" ? "\\]" : each);
    return `[${negation}${items.replace(/\[:(\w+):\]|\\.|\]/gsu, item)}]`;
  });
}

export interface Span {
  start: number;
  end: number;
}

export class LinePattern {
  readonly #expression: RegExp;
  /** POSIX takes the longest of the alternatives that match, where JavaScript takes the first. */
  readonly #longer: Map<number, RegExp> | undefined;

  constructor(pattern: string, dialect: Dialect, ignoresCase: boolean) {
    try {
      const isFolded = dialect === "perl" && pattern.startsWith("(?i)");
      let source = literal(pattern);
      if (dialect === "perl") source = fromPerl(isFolded ? pattern.slice(4) : pattern);
      else if (dialect !== "fixed") source = fromPosix(pattern, dialect === "basic");
      this.#expression = new RegExp(source, ignoresCase || isFolded ? "gisu" : "gsu");
    } catch (error) {
      throw new Error(
        `'${pattern}' is invalid or not supported: ${(error as Error).message.split(": ").at(-1)}`,
      );
    }
    this.#longer = /^(basic|extended)$/.test(dialect) && pattern.includes("|") ? new Map() : undefined;
  }

  test(line: string): boolean {
    this.#expression.lastIndex = 0;
    return this.#expression.test(line);
  }

  /** The first match at or after `from`. */
  find(line: string, from: number): Span | undefined {
    this.#expression.lastIndex = from;
    let match: RegExpExecArray | null | undefined = this.#expression.exec(line);
    if (!match) return undefined;
    const span = { start: match.index, end: -1 };
    for (; match && span.start + match[0].length > span.end; match = this.#beyond(line, span.start, span.end))
      span.end = span.start + match[0].length;
    return span;
  }

  /** As `find`, for a match that no ASCII letter, digit or underscore touches. */
  findWord(line: string, from: number): Span | undefined {
    const isWord = (at: number) => /\w/.test(line[at] ?? "");
    for (let span = this.find(line, from); span; ) {
      if (span.end > span.start && !isWord(span.start - 1) && !isWord(span.end)) return span;
      let next = span.start + ((line.codePointAt(span.start) ?? 0) > 0xffff ? 2 : 1);
      while (isWord(next - 1)) next++;
      span = next < line.length ? this.find(line, next) : undefined;
    }
    return undefined;
  }

  /** A match at `start` that reaches past `end`. It sees one character before `start`, for the sake of anchors. */
  #beyond(line: string, start: number, end: number): RegExpExecArray | null | undefined {
    if (!this.#longer) return undefined;
    const { source, flags } = this.#expression;
    const from = Math.max(start - 1, 0);
    const passed = [...line.slice(from, end)].length;
    const make = () => new RegExp(`(?:${source})(?<=.{${passed + 1}})`, flags.replace("g", "y"));
    const longer = remembered(this.#longer, passed, make);
    longer.lastIndex = start - from;
    return longer.exec(line.slice(from));
  }
}
