// Percent-encoding, for query strings and file URLs.

import { decodeUtf8 } from "./utf8.js";

/** The bytes of `text`, which has one for each character or escape. */
export function unescapeBytes(text: string): Uint8Array {
  const bytes = new Uint8Array(text.length);
  let length = 0;
  for (let index = 0; index < text.length; index++) {
    const digits = text[index] === "%" ? text.slice(index + 1, index + 3) : "";
    const isEscape = digits !== "" && /^[\da-f]{2}$/i.test(digits);
    bytes[length++] = isEscape ? Number.parseInt(digits, 16) : text.charCodeAt(index);
    if (isEscape) index += 2;
  }
  return bytes.subarray(0, length);
}

/** Leaves a malformed escape as it is, and replaces bytes that are not UTF-8. */
export function percentDecode(text: string): string {
  if (!text.includes("%")) return text;
  try {
    return decodeURIComponent(text);
  } catch {
    return text.replace(/(%[\da-f]{2})+/gi, (run) => decodeUtf8(unescapeBytes(run)));
  }
}

/** For an ASCII character. */
export function escapeOf(character: string): string {
  return `%${character.charCodeAt(0).toString(16).toUpperCase().padStart(2, "0")}`;
}
