import { startWithin } from "../../base/bytes.js";
import type { ToolFailure } from "../definition.js";
import type { FileStore } from "../store.js";
import { LineCursor } from "./lines.js";

export interface ReadInput {
  path: string;
  offset?: number | undefined;
  limit?: number | undefined;
  byteOffset?: number | undefined;
}

export interface TextPage {
  path: string;
  content: string;
  startLine: number;
  endLine: number;
  /** `null` when the read stopped before the end. */
  totalLines: number | null;
  truncated: boolean;
  nextOffset?: number;
  nextByteOffset?: number;
}

export interface TextLimits {
  maxLines: number;
  maxBytes: number;
  includeLineNumbers: boolean;
  /** Where a line is cut. `Infinity` when it is not. */
  lineBytes: number;
  lineChars: number;
}

const CUT_MARK = "... (truncated)";
const MAX_CHAR_BYTES = 4;

export async function readText(
  store: FileStore,
  input: ReadInput,
  limits: TextLimits,
): Promise<TextPage | ToolFailure> {
  const { path, byteOffset = 0 } = input;
  const cursor = new LineCursor(store.readChunks(path, byteOffset), byteOffset);
  try {
    return await readPage(cursor, input, limits);
  } finally {
    await cursor.close();
  }
}

async function readPage(
  cursor: LineCursor,
  { path, offset: startLine = 1, limit = Infinity, byteOffset = 0 }: ReadInput,
  limits: TextLimits,
): Promise<TextPage | ToolFailure> {
  if (!(await cursor.hasMore())) {
    if (byteOffset > 0) return { error: `byteOffset ${byteOffset} is beyond end of file.` };
    return { path, content: "", startLine: 1, endLine: 0, totalLines: 0, truncated: false };
  }
  if (byteOffset === 0) {
    if (cursor.startsWith(0xff, 0xfe) || cursor.startsWith(0xfe, 0xff)) {
      return { error: `${path} has the byte order mark of UTF-16. Convert it to UTF-8 to read it.` };
    }
    const skipped = await cursor.skip(startLine - 1);
    if (!(await cursor.hasMore())) {
      return { error: `Offset ${startLine} is beyond end of file: the last line is ${skipped}.` };
    }
  }

  const { maxBytes, lineBytes, lineChars } = limits;
  const maxLines = Math.min(limit, limits.maxLines);
  // Enough to tell that a line is too long, with room for a byte order mark and a split character.
  const enough = Math.min(maxBytes, lineBytes, lineChars * MAX_CHAR_BYTES) + 2 * MAX_CHAR_BYTES;
  const lines: string[] = [];
  let bytes = 0;
  let nextByteOffset: number | undefined;
  while (await cursor.hasMore()) {
    const lineStart = cursor.position;
    if (lines.length < maxLines) {
      const text = (await cursor.take(enough)).toString();
      const line = present(
        lineStart === 0 ? text.replace(/^\uFEFF/, "") : text,
        startLine + lines.length,
        limits,
      );
      bytes += Buffer.byteLength(line) + (lines.length > 0 ? 1 : 0);
      if (bytes <= maxBytes) {
        lines.push(line);
        await cursor.skip(1);
        continue;
      }
    }
    nextByteOffset = lineStart;
    break;
  }

  if (lines.length === 0) {
    const advice = `Pass offset ${startLine + 1} to skip it, or process the file with code.`;
    return { error: `Line ${startLine} alone is over the read cap of ${maxBytes} bytes. ${advice}` };
  }
  const endLine = startLine + lines.length - 1;
  const page = { path, content: lines.join("\n"), startLine, endLine };
  if (nextByteOffset === undefined) return { ...page, totalLines: endLine, truncated: false };
  return { ...page, totalLines: null, truncated: true, nextOffset: endLine + 1, nextByteOffset };
}

function present(text: string, number: number, limits: TextLimits): string {
  const kept = cut(text, limits);
  const line = kept.length < text.length ? kept + CUT_MARK : text;
  return limits.includeLineNumbers ? `${number}\t${line}` : line;
}

function cut(text: string, { lineBytes, lineChars }: TextLimits): string {
  const kept = text.length > lineChars ? Array.from(text).slice(0, lineChars).join("") : text;
  return startWithin(kept, lineBytes);
}
