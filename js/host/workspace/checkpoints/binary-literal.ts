import { setImmediate as nextTurn } from "node:timers/promises";
import { promisify } from "node:util";
import { deflate } from "node:zlib";
import { base85Lines, LINE_BYTES } from "../../base/base85.js";

const BYTES_PER_TURN = 2048 * LINE_BYTES;

/** A file's whole content, as one half of a binary patch. */
export async function binaryLiteral(content: Uint8Array): Promise<string> {
  const packed = await promisify(deflate)(content);
  let text = `literal ${content.length}\n`;
  for (let start = 0; start < packed.length; start += BYTES_PER_TURN) {
    text += base85Lines(packed.subarray(start, start + BYTES_PER_TURN));
    await nextTurn();
  }
  return `${text}\n`;
}
