import { setImmediate as nextTurn } from "node:timers/promises";
import { promisify } from "node:util";
import { deflate } from "node:zlib";

/** Git's own alphabet for base 85. */
const DIGITS = Buffer.from(
  "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!#$%&()*+-;<=>?@^_`{|}~",
);
const LINE_BYTES = 52;
const LINES_PER_TURN = 2048;

/** A file's whole content, as one half of a binary patch. */
export async function binaryLiteral(content: Uint8Array): Promise<string> {
  const packed = await promisify(deflate)(content);
  let text = `literal ${content.length}\n`;
  for (let start = 0; start < packed.length; ) {
    const lines: string[] = [];
    for (; start < packed.length && lines.length < LINES_PER_TURN; start += LINE_BYTES) {
      lines.push(lineOf(packed.subarray(start, start + LINE_BYTES)));
    }
    text += lines.join("");
    await nextTurn();
  }
  return `${text}\n`;
}

/** A letter for the length, and then five digits for every four bytes. */
function lineOf(bytes: Buffer): string {
  const words = Math.ceil(bytes.length / 4);
  const padded = bytes.length === words * 4 ? bytes : Buffer.concat([bytes], words * 4);
  const line = Buffer.allocUnsafe(1 + words * 5);
  line[0] = DIGITS[9 + bytes.length] as number;
  for (let word = 0; word < words; word++) {
    let value = padded.readUInt32BE(word * 4);
    for (let place = 5; place > 0; place--) {
      line[word * 5 + place] = DIGITS[value % 85] as number;
      value = Math.floor(value / 85);
    }
  }
  return `${line.toString("latin1")}\n`;
}
