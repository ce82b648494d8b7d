import { asBytes, fromBytes } from "./paths.js";

// The syntax of git's config files. The text is held as latin1, so that an edit keeps every other byte.

/** `value` is `null` for a name with no `=`, which means true. */
export type Setting = [key: string, value: string | null];

interface Span {
  start: number;
  end: number;
}

interface Section extends Span {
  name: string;
  entries: (Span & { key: string; value: string | null })[];
}

const BLANK = /(?:[ \t\r\n]|[#;][^\n]*)/y;
const HEADER = /\[([a-z0-9.-]+)(?:[ \t]+"((?:[^"\\\n]|\\[^\n])*)")?\]/iy;
const NAME = /([a-z][a-z0-9-]*)[ \t]*(=|\r?\n|$)/iy;
const ESCAPES: Record<string, string> = { n: "\n", t: "\t", b: "\b", '"': '"', "\\": "\\", "\n": "" };

/** Only the middle part of a key has case. */
export function canonicalKey(key: string): string {
  const [first, last] = [key.indexOf("."), key.lastIndexOf(".")];
  if (first < 0) return key.toLowerCase();
  return key.slice(0, first).toLowerCase() + key.slice(first, last) + key.slice(last).toLowerCase();
}

export function isKey(key: string): boolean {
  return /^[a-z0-9-]+\.([^\n\0]*\.)?[a-z][a-z0-9-]*$/i.test(key);
}

const canonicalSection = (name: string) => canonicalKey(`${name}.`).slice(0, -1);

function headerOf(section: string): string {
  const dot = section.indexOf(".");
  if (dot < 0) return `[${section}]`;
  return asBytes(`[${section.slice(0, dot)} "${section.slice(dot + 1).replace(/["\\]/g, "\\$&")}"]`);
}

function lineOf(key: string, value: string): string {
  if (value.includes("\0")) throw new Error("a setting cannot hold a NUL character");
  const escaped = value.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n").replaceAll("\t", "\\t");
  const quote = /^ | $|[;#\r]/.test(value) ? '"' : "";
  return asBytes(`\t${key.slice(key.lastIndexOf(".") + 1)} = ${quote}${escaped}${quote}\n`);
}

/** Reads up to the end of the line. Gives `undefined` for an open quote or an unknown escape. */
function readValue(text: string, from: number): { value: string; end: number } | undefined {
  let [value, spaces, isQuoted, isComment, at] = ["", "", false, false, from];
  const next = () => {
    if (text.startsWith("\r\n", at)) at++;
    return text[at++] ?? "\n";
  };
  for (let char = next(); char !== "\n"; char = next()) {
    isComment ||= !isQuoted && (char === "#" || char === ";");
    if (isComment) continue;
    if (!isQuoted && " \t\r".includes(char)) {
      if (value) spaces += char;
      continue;
    }
    const piece = char === "\\" ? ESCAPES[next()] : char === '"' ? "" : char;
    if (piece === undefined) return undefined;
    if (char === '"') isQuoted = !isQuoted;
    value += spaces + piece;
    spaces = "";
  }
  return isQuoted ? undefined : { value: fromBytes(value), end: Math.min(at, text.length) };
}

function parse(text: string, path: string): Section[] {
  const sections: Section[] = [];
  let at = text.startsWith("\xef\xbb\xbf") ? 3 : 0;
  const take = (pattern: RegExp) => {
    pattern.lastIndex = at;
    const match = pattern.exec(text);
    if (match) at = pattern.lastIndex;
    return match;
  };
  while (at < text.length) {
    if (take(BLANK)) continue;
    let start = at;
    while (text[start - 1] === " " || text[start - 1] === "\t") start--;
    const header = take(HEADER);
    if (header) {
      const [, name = "", subsection] = header;
      const rest = subsection === undefined ? "" : `.${fromBytes(subsection.replace(/\\(.)/gs, "$1"))}`;
      sections.push({ name: name.toLowerCase() + rest, start, end: at, entries: [] });
      continue;
    }
    const [, name, sign] = take(NAME) ?? [];
    const read = sign === "=" ? readValue(text, at) : { value: null, end: at };
    const section = sections.at(-1);
    if (!name || !read || !section) {
      throw new Error(`bad config line ${text.slice(0, start).split("\n").length} in file ${path}`);
    }
    at = read.end;
    section.entries.push({ key: `${section.name}.${name.toLowerCase()}`, start, ...read });
  }
  return sections;
}

export class ConfigFile {
  #text: string;
  #sections: Section[];

  constructor(
    readonly path: string,
    bytes: Buffer | undefined,
  ) {
    if (bytes && bytes.length > 1024 * 1024)
      throw new Error(`${path} is over a config file's limit of 1 MiB`);
    this.#text = bytes?.toString("latin1") ?? "";
    this.#sections = parse(this.#text, path);
  }

  get bytes(): Buffer {
    return Buffer.from(this.#text, "latin1");
  }

  get settings(): Setting[] {
    return this.#sections.flatMap(({ entries }) => entries.map(({ key, value }): Setting => [key, value]));
  }

  add(key: string, value: string): void {
    const name = key.slice(0, key.lastIndexOf("."));
    const section = this.#named(name).at(-1);
    let at = section ? (section.entries.at(-1) ?? section).end : this.#text.length;
    at += section?.entries.length === 0 ? (/^\r?\n/.exec(this.#text.slice(at, at + 2))?.[0].length ?? 0) : 0;
    const lines = (section ? "" : `${headerOf(name)}\n`) + lineOf(key, value);
    this.#replace([{ start: at, end: at }], () => lines);
  }

  /** Puts `value` in the place of the values that `matches` accepts, or adds it. */
  set(key: string, value: string, matches?: (value: string | null) => boolean): void {
    const found = this.#entries(key, matches);
    if (found.length === 0) this.add(key, value);
    else this.#replace(found, (span) => (span === found.at(-1) ? lineOf(key, value) : ""));
  }

  /** A section that is left with no entry, and no comment near it, goes too. */
  unset(key: string, matches?: (value: string | null) => boolean): void {
    const found = new Set(this.#entries(key, matches));
    const spans = this.#sections.flatMap((section, index): Span[] => {
      const going = section.entries.filter((entry) => found.has(entry));
      if (going.length === 0 || going.length < section.entries.length) return going;
      const before = this.#sections[index - 1];
      const bounds = [before ? (before.entries.at(-1) ?? before).end : 0, section.start, section.end];
      const whole = this.#whole(index);
      bounds.push(...going.flatMap(({ start, end }) => [start, end]), whole.end);
      const hasComment = bounds.some(
        (at, i) => i % 2 === 0 && /[#;]/.test(this.#text.slice(at, bounds[i + 1])),
      );
      return hasComment ? going : [whole];
    });
    this.#replace(spans, () => "");
  }

  /** Renames a section, or removes it when `to` is `undefined`. Gives whether there was one. */
  moveSection(from: string, to: string | undefined): boolean {
    const found = new Set(this.#named(from));
    const spans = this.#sections.flatMap((section, index) =>
      found.has(section) ? [to === undefined ? this.#whole(index) : section] : [],
    );
    // What followed a header on its line gets a line of its own.
    const after = ({ end }: Span) => (/^(\r?\n|$)/.test(this.#text.slice(end, end + 2)) ? "" : "\n\t");
    this.#replace(spans, (span) => (to === undefined ? "" : headerOf(to) + after(span)));
    return found.size > 0;
  }

  #whole(index: number): Span {
    return {
      start: this.#sections[index]?.start ?? 0,
      end: this.#sections[index + 1]?.start ?? this.#text.length,
    };
  }

  #named(section: string): Section[] {
    const wanted = canonicalSection(section);
    return this.#sections.filter(({ name }) => name === wanted);
  }

  #entries(given: string, matches: (value: string | null) => boolean = () => true) {
    const wanted = canonicalKey(given);
    return this.#sections.flatMap(({ entries }) =>
      entries.filter(({ key, value }) => key === wanted && matches(value)),
    );
  }

  #replace(spans: Span[], textFor: (span: Span) => string): void {
    let [text, at] = ["", 0];
    for (const span of spans) {
      const isMidLine = span.start > 0 && this.#text[span.start - 1] !== "\n";
      text += this.#text.slice(at, span.start) + (isMidLine ? "\n" : "") + textFor(span);
      at = span.end;
    }
    this.#text = text + this.#text.slice(at);
    this.#sections = parse(this.#text, this.path);
  }
}
