// A `data:` URL holds its own response, so fetching one needs no network.

import { Buffer } from "../../node/buffer.js";
import { MIMEType } from "../../shared/mime.js";
import { atob } from "../base64.js";

const PARTS = /^data: *(.*?)(; *base64)? *,(.*)$/is;

function contentTypeOf(text: string): string {
  try {
    return `${new MIMEType(text.startsWith(";") ? `text/plain${text}` : text)}`;
  } catch {
    return "text/plain;charset=US-ASCII";
  }
}

/** `url` is serialised, and so ASCII, and has no fragment. Throws if it is malformed. */
export function readDataUrl(url: string): { type: string; bytes: Uint8Array } {
  const [, type = "", base64, data] = PARTS.exec(url) ?? [];
  if (data === undefined) throw new Error("a data: URL needs a comma before its data");
  const binary = data.replace(/%([\da-f]{2})/gi, (_, hex) => String.fromCharCode(Number.parseInt(hex, 16)));
  return { type: contentTypeOf(type), bytes: Buffer.from(base64 ? atob(binary) : binary, "latin1") };
}
