// A file's text as `edit` sees it: no byte order mark, and `\n` for each line ending.

import { setImmediate } from "node:timers/promises";
import { originsOf } from "./align.js";
import { applyReplacements, type Replacement } from "./match.js";

const LINES_PER_TURN = 100_000;

export const BOM = "\uFEFF";

export class EditedText {
  /** The file exactly as it is stored. */
  readonly stored: string;
  readonly plain: string;
  readonly hasBom: boolean;
  /** Absent if the file has both CRLF and LF. */
  readonly ending: string | undefined;

  constructor(stored: string) {
    this.stored = stored;
    this.hasBom = stored.startsWith(BOM);
    if (stored.includes("\r\n")) this.ending = /(?<!\r)\n/.test(stored) ? undefined : "\r\n";
    // A lone CR ends a line only in a file that has no LF. Elsewhere it is data.
    else this.ending = stored.includes("\r") && !stored.includes("\n") ? "\r" : "\n";
    this.plain = this.toPlain(stored.slice(this.hasBom ? 1 : 0));
  }

  toPlain(text: string): string {
    return text.replace(this.ending === "\r" ? /\r\n?/g : /\r\n/g, "\n");
  }

  /** The file to store, once `replacements` are made in its plain text. */
  storedWith(replacements: readonly Replacement[]): string {
    const plain = (this.hasBom ? BOM : "") + applyReplacements(this.plain, replacements);
    if (this.ending) return plain.replaceAll("\n", this.ending);
    const endings = this.#endingsWith(replacements);
    return plain.replace(/\n/g, () => endings.next().value);
  }

  /** A line that stays keeps its own ending, and a new one takes that of the line whose place it takes. */
  *#endingsWith(replacements: readonly Replacement[]): Generator<string> {
    const endings = this.stored.match(/\r?\n/g) as string[];
    let [offset, line] = [0, 0];
    for (const { start, end, newText } of replacements) {
      const first = line + countBreaks(this.plain.slice(offset, start));
      yield* endings.slice(line, first);
      const before = this.plain.slice(start, end).split("\n");
      for (const origin of originsOf(before, newText.split("\n")).slice(0, -1)) {
        yield endings[Math.min(first + origin, endings.length - 1)] as string;
      }
      [offset, line] = [end, first + before.length - 1];
    }
    yield* endings.slice(line);
  }
}

/** The lines of `text`, each with its `\n` if it has one. */
export async function linesOf(text: string): Promise<string[]> {
  const lines: string[] = [];
  for (let start = 0; start < text.length; ) {
    const end = text.indexOf("\n", start) + 1 || text.length;
    lines.push(text.slice(start, end));
    start = end;
    if (lines.length % LINES_PER_TURN === 0) await setImmediate();
  }
  return lines;
}

export function countBreaks(text: string): number {
  let count = 0;
  for (let at = text.indexOf("\n"); at !== -1; at = text.indexOf("\n", at + 1)) count++;
  return count;
}
