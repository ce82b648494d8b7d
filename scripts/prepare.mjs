// npm runs this twice for a git URL, and on each `npm install` and `npm pack` in a clone. Only the first builds.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { binaryFor, shellPath } from "./lib/addon.mjs";
import { MANIFEST, ROOT, run } from "./lib/commands.mjs";

const outputs = [binaryFor(process.execPath), shellPath(), join(ROOT, MANIFEST.main)];
// Stdout is left to npm, whose own output may be JSON.
const stdio = ["ignore", process.stderr, process.stderr];
if (!outputs.every(existsSync)) run(process.execPath, ["scripts/build.mjs"], { stdio });
