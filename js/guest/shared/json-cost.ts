import { charCodeAt } from "../core/index.js";

const QUOTE = 0x22;
const COMMA = 0x2c;
const BACKSLASH = 0x5c;

/** Folds `[` onto `{`, and `]` onto `}`. */
const BRACKET_BIT = 0x20;
const OPEN = 0x7b;
const CLOSE = 0x7d;

/** What V8's JSON parser holds outside the heap for each open container, and for each item. */
const LEVEL_BYTES = 64;
const ITEM_BYTES = 8;

/** The least memory that parsing `text` takes, outside the heap or in it. */
export function jsonCost(text: string): number {
  let items = 0;
  let depth = 0;
  let deepest = 0;
  let isInString = false;
  for (let at = 0; at < text.length; at++) {
    const code = charCodeAt(text, at);
    if (code === QUOTE) isInString = !isInString;
    else if (isInString) at += code === BACKSLASH ? 1 : 0;
    else if (code === COMMA) items++;
    else if ((code | BRACKET_BIT) === CLOSE) depth--;
    else if ((code | BRACKET_BIT) === OPEN && ++depth > deepest) deepest = depth;
  }
  return deepest * LEVEL_BYTES + items * ITEM_BYTES;
}
