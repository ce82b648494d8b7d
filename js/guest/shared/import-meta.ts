// `import.meta`, which V8 asks for when a module first uses it.

import { define, load, op, settings } from "../core/index.js";

const NEEDS_NO_ESCAPE = /^[\w/.@-]*$/;

function urlOf(path: string): string {
  if (NEEDS_NO_ESCAPE.test(path)) return `file://${path}`;
  return load<typeof import("./file-url.js")>("shared/file-url").pathToFileURL(path).href;
}

/** As in Node, a path gives its URL whether or not there is a file. */
function resolve(importer: string, base: string, specifier: string): string {
  if (/^(\.{0,2}\/|file:)/.test(specifier) && importer.startsWith("/")) {
    return new (load<typeof import("../web/url.js")>("web/url").URL)(specifier, base).href;
  }
  const name = op<string>("module.resolve", importer, specifier, false);
  if (name.startsWith("/")) return urlOf(name);
  return name.includes(":") ? name : `module:${name}`;
}

export function initializeMeta(meta: object, name: string): void {
  const path = op<string | undefined>("module.path", name);
  // What follows the path in a name is the query and fragment that it was imported with.
  const url = path === undefined ? `module:${name}` : urlOf(path) + name.slice(path.length);
  if (path !== undefined) {
    define(meta, "dirname", path.slice(0, path.lastIndexOf("/")) || "/");
    define(meta, "filename", path);
  }
  if (settings.profile === "node") {
    define(meta, "main", name === settings.entry);
    define(meta, "resolve", (specifier: unknown) => resolve(name, url, `${specifier}`));
  }
  define(meta, "url", url);
}
