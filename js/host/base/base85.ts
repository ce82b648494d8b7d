/** Git's own alphabet for base 85. */
const DIGITS = Buffer.from(
  "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!#$%&()*+-;<=>?@^_`{|}~",
);
export const LINE_BYTES = 52;

/** Bytes as the lines of a binary patch. */
export function base85Lines(bytes: Buffer): string {
  const lines: string[] = [];
  for (let start = 0; start < bytes.length; start += LINE_BYTES)
    lines.push(lineOf(bytes.subarray(start, start + LINE_BYTES)));
  return lines.join("");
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
