// Reads the JSON text of a value that may hold byte arrays. Both sides run this file.

import { BYTES_MARK } from "./plain-data.js";

const BYTE_ARRAYS = /"\\\/([^"\\]*)"/g;

export function decode(text: string, fromBase64: (digits: string) => Uint8Array): unknown {
  // Quotes are everywhere, so the search for a backslash is much the quicker.
  if (!text.includes("\\") || !text.includes(BYTES_MARK)) return JSON.parse(text);
  // Parsing loses the mark, so each array gets a name that no string in the text has.
  let prefix = "bytes";
  while (text.includes(prefix)) prefix += `${Math.random()}`;
  const arrays = new Map<unknown, Uint8Array>();
  const named = text.replace(BYTE_ARRAYS, (_, digits: string) => {
    const name = prefix + arrays.size;
    arrays.set(name, fromBase64(digits));
    return `"${name}"`;
  });
  return JSON.parse(named, (_, value) => arrays.get(value) ?? value);
}
