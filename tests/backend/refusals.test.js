const { refusalOf, saying } = require("../support/failures.js");
const { open, openWith, returned } = require("../support/guest.js");

const FINE = "export default 1";
const FILES = {
  "/workspace/a.js": `import "./b.js";`,
  "/workspace/b.js": `// ${"x".repeat(400)}`,
  "/workspace/lib.ts": FINE,
  "/workspace/broken.js": "\nlet a = ;",
  "/workspace/broken.json": "{ a: 1 }",
  "/workspace/ws:a": FINE,
  "/workspace/link.js": { link: "b.js" },
  "/outside.js": FINE,
};
const importing = (specifier) => `import ${JSON.stringify(specifier)}; ${FINE}`;
const cyclic = [];
cyclic.push(cyclic);

/** The backend's options, the source, the run's options, and the error. */
const REFUSALS = {
  "a timeout of zero": [{}, FINE, { timeoutMs: 0 }, saying("ERR_INVALID_OPTION", "timeoutMs")],
  "a timeout as text": [{}, FINE, { timeoutMs: "5" }, saying("ERR_INVALID_OPTION", "timeoutMs")],
  "a long timeout": [
    {},
    FINE,
    { timeoutMs: 180_001 },
    saying("ERR_TIMEOUT_LIMIT", "cannot exceed", "maxTimeoutMs"),
  ],
  "a bigint input": [{}, FINE, { input: [1n] }, saying("ERR_INVALID_VALUE", "JSON-compatible", "[0]")],
  "a Date input": [
    {},
    FINE,
    { input: { at: new Date() } },
    saying("ERR_INVALID_VALUE", "plain objects", ".at"),
  ],
  "a cyclic input": [{}, FINE, { input: cyclic }, saying("ERR_INVALID_VALUE", "cycles")],
  "a large input": [
    { maxInputBytes: 4 },
    FINE,
    { input: "éé" },
    saying("ERR_INPUT_LIMIT", "input exceeds 4 bytes", "maxInputBytes"),
  ],
  "a number as stdin": [{}, FINE, { stdin: 1 }, saying("ERR_INVALID_OPTION", "stdin must be")],
  "a large stdin": [
    { maxStdinBytes: 1 },
    FINE,
    { stdin: "é" },
    saying("ERR_STDIN_LIMIT", "stdin exceeds 1 bytes", "maxStdinBytes"),
  ],
  "a number in env": [{}, FINE, { env: { A: 1 } }, saying("ERR_INVALID_OPTION", "env", '"A"')],
  "a large env": [
    { maxEnvBytes: 2 },
    FINE,
    { env: { A: "é" } },
    saying("ERR_ENV_LIMIT", "env exceeds 2 bytes", "maxEnvBytes"),
  ],
  "a large source": [
    { maxSourceBytes: 9 },
    FINE,
    {},
    saying("ERR_SOURCE_LIMIT", "source exceeds 9 bytes", "maxSourceBytes"),
  ],
  "an unknown language": [{}, FINE, { language: "py" }, saying("ERR_INVALID_OPTION", "language")],
  "TypeScript as js": [{}, "export default 1 as number", { language: "js" }, saying("ERR_SYNTAX")],
  "a cwd outside": [{}, FINE, { cwd: ".." }, saying("ERR_PATH_OUTSIDE_ROOT", "must stay under /workspace")],
  "named exports only": [
    {},
    "export const a = 1, b = 2",
    {},
    saying("ERR_NO_DEFAULT_EXPORT", "no default", "a, b", "export default async function"),
  ],
  "export *": [{}, `export * from "./lib.ts"`, {}, saying("ERR_NO_DEFAULT_EXPORT", "no default")],
  "module.exports": [
    {},
    "module.exports = () => 1",
    {},
    saying("ERR_NO_DEFAULT_EXPORT", "module.exports", "export default"),
  ],
  "a Markdown fence": [
    {},
    ["```js", FINE, "```"].join("\n"),
    {},
    saying("ERR_NO_DEFAULT_EXPORT", "Markdown fence"),
  ],
  "a type as the default": [{}, "export default interface A {}", {}, saying("ERR_NO_DEFAULT_EXPORT")],
  "a broken file": [
    {},
    importing("./broken.js"),
    {},
    { name: "SyntaxError", ...saying("ERR_SYNTAX", "/workspace/broken.js:2:9", "let a = ;") },
  ],
  "broken JSON": [
    {},
    importing("./broken.json"),
    {},
    { name: "SyntaxError", ...saying("ERR_SYNTAX", "/workspace/broken.json:1:3") },
  ],
  "a package": [
    {},
    importing("lodash"),
    {},
    saying("ERR_MODULE_NOT_CONFIGURED", '"lodash"', "not configured"),
  ],
  "node:net": [
    { profile: "workers" },
    importing("node:net"),
    {},
    saying("ERR_MODULE_NOT_CONFIGURED", '"node:net"', "not configured"),
  ],
  "a URL": [
    {},
    importing("data:text/javascript,"),
    {},
    saying("ERR_MODULE_NOT_CONFIGURED", "not configured"),
  ],
  "an unknown host module": [{}, importing("ws:a"), {}, saying("ERR_MODULE_NOT_CONFIGURED", '"ws:a"')],
  "a Node module that is off": [
    { compatibilityFlags: [] },
    importing("path"),
    {},
    saying("ERR_MODULE_NOT_CONFIGURED", "nodejs_compat"),
  ],
  "a missing extension": [{}, importing("./lib"), {}, saying("ENOENT", "lib.ts")],
  "another extension": [{}, importing("./lib.js"), {}, saying("ENOENT", "lib.ts")],
  "a template literal": [
    {},
    "export default () => import(`./a.js`)",
    {},
    saying("ERR_COMPUTED_IMPORT", "string literal"),
  ],
  "a file named ws:": [{}, importing("./ws:a"), {}, saying("ERR_RESERVED_IMPORT", "reserved")],
  "a file outside": [
    {},
    importing("/outside.js"),
    {},
    saying("ERR_PATH_OUTSIDE_ROOT", "must stay under /workspace"),
  ],
  "a linked file": [{}, importing("./link.js"), {}, saying("ERR_PATH_SYMLINK", "symbolic link")],
  "a large file": [
    { maxCapabilityBytes: 256 },
    importing("./b.js"),
    {},
    saying("ERR_FILE_TOO_LARGE", "file read exceeds 256 bytes", "maxCapabilityBytes"),
  ],
  "many modules": [
    { maxModules: 2 },
    importing("./a.js"),
    {},
    saying("ERR_MODULE_LIMIT", "exceeds 2 modules", "maxModules"),
  ],
  "deep imports": [
    { maxImportDepth: 1 },
    importing("./a.js"),
    {},
    saying("ERR_IMPORT_DEPTH_LIMIT", "depth exceeds 1", "maxImportDepth"),
  ],
  "a large graph": [
    { maxSourceBytes: 410 },
    importing("./a.js"),
    {},
    saying("ERR_SOURCE_LIMIT", "exceeds 410 source bytes", "maxSourceBytes"),
  ],
  "deep syntax": [
    {},
    `export default ${"[".repeat(200_000)}${"]".repeat(200_000)}`,
    {},
    saying("ERR_NESTED_TOO_DEEPLY", "too deeply"),
  ],
  "a broken source module": [
    { modules: { lib: "let let" } },
    importing("lib"),
    {},
    saying("ERR_SYNTAX", '"lib"', "not valid JavaScript"),
  ],
  "a file from a source module": [
    { modules: { lib: importing("./a.js") } },
    importing("lib"),
    {},
    saying("ERR_MODULE_NOT_CONFIGURED", "lib", '"./a.js"'),
  ],
  "an empty host module": [
    { modules: { "ws:b": () => ({}) } },
    importing("ws:b"),
    {},
    saying("ERR_EMPTY_MODULE", "exports nothing"),
  ],
};

