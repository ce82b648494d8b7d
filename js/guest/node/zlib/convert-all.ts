import { errors } from "../../shared/validate.js";
import type { Codec } from "../../shared/zlib/codec.js";
import { adopt, Buffer } from "../buffer.js";

export function convertAll(
  codec: Codec,
  input: Uint8Array,
  flush: number,
  maxLength: number,
): [output: Uint8Array, bytesRead: number] {
  const pieces: Uint8Array[] = [];
  let length = 0;
  for (const piece of codec.convert(input, flush)) {
    pieces.push(adopt(piece));
    length += piece.length;
    if (length <= maxLength) continue;
    const message = `Cannot create a Buffer larger than ${maxLength} bytes`;
    throw errors().codedError(RangeError, "ERR_BUFFER_TOO_LARGE", message);
  }
  return [pieces.length === 1 ? (pieces[0] as Uint8Array) : Buffer.concat(pieces), codec.bytesRead];
}
