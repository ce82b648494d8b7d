import { decode } from "../../shared/json-bytes.js";
import { base64, utf8 } from "./codecs.js";

/** A host function's answer that holds byte arrays comes as the bytes of its JSON text. */
export function decodeAnswer(text: Uint8Array): unknown {
  return decode(utf8.decode(text, 0, text.length), base64.encode);
}
