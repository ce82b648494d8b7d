import { op } from "../core/index.js";
import { fileURLToPath, fileURLToPathBuffer, pathToFileURL } from "../shared/file-url.js";
import { requireArguments } from "../shared/interface.js";
import { errors, validateObject, validateString } from "../shared/validate.js";
import { URL, URLSearchParams } from "../web/url.js";
import { Url } from "./url/legacy.js";

type FormatOptions = Partial<Record<"auth" | "fragment" | "search" | "unicode", boolean>>;

function parse(url: string | Url, parseQueryString?: boolean, slashesDenoteHost?: boolean): Url {
  if (url instanceof Url) return url;
  validateString(url, "url");
  return new Url().parse(url, parseQueryString, slashesDenoteHost);
}

function formatStandard(original: URL, options: FormatOptions | undefined): string {
  if (options) validateObject(options, "options");
  const url = new URL(original.href);
  if (!(options?.auth ?? true)) Object.assign(url, { username: "", password: "" });
  if (!(options?.search ?? true)) url.search = "";
  if (!(options?.fragment ?? true)) url.hash = "";
  const { href, hostname } = url;
  if (!options?.unicode || !hostname) return href;
  const start = url.username || url.password ? href.indexOf("@") + 1 : `${url.protocol}//`.length;
  return href.slice(0, start) + op<string>("url.toUnicode", hostname) + href.slice(start + hostname.length);
}

function format(url: string | object, options?: FormatOptions): string {
  if (typeof url === "string") return parse(url).format();
  if (typeof url !== "object" || url === null) {
    throw errors().invalidArgType("urlObject", ["Object", "string"], url);
  }
  return url instanceof URL ? formatStandard(url, options) : Url.prototype.format.call(url);
}

/** The empty string for what is no valid host. */
function domainToASCII(...args: [domain: string]): string {
  requireArguments(args, "domain");
  const domain = `${args[0]}`;
  // The setter ignores a bad host, which then shows as two different ones.
  const [one, other] = ["ws://a", "ws://b"].map(
    (base) => Object.assign(new URL(base), { hostname: domain }).hostname,
  );
  return one === other ? (one as string) : "";
}

function urlToHttpOptions(url: URL): object {
  validateObject(url, "url");
  const { protocol, hostname, hash, search, pathname, href, port, username, password } = url;
  return {
    __proto__: null,
    ...(url as object),
    protocol,
    hostname: hostname?.startsWith("[") ? hostname.slice(1, -1) : hostname,
    hash,
    search,
    pathname,
    path: `${pathname || ""}${search || ""}`,
    href,
    ...(port !== "" && { port: Number(port) }),
    ...((username || password) && {
      auth: `${decodeURIComponent(username)}:${decodeURIComponent(password)}`,
    }),
  };
}

export default {
  Url,
  parse,
  resolve: (from: string, to: string) => parse(from, false, true).resolve(to),
  resolveObject: (from: string, to: string) => (from ? parse(from, false, true).resolveObject(to) : to),
  format,
  URL,
  URLSearchParams,
  URLPattern: function URLPattern(): never {
    throw errors().notSupported("url.URLPattern");
  },
  domainToASCII,
  domainToUnicode: (...args: [domain: string]) => op<string>("url.toUnicode", domainToASCII(...args)),
  pathToFileURL,
  fileURLToPath,
  fileURLToPathBuffer,
  urlToHttpOptions,
};
