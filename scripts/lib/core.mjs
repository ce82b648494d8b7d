// Joins the files that `require("workcell")` always loads into one, because finding and opening each takes Node
// longer than running it. Their text stays as tsc wrote it: a bundler would rename classes.
// Each leaves a file in its place that forwards to the one copy, so other entry points share its state.
import { readFileSync, writeFileSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import { ROOT } from "./commands.mjs";

const DIST = join(ROOT, "dist");
const ENTRY = join(DIST, "host/index.js");
// Beside addon.js, which finds the binaries from its `__dirname`.
const CORE = join(DIST, "host/native/core.js");

const REQUIRE = /require\("(\.[^"]+)"\)/g;
/** How tsc writes an `import`. Any other `require` is meant to load late. */
const IMPORT = /^(?:(?:const|var) \w+ = (?:__import\w+\()?)?require\("(\.[^"]+)"\)\)?;$/gm;

const LOADER = `const loaded = new Map();
function loadPart(name) {
  if (!loaded.has(name)) PARTS[name](loaded.set(name, {}).get(name));
  return loaded.get(name);
}
exports.loadPart = loadPart;
`;

const nameOf = (file) => JSON.stringify(relative(DIST, file));
const requireFrom = (from, file) => `require("${relative(dirname(from), file).replace(/^(?!\.)/, "./")}")`;
const forward = (from, file) => `${requireFrom(from, CORE)}.loadPart(${nameOf(file)})`;

/** Adds the text of each file that `file` imports, directly or not. */
function gather(file, texts) {
  if (texts.has(file)) return texts;
  texts.set(file, readFileSync(file, "utf8"));
  for (const [, path] of texts.get(file).matchAll(IMPORT)) gather(resolve(dirname(file), path), texts);
  return texts;
}

export function joinCore() {
  const texts = gather(ENTRY, new Map());
  const relink = (file, link) =>
    texts.get(file).replace(REQUIRE, (_, path) => link(resolve(dirname(file), path)));
  // The entry keeps its own text, where Node reads the names that an ES module can import.
  writeFileSync(
    ENTRY,
    relink(ENTRY, (file) => forward(ENTRY, file)),
  );
  texts.delete(ENTRY);

  const link = (file) => (texts.has(file) ? `loadPart(${nameOf(file)})` : requireFrom(CORE, file));
  // The parentheses tell V8 to compile a function as it first reads it.
  const parts = [...texts.keys()].map(
    (file) => `${nameOf(file)}: (function (exports) {\n${relink(file, link)}}),\n`,
  );
  writeFileSync(CORE, `"use strict";\nconst PARTS = {\n${parts.join("")}};\n${LOADER}`);
  for (const file of texts.keys()) writeFileSync(file, `module.exports = ${forward(file, file)};\n`);
}
