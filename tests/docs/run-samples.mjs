// Runs one page's samples in order, in the current directory. Each is a module of its own, and sees the
// top-level names of those before it as globals.
import assert from "node:assert/strict";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { format } from "node:util";
import { parse } from "acorn";
import "./loopback-only.mjs";

const SHOWN_VALUE = /console\.log\(.*\);(?: \/\/ (.*)|((?:\n *\/\/.*)+))/g;

const comparable = (text) => text.replaceAll("'", '"').replace(/\s+/g, " ").trim();

/** The comment beside or below a `console.log` is what it prints, apart from spacing and the kind of quotes. */
function checkShownValues(code, printed) {
  const left = printed.map(comparable);
  for (const [, beside, below] of code.matchAll(SHOWN_VALUE)) {
    const shown = comparable(beside ?? below.replace(/^ *\/\//gm, ""));
    assert(left.includes(shown), `The sample shows ${shown}, but printed:\n${printed.join("\n")}`);
    left.splice(0, left.indexOf(shown) + 1);
  }
}

/** The names that a top-level statement, or a part of one, declares. */
function namesIn(node) {
  if (node?.type === "Identifier") return [node.name];
  const parts = {
    ImportDeclaration: () => node.specifiers.map(({ local }) => local),
    VariableDeclaration: () => node.declarations.map(({ id }) => id),
    FunctionDeclaration: () => [node.id],
    ClassDeclaration: () => [node.id],
    ObjectPattern: () => node.properties.map((property) => property.value ?? property.argument),
    ArrayPattern: () => node.elements,
    AssignmentPattern: () => [node.left],
  };
  return parts[node?.type]?.().flatMap(namesIn) ?? [];
}

async function runHost({ code, language, line }) {
  const isTypeScript = /ts|typescript/.test(language);
  const program = isTypeScript ? (await import("esbuild")).transformSync(code, { loader: "ts" }).code : code;
  const { body } = parse(program, { ecmaVersion: "latest", sourceType: "module" });
  const isCommonJs = /^const .* = require\(/m.test(program);
  const file = resolve(`line-${line}.${isCommonJs ? "cjs" : "mjs"}`);
  writeFileSync(file, `${program}\n;Object.assign(globalThis, { ${body.flatMap(namesIn)} });`);

  const printed = [];
  console.log = (...values) => printed.push(format(...values));
  await import(pathToFileURL(file));
  checkShownValues(code, printed);
}

/** Runs on the latest `workspace`, and leaves its `result` for a hidden sample to check. */
async function runGuest({ code, argument }) {
  const options = new Function(`return (${argument || "{}"});`)();
  const run = await globalThis.workspace.runtime.exec(code, { ...options, encoding: "utf8" });
  const result = await run.result();
  assert.equal(result.status, "completed", result.stderr);
  checkShownValues(code, result.stdout.split("\n"));
  globalThis.result = result;
}

function saveFile({ code, argument: path }) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, code);
}

const RUNNERS = { host: runHost, guest: runGuest, file: saveFile };

const { Workspace, WorkerJavaScriptBackend } = await import("workcell");
Object.assign(globalThis, { assert, Workspace, WorkerJavaScriptBackend });

for (const sample of JSON.parse(readFileSync("samples.json", "utf8"))) {
  try {
    await RUNNERS[sample.kind](sample);
  } catch (cause) {
    throw new Error(`The sample at line ${sample.line} failed.`, { cause });
  }
}
writeFileSync("finished", "");
