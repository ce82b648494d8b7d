// Makes or changes the patch for one file of a package that guests get. See CONTRIBUTING.md.
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { parseArgs } from "node:util";
import { createPatch, FILE_HEADERS_ONLY } from "diff";
import { fail, ROOT } from "./lib/commands.mjs";
import { originalOf, patchedOf, patchPathOf } from "./lib/vendor.mjs";

function write(path, text) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text);
  console.log(path);
}

const { values, positionals } = parseArgs({ options: { save: { type: "boolean" } }, allowPositionals: true });
if (positionals.length !== 1) fail("Usage: node scripts/patch.mjs <path within node_modules> [--save]");
const [file] = positionals;
const draft = join(ROOT, "target/patching", file);

if (values.save) {
  const options = { context: 2, headerOptions: FILE_HEADERS_ONLY };
  const edited = readFileSync(draft, "utf8");
  write(patchPathOf(file), createPatch(file, originalOf(file), edited, undefined, undefined, options));
  rmSync(draft);
} else if (existsSync(draft)) fail(`${draft} is already there. Save it with --save, or delete it.`);
else write(draft, patchedOf(file));
