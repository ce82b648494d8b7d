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

const CONTENT_TYPES = new Map(
  Object.entries({
    png: "image/png",
    jpg: "image/jpeg",
    jpeg: "image/jpeg",
    gif: "image/gif",
    webp: "image/webp",
    svg: "image/svg+xml",
    avif: "image/avif",
    bmp: "image/bmp",
    ico: "image/x-icon",
    txt: "text/plain; charset=utf-8",
    md: "text/markdown; charset=utf-8",
    csv: "text/csv; charset=utf-8",
    html: "text/html; charset=utf-8",
    htm: "text/html; charset=utf-8",
    css: "text/css; charset=utf-8",
    js: "text/javascript; charset=utf-8",
    mjs: "text/javascript; charset=utf-8",
    json: "application/json",
    xml: "application/xml",
    yaml: "application/yaml",
    yml: "application/yaml",
    pdf: "application/pdf",
    zip: "application/zip",
    gz: "application/gzip",
    tar: "application/x-tar",
    mp4: "video/mp4",
    webm: "video/webm",
    mp3: "audio/mpeg",
    wav: "audio/wav",
  }),
);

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
  const extension = posix.extname(baseName).slice(1).toLowerCase();
  const ascii = filename.replace(/[^ -~]/gu, "_");
  const exact = ascii === filename ? "" : `; filename*=UTF-8''${percentEncode(filename)}`;
  return {
    contentType: contentType ?? CONTENT_TYPES.get(extension) ?? "application/octet-stream",
    contentDisposition: `${disposition}; filename="${ascii.replace(/["\\]/g, "\\$&")}"${exact}`,
  };
}
