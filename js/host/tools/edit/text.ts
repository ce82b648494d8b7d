// A file's text as `edit` sees it: no byte order mark, and `\n` for each line ending.

import { setImmediate } from "node:timers/promises";

const LINES_PER_TURN = 100_000;

export const BOM = "\uFEFF";

const decoder = new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });

export class EditedText {
  /** The file exactly as it is stored. */
  readonly stored: string;
  readonly plain: string;
  readonly hasBom: boolean;
  readonly #ending: string;

  constructor(bytes: Uint8Array, path: string) {
    try {
      this.stored = decoder.decode(bytes);
    } catch {
      throw new Error(
        `${path} is not valid UTF-8, so editing it would damage it. Convert it to UTF-8 first.`,
      );
    }
    this.hasBom = this.stored.startsWith(BOM);
    // A lone CR ends a line only in a file that has no LF. Elsewhere it is data.
    this.#ending = (/\r?\n/.exec(this.stored) ?? /\r/.exec(this.stored))?.[0] ?? "\n";
    this.plain = this.toPlain(this.stored.slice(this.hasBom ? 1 : 0));
  }

  toPlain(text: string): string {
    return text.replace(this.#ending === "\r" ? /\r\n?/g : /\r\n/g, "\n");
  }

  toStored(plain: string): string {
    return (this.hasBom ? BOM : "") + (this.#ending === "\n" ? plain : plain.replaceAll("\n", this.#ending));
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
