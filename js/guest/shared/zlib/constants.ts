import { codes as results } from "unenv/node/internal/zlib/codes";
import { constants as numbers } from "unenv/node/zlib";

/** From name to number, and back. */
export const codes = Object.freeze(results);

export const constants: Readonly<Record<string, number>> = Object.freeze({
  __proto__: null as never,
  ...numbers,
  // unenv has the number of an earlier zlib.
  ZLIB_VERNUM: 0x1310,
});
