// Loose matching: text with its typography folded away, and the way back to the original.

// Normalising takes time that is quadratic in a run of combining marks. No writing has one this long.
const ENDLESS_MARKS = /(?<![\p{M}\uFF9E\uFF9F])[\p{M}\uFF9E\uFF9F]{128}/u;

// The lookbehind lets a match start only where a run does, which keeps the search linear.
const TRAILING_SPACES = /(?<![^\S\n])[^\S\n]+(?=\n|$)/g;

const LONGEST_CHARACTER = 32;

/** Long strides, then every size that a character with its marks can have. */
const PIECE_SIZES = [4096, 64, ...Array.from({ length: LONGEST_CHARACTER }, (_, index) => index + 1)];

export function foldCharacters(text: string): string {
  return text
    .normalize("NFKC")
    .replace(/[\u2018-\u201B]/g, "'")
    .replace(/[\u201C-\u201F]/g, '"')
    .replace(/[\u2010-\u2015\u2212]/g, "-")
    .replace(/[\u00A0\u1680\u2000-\u200A\u202F\u205F\u3000]/g, " ");
}

export function canFold(text: string): boolean {
  return !ENDLESS_MARKS.test(text);
}

/** Folding keeps each line break, so a position maps back by its line and then within that line. */
export class FoldedText {
  readonly text: string;
  readonly #source: string;
  /** The last position that was mapped, in the source and in `text`. A later one goes on from there. */
  #reached = { from: 0, at: 0 };

  constructor(source: string) {
    this.#source = source;
    this.text = foldCharacters(source).replace(TRAILING_SPACES, "");
  }

  /** The position in the source, or `undefined` for one inside what a single character folded to. */
  sourceOffset(offset: number, edge: "start" | "end"): number | undefined {
    const [source, folded] = [this.#source, this.text];
    let { from, at } = this.#reached.at <= offset ? this.#reached : { from: 0, at: 0 };
    for (const line of folded.slice(at, offset).split("\n").slice(0, -1)) {
      at += line.length + 1;
      from = source.indexOf("\n", from) + 1;
    }
    // The spaces that were stripped before this line break are not part of the match.
    if (edge === "start" && folded[offset] === "\n") return source.indexOf("\n", from);
    walk: while (at < offset) {
      for (const size of PIECE_SIZES) {
        // A short step should not pay for a long try.
        if (size > LONGEST_CHARACTER && size > LONGEST_CHARACTER * (offset - at)) continue;
        const piece = foldCharacters(source.slice(from, from + size));
        if (piece === "" || at + piece.length > offset || !folded.startsWith(piece, at)) continue;
        from = Math.min(from + size, source.length);
        at += piece.length;
        continue walk;
      }
      return undefined;
    }
    this.#reached = { from, at };
    return from;
  }
}
