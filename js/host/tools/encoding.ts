// The tools work in UTF-8. This names the encodings that they must refuse although some of it would decode.

/** How much of a file's start `wideEncodingOf` looks at. */
export const ENCODING_SAMPLE_BYTES = 512;

/** Text has no use for the characters below the tab, but they are half of the bytes of most UTF-16. */
const isHighHalf = (byte: number) => byte < 9;

export function wideEncodingOf(bytes: Uint8Array): "UTF-16" | "UTF-32" | undefined {
  const sample = Buffer.from(bytes.subarray(0, ENCODING_SAMPLE_BYTES));
  const head = sample.toString("latin1");
  if (/^(\xff\xfe\0\0|\0\0\xfe\xff|([\t-\xff]\0{3}){2}|(\0{3}[\t-\xff]){2})/.test(head)) return "UTF-32";
  if (/^(\xff\xfe|\xfe\xff)/.test(head)) return "UTF-16";
  if (!sample.includes(0)) return undefined;
  const halvesAt = (parity: number) =>
    sample.filter((byte, at) => at % 2 === parity && isHighHalf(byte)).length;
  const [even, odd] = [halvesAt(0), halvesAt(1)];
  const most = Math.max(even, odd);
  return most >= Math.max(2, sample.length / 4) && Math.min(even, odd) < most / 4 ? "UTF-16" : undefined;
}

/** The text with its byte order mark, or `undefined` if it is not UTF-8. A part may end inside a character. */
export function utf8Of(bytes: Uint8Array, isPart = false): string | undefined {
  try {
    return new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(bytes, { stream: isPart });
  } catch {
    return undefined;
  }
}

/** Throws for text that UTF-8 cannot hold. */
export function checkWellFormed(name: string, text: string): void {
  if (/\p{Surrogate}/u.test(text)) throw new Error(`${name} has half of a surrogate pair.`);
}
