import { linesOf } from "./objects.js";

/** Each line starts with its sign, and ends with its line break if it has one. */
export interface Hunk {
  oldStart: number;
  newStart: number;
  lines: string[];
}

export interface Matching {
  ignoresWhitespace: boolean;
  /** Without this, a hunk that has no context at one end belongs at that end of the file. */
  allowsNoContext: boolean;
}

/** The lines of a file, with a gap at the last change, so that hunks in order take one pass in all. */
class Draft {
  readonly #above: string[] = [];
  readonly #below: string[];
  /** For `#above`, and then for `#below`: whether a hunk wrote the line. */
  readonly #written: [boolean[], boolean[]];

  constructor(lines: string[]) {
    this.#below = lines.reverse();
    this.#written = [[], lines.map(() => false)];
  }

  get length(): number {
    return this.#above.length + this.#below.length;
  }

  /** A line that no hunk has written. Hunks may not overlap. */
  original(at: number): string | undefined {
    if (at < this.#above.length) return this.#written[0][at] ? undefined : this.#above[at];
    const fromEnd = this.length - 1 - at;
    return this.#written[1][fromEnd] ? undefined : this.#below[fromEnd];
  }

  apply(at: number, { lines }: Hunk): void {
    const [above, below] = this.#written;
    while (this.#above.length > at) {
      this.#below.push(this.#above.pop() as string);
      below.push(above.pop() as boolean);
    }
    while (this.#above.length < at) {
      this.#above.push(this.#below.pop() as string);
      above.push(below.pop() as boolean);
    }
    for (const line of lines) {
      // Context keeps the file's own whitespace.
      const text = line[0] === "+" ? line.slice(1) : (this.#below.pop() as string);
      if (line[0] !== "+") below.pop();
      if (line[0] === "-") continue;
      this.#above.push(text);
      above.push(true);
    }
  }

  toString(): string {
    return this.#above.join("") + this.#below.toReversed().join("");
  }
}

const squeezed = (line: string) => line.replace(/\r?\n$/, "").replace(/[ \t\r]+/g, " ");

/** The nearest place at which the hunk's old lines are, and the later of two that are equally near. */
function locate(
  draft: Draft,
  hunk: Hunk,
  { ignoresWhitespace, allowsNoContext }: Matching,
): number | undefined {
  const form = ignoresWhitespace ? squeezed : (line: string) => line;
  const wanted = hunk.lines.filter((line) => line[0] !== "+").map((line) => form(line.slice(1)));
  const last = draft.length - wanted.length;
  const fits = (at: number) =>
    at >= 0 &&
    at <= last &&
    wanted.every((text, offset) => {
      const line = draft.original(at + offset);
      return line !== undefined && form(line) === text;
    });
  const isAtEnd = !allowsNoContext && hunk.lines.at(-1)?.[0] !== " ";
  if (hunk.oldStart <= (allowsNoContext ? 0 : 1)) return fits(0) && (!isAtEnd || last === 0) ? 0 : undefined;
  if (isAtEnd) return fits(last) ? last : undefined;
  const start = Math.min(Math.max(hunk.newStart - 1, 0), draft.length);
  for (let distance = 0; distance <= Math.max(start, last - start); distance++) {
    if (fits(start + distance)) return start + distance;
    if (fits(start - distance)) return start - distance;
  }
  return undefined;
}

/** The changed text, or the first hunk that has no place in it. */
export function applyHunks(text: string, hunks: readonly Hunk[], matching: Matching): string | Hunk {
  const draft = new Draft(linesOf(text));
  for (const hunk of hunks) {
    const at = locate(draft, hunk, matching);
    if (at === undefined) return hunk;
    draft.apply(at, hunk);
  }
  return draft.toString();
}
