// Fits npm packages to the isolate as they are bundled. `$load`, which gives a unit, is in scope in all of them.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { applyPatch } from "diff";
import { transformSync } from "esbuild";
import { fail, ROOT } from "./commands.mjs";

const PACKAGES = join(ROOT, "node_modules");
const PATCHES = join(ROOT, "patches");

/** What a package gets when it asks for one of these modules. */
const ALIASES = {
  "abort-controller": '$load("shared/stream-platform")',
  buffer: '{ Buffer: $load("node/buffer").Buffer, Blob: $load("shared/stream-platform").Blob }',
  events: '$load("node/events").default',
  "node:querystring": '$load("node/querystring").default',
  // Only resolved: the classes of unenv's zlib ask for it, and are left out of the bundle.
  "node:stream": '$load("node/stream").default',
  "process/": '$load("shared/stream-platform").process',
  "string_decoder/": '$load("node/string_decoder").default',
};

/** readable-stream prefers these to its aliases. Each would load its unit at once, or be the guest's own. */
const HIDDEN_GLOBALS = ["AbortController", "AbortSignal", "Blob"];

/** What a file finds in place of some globals. */
const PRELUDES = {
  "web-streams-polyfill/dist/ponyfill.mjs":
    'const { AbortController, queueMicrotask, structuredClone } = $load("shared/stream-platform");\n',
};

/** Published only in minified form, which has no lines for a patch to name until it is laid out. */
const MINIFIED = ["node-inspect-extracted/dist/inspect.js"];

/** Here and below, `file` is a path within `node_modules`. */
export const patchPathOf = (file) => join(PATCHES, `${file}.patch`);

export function originalOf(file) {
  const text = readFileSync(join(PACKAGES, file), "utf8");
  return MINIFIED.includes(file) ? transformSync(text, { lineLimit: 110 }).code : text;
}

export function patchedOf(file) {
  const patch = patchPathOf(file);
  if (!existsSync(patch)) return originalOf(file);
  return applyPatch(originalOf(file), readFileSync(patch, "utf8")) || fail(`${patch} no longer applies.`);
}

export const fitPackages = {
  name: "fit-packages",
  setup(bundler) {
    bundler.initialOptions.define = Object.fromEntries(
      HIDDEN_GLOBALS.map((name) => [`globalThis.${name}`, "undefined"]),
    );
    bundler.onResolve({ filter: /^[^.]/ }, ({ path }) =>
      Object.hasOwn(ALIASES, path) ? { path, namespace: "unit" } : undefined,
    );
    bundler.onLoad({ filter: /./, namespace: "unit" }, ({ path }) => ({
      contents: `module.exports = ${ALIASES[path]};`,
    }));

    const patched = readdirSync(PATCHES, { recursive: true })
      .filter((name) => name.endsWith(".patch"))
      .map((name) => name.slice(0, -".patch".length));
    const unused = new Set([...patched, ...Object.keys(PRELUDES)]);
    bundler.onLoad({ filter: /node_modules/ }, ({ path }) => {
      const file = path.split("node_modules/").at(-1);
      if (!patched.includes(file) && !Object.hasOwn(PRELUDES, file)) return undefined;
      unused.delete(file);
      return { contents: (PRELUDES[file] ?? "") + patchedOf(file) };
    });
    bundler.onEnd(() => ({
      errors: [...unused].map((file) => ({ text: `${file} is patched, but is no longer bundled.` })),
    }));
  },
};
