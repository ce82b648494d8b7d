// Fits npm packages to the isolate as they are bundled.
import { readFileSync } from "node:fs";
import { sep } from "node:path";
import { fail } from "./commands.mjs";

/** What `require` gives readable-stream. `$load` is in scope in every unit. */
const STREAM_REQUIRES = {
  "abort-controller": '$load("shared/stream-platform")',
  buffer: '{ Buffer: $load("node/buffer").Buffer, Blob: $load("shared/stream-platform").Blob }',
  events: '$load("node/events").default',
  "process/": '$load("node/process").default',
  "string_decoder/": '$load("node/string_decoder").default',
};

/** Each of these would load its unit at once, or find what a guest has put there. */
const USE_REQUIRES = [/globalThis\.(AbortController|AbortSignal|Blob) \|\| /g, ""];

/** In Node 20, any typed array or DataView is a chunk of bytes. */
const ACCEPT_VIEWS = [/Stream\._isUint8Array\(/g, "Stream._isArrayBufferView("];

/** Edits by file. One that no longer matches fails the build, so an upgrade cannot undo it unnoticed. */
const EDITS = {
  "readable-stream/lib/ours/util.js": [USE_REQUIRES],
  "readable-stream/lib/internal/streams/duplexify.js": [USE_REQUIRES],
  "readable-stream/lib/internal/streams/operators.js": [USE_REQUIRES],
  "readable-stream/lib/internal/streams/pipeline.js": [
    USE_REQUIRES,
    // In Node, the error carries the signal's reason.
    [/new AbortError\(\)/, "new AbortError(undefined, { cause: outerSignal?.reason })"],
    // The library garbles this message.
    [/new ERR_MISSING_ARGS/, '$$load("shared/errors").missingArgs'],
  ],
  "readable-stream/lib/internal/streams/readable.js": [ACCEPT_VIEWS],
  "readable-stream/lib/internal/streams/writable.js": [ACCEPT_VIEWS],
  "readable-stream/lib/ours/errors.js": [
    // Node's errors are plain instances of their class, with a code of their own.
    [/super\((getMessage\(.*\))\)/, 'return $$load("shared/errors").codedError(Base, code, $1)'],
  ],
  // Only the methods of `Url` are used. They get our query strings, IDNA and errors, and print no warnings.
  "unenv/dist/runtime/node/url.mjs": [
    [/import \* as querystring .*/, 'const querystring = $load("node/querystring").default;'],
    [
      /import \* as punnycode .*/,
      'const punnycode = { toASCII: (host) => $load("core").op("url.toAscii", host) };',
    ],
    [/(new|instanceof) Url\b/g, '$1 ($$load("node/url/legacy").Url)'],
    [/new ERR_INVALID_URL\(/g, '$load("web/url").invalidUrl('],
    [/new ERR_INVALID_ARG_TYPE\(/g, '$load("shared/errors").invalidArgType('],
    [/console\.warn\(.*/g, ""],
    [/^const URL = [\s\S]*/m, "export { Url };"],
  ],
  "unenv/dist/runtime/node/internal/url/url.mjs": [[/^import (path|\* as punnycode) .*/gm, ""]],
  "web-streams-polyfill/dist/ponyfill.mjs": [
    [/^/, 'const { AbortController, queueMicrotask, structuredClone } = $load("shared/stream-platform");\n'],
    // The library makes and adopts all of its promises in these places. See `$adoptable` in harden.mjs.
    [/(=Promise,.*?\{return )(new \w+\(\w+\))/, "$1$$adoptable($2)"],
    [/(=Promise,.*?\((\w+)=>\2\()(\w+)\)/, "$1$$adoptable($3))"],
    [/(=Promise,.*?\{return )(\w+\.call\(\w+,\w+,\w+\))/, "$1$$adoptable($2)"],
    [/Promise\.(resolve|reject)\.bind\(\w+\)/g, "(value => $$adoptable(Promise.$1(value)))"],
  ],
};

const withinPackages = (file) => file.split(sep).join("/").split("node_modules/").at(-1);

export const fitPackages = {
  name: "fit-packages",
  setup(bundler) {
    bundler.onResolve({ filter: /^[^.]/ }, ({ path, importer }) =>
      withinPackages(importer).startsWith("readable-stream/") && Object.hasOwn(STREAM_REQUIRES, path)
        ? { path, namespace: "unit" }
        : undefined,
    );
    bundler.onLoad({ filter: /./, namespace: "unit" }, ({ path }) => ({
      contents: `module.exports = ${STREAM_REQUIRES[path]};`,
    }));
    bundler.onLoad({ filter: /node_modules/ }, ({ path }) => {
      const edits = EDITS[withinPackages(path)];
      if (!edits) return undefined;
      let contents = readFileSync(path, "utf8");
      for (const [pattern, replacement] of edits) {
        if (contents.search(pattern) === -1) fail(`${path} no longer has ${pattern}, which the build edits.`);
        contents = contents.replace(pattern, replacement);
      }
      return { contents };
    });
  },
};
