import { posix } from "node:path";
import { checkChoice, invalid } from "../base/validate.js";
import { percentEncode } from "./keys.js";

/** The headers that a copy is served with. */
export interface HttpMetadata {
  contentType: string;
  contentDisposition: string;
}

/** The options that end up in those headers. */
export interface HeaderOptions {
  contentType?: string;
  filename?: string;
  disposition?: "inline" | "attachment";
}

export const HEADER_OPTIONS = ["filename", "disposition", "contentType"] as const;

/** Keeps the headers within what clients and proxies accept. */
const MAX_OPTION_LENGTH = 255;

/** Where the `mime` package has an older or a less common name. */
const PREFERRED_TYPES: Readonly<Record<string, string>> = {
  "application/javascript": "text/javascript",
  "audio/wave": "audio/wav",
  "image/vnd.microsoft.icon": "image/x-icon",
  "text/yaml": "application/yaml",
  // A `.ts` file in a workspace is hardly ever a video.
  "video/mp2t": "application/octet-stream",
};

function contentTypeOf(baseName: string): string {
  // Version 4 is an ES module, which Node 20.9 cannot require.
  const mime: { getType(extension: string): string | null } = require("mime");
  const listed = mime.getType(posix.extname(baseName)) ?? "application/octet-stream";
  const type = PREFERRED_TYPES[listed] ?? listed;
  return type.startsWith("text/") ? `${type}; charset=utf-8` : type;
}

export function checkHeaderOptions(
  options: { [Name in keyof HeaderOptions]?: unknown },
): asserts options is HeaderOptions {
  const { filename, disposition, contentType } = options;
  const fits = (value: unknown): value is string =>
    typeof value === "string" && value !== "" && value.length <= MAX_OPTION_LENGTH;
  const length = `1 to ${MAX_OPTION_LENGTH}`;
  if (filename !== undefined && !fits(filename)) {
    throw invalid("filename", `a string of ${length} characters`, filename);
  }
  if (contentType !== undefined && !(fits(contentType) && /^[ -~]+$/.test(contentType))) {
    throw invalid("contentType", `a string of ${length} printable ASCII characters`, contentType);
  }
  checkChoice("disposition", disposition, ["inline", "attachment"]);
}

export function httpMetadataFor(baseName: string, options: HeaderOptions): HttpMetadata {
  const { contentType, filename = baseName, disposition = "inline" } = options;
  const ascii = filename.replace(/[^ -~]/gu, "_");
  const exact = ascii === filename ? "" : `; filename*=UTF-8''${percentEncode(filename)}`;
  return {
    contentType: contentType ?? contentTypeOf(baseName),
    contentDisposition: `${disposition}; filename="${ascii.replace(/["\\]/g, "\\$&")}"${exact}`,
  };
}
