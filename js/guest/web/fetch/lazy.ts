// The units that only some bodies and options need.

import { load } from "../../core/index.js";

export const aborts = () => load<typeof import("../abort.js")>("web/abort");
export const base64 = () => load<typeof import("../base64.js")>("web/base64");
export const blobs = () => load<typeof import("../blob.js")>("web/blob");
export const streams = () => load<typeof import("../streams.js")>("web/streams");
export const urls = () => load<typeof import("../url.js")>("web/url");

export function parseUrl(text: string, base?: string) {
  try {
    return new (urls().URL)(text, base);
  } catch (cause) {
    throw new TypeError(`Failed to parse URL from ${text}`, { cause });
  }
}

/** `undefined` for a `Content-Type` that is missing or malformed. */
export function parseMediaType(text: string | null) {
  const { MIMEType } = load<typeof import("../../shared/mime.js")>("shared/mime");
  try {
    return new MIMEType(text ?? "");
  } catch {
    return undefined;
  }
}
