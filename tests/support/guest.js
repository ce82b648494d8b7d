// Runs guests on the real backend. Every workspace opened here is closed after its test.
const { Workspace, WorkerJavaScriptBackend } = require("workcell");
const { addEntries } = require("./files.js");

const opened = [];

afterEach(() => Promise.all(opened.splice(0).map((workspace) => workspace.close())));

/** A backend, in the isolation mode that WORKCELL_TEST_ISOLATION names unless the options name one. */
function backendOf(options = {}) {
  const isolation = process.env.WORKCELL_TEST_ISOLATION;
  return new WorkerJavaScriptBackend(isolation ? { isolation, ...options } : options);
}

/** A workspace with one backend. */
function open(backendOptions = {}, workspaceOptions = {}) {
  const workspace = new Workspace({ backends: [backendOf(backendOptions)], ...workspaceOptions });
  opened.push(workspace);
  return workspace;
}

/** The same, holding these entries, as `addEntries` takes them. */
async function openWith(entries, backendOptions, workspaceOptions) {
  const workspace = open(backendOptions, workspaceOptions);
  await addEntries(workspace.fs, entries);
  return workspace;
}

/** The result of running a module, with its output as text. */
async function run(workspace, source, execOptions = {}) {
  const handle = await workspace.runtime.exec(source, { encoding: "utf8", ...execOptions });
  return handle.result();
}

/** The value of a module that has to succeed. */
async function returned(workspace, source, execOptions) {
  const result = await run(workspace, source, execOptions);
  if (result.exitCode !== 0) {
    throw new Error(`The guest exited with ${result.exitCode}: ${result.error?.stack ?? result.stderr}`);
  }
  return result.value;
}

/** A module whose default function has this body, on the second line. It has `input` and `fs`. */
function main(body, imports = "") {
  return `import fs from "node:fs/promises"; ${imports} export default async function (input) {\n${body}\n}`;
}

/** What this function body returns, in a workspace of its own. */
function evaluate(body, imports, backendOptions) {
  return returned(open(backendOptions), main(body, imports));
}

module.exports = { backendOf, evaluate, main, open, openWith, returned, run };
