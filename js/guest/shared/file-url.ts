// Between `file:` URLs and paths.

import { load, op } from "../core/index.js";
import { URL } from "../web/url.js";
import { escapeOf, unescapeBytes } from "./percent.js";
import { errors, validateString } from "./validate.js";

interface Options {
  windows?: boolean;
}

/** As Node tells, so that a URL from another implementation passes and a legacy `Url` does not. */
export function isUrl(value: unknown): value is URL {
  const url = value as Partial<Record<"href" | "protocol" | "auth" | "path", unknown>> | null | undefined;
  return !!url?.href && !!url.protocol && url.auth === undefined && url.path === undefined;
}

function badPath(reason: string): Error {
  return errors().codedError(TypeError, "ERR_INVALID_FILE_URL_PATH", `File URL path ${reason}`);
}

function requireFileUrl(given: unknown, options: Options | undefined): URL {
  const url = typeof given === "string" ? new URL(given) : given;
  if (!isUrl(url)) throw errors().invalidArgType("path", ["string", "URL"], given);
  if (url.protocol !== "file:") {
    throw errors().codedError(TypeError, "ERR_INVALID_URL_SCHEME", "The URL must be of scheme file");
  }
  if (url.hostname && !options?.windows) {
    const message = 'File URL host must be "localhost" or empty on linux';
    throw errors().codedError(TypeError, "ERR_INVALID_FILE_URL_HOST", message);
  }
  return url;
}

/** The path with its escapes still in it. */
function escapedPathOf({ hostname, pathname }: URL, options: Options | undefined): string {
  if (!options?.windows) return pathname;
  const path = pathname.replaceAll("/", "\\");
  if (hostname) return `\\\\${encodeURIComponent(op<string>("url.toUnicode", hostname))}${path}`;
  if (!/^\\[a-z](:|%3a)/i.test(path)) throw badPath("must be absolute");
  return path.slice(1);
}

export function fileURLToPath(given: string | URL, options?: Options): string {
  const url = requireFileUrl(given, options);
  if ((options?.windows ? /%2f|%5c/i : /%2f/i).test(url.pathname)) {
    throw badPath(`must not include encoded ${options?.windows ? "\\ or /" : "/"} characters`);
  }
  return decodeURIComponent(escapedPathOf(url, options));
}

export function fileURLToPathBuffer(given: string | URL, options?: Options): Uint8Array {
  const bytes = unescapeBytes(escapedPathOf(requireFileUrl(given, options), options));
  return load<typeof import("../node/buffer.js")>("node/buffer").adopt(bytes);
}

/** Escapes what the parser would drop or give a meaning, and what Node escapes besides. */
function urlOf(host: string, path: string): URL {
  return new URL(`file://${host}${path.replace(/[\0- %#?[\\\]^|~]/g, escapeOf)}`);
}

export function pathToFileURL(path: string, options?: Options): URL {
  validateString(path, "path");
  if (!options?.windows) {
    const absolute =
      load<typeof import("../node/path/posix-paths.js")>("node/path/posix-paths").posix.resolve(path);
    return urlOf("", path.endsWith("/") && absolute !== "/" ? `${absolute}/` : absolute);
  }
  if (path.startsWith("\\\\")) {
    const [, host, rest] = /^\\\\(?:\?\\UNC\\)?([^\\]+)(\\.*)$/s.exec(path) ?? [];
    if (!host || !rest) throw errors().invalidArgValue("path", path, "is not a whole UNC path");
    return urlOf(host === "?" ? "" : host, rest.replaceAll("\\", "/"));
  }
  const { win32 } = load<typeof import("../node/path/win32-paths.js")>("node/path/win32-paths");
  const absolute = win32.resolve(path).replaceAll("\\", "/");
  const slash = /[\\/]$/.test(path) && !absolute.endsWith("/") ? "/" : "";
  return urlOf("", `${absolute[0] === "/" ? "" : "/"}${absolute}${slash}`);
}