test.each(Object.keys(REFUSALS))("exec rejects %s, and the id stays free", async (name) => {
  const [backendOptions, source, execOptions, error] = REFUSALS[name];
  const workspace = await openWith(FILES, { profile: "workers", ...backendOptions });
  expect(await refusalOf(workspace, source, { id: "job", ...execOptions })).toMatchObject(error);
  await expect(workspace.runtime.getExec("job")).rejects.toMatchObject({ code: "ENOENT" });
});

test("a syntax error has its place and a code frame, and a corrected run can take the id", async () => {
  const workspace = open();
  const error = await refusalOf(workspace, "const a = 1;\nconst b = (a +;\nexport default b;", { id: "job" });
  expect(error).toBeInstanceOf(SyntaxError);
  expect(error.message).toContain("/workspace/__entry__:2:15");
  const lines = error.message.split("\n");
  const at = lines.findIndex((line) => line.includes("const b = (a +;"));
  expect(lines[at + 1].indexOf("^")).toBe(lines[at].indexOf(";"));
  expect(await returned(workspace, FINE, { id: "job" })).toBe(1);
});

test("a refused run does not create the root", async () => {
  const workspace = open();
  await refusalOf(workspace, "export {");
  expect(await workspace.fs.readdir("/")).toEqual([]);
});

test("of two runs that start together with one id, the second is busy", async () => {
  const { runtime } = open();
  const outcomes = await Promise.allSettled([1, 2].map(() => runtime.exec(FINE, { id: "job" })));
  expect(outcomes).toMatchObject([{ status: "fulfilled" }, { reason: { code: "EEXEC_BUSY" } }]);
});

test("exec rejects if the workspace closes while it connects", async () => {
  const workspace = open();
  const refusal = refusalOf(workspace, FINE);
  await workspace.close();
  expect(await refusal).toMatchObject({ code: "ECLOSED" });
});
