// Each library's own agent loop drives the tools, for a model that makes the calls below in turn.
// The libraries are ESM, so they run in a child process, which prints what the model was shown.
const { outputOf } = require("../support/application.js");

const PNG = Buffer.from("89504e470d0a1a0a0000000d49484452", "hex").toString("base64");
const PDF = Buffer.from("%PDF-1.7\n").toString("base64");
const PNG_LINE = "Read /workspace/dot.png (image/png, 16 bytes).";
const PDF_LINE = "Read /workspace/paper.pdf (application/pdf, 9 bytes).";

const path = "/workspace/sum.js";
const command = `import { sum } from "${path}"; export default () => sum([1, 2, 3]);`;
const CALLS = {
  write: ["write", { path, content: "export const sum = (list) => lsit.reduce((a, b) => a + b);\n" }],
  failedRun: ["exec", { command }],
  failedEdit: ["edit", { path, edits: [{ oldText: "lsti", newText: "list" }] }],
  edit: ["edit", { path, edits: [{ oldText: "lsit", newText: "list" }] }],
  run: ["exec", { command }],
  text: ["read", { path }],
  image: ["read", { path: "/workspace/dot.png" }],
  pdf: ["read", { path: "/workspace/paper.pdf" }],
};

async function shownBy(agent, library) {
  const body = `
    const { converse } = await import(${JSON.stringify(require.resolve(`./agents/${agent}.mjs`))});
    const workspace = new Workspace({ backends: [new WorkerJavaScriptBackend({ isolation })] });
    await workspace.fs.mkdir("/workspace", { recursive: true });
    await workspace.fs.writeFile("/workspace/dot.png", Buffer.from("${PNG}", "base64"));
    await workspace.fs.writeFile("/workspace/paper.pdf", Buffer.from("${PDF}", "base64"));
    console.log(JSON.stringify(await converse(workspace, ${JSON.stringify(Object.values(CALLS))}, "${library}")));
    await workspace.close();`;
  const shown = JSON.parse(await outputOf(body, "module"));
  return Object.fromEntries(Object.keys(CALLS).map((step, index) => [step, shown[index]]));
}

const MENDED = "export const sum = (list) => list.reduce((a, b) => a + b);";
const NO_MATCH = expect.stringContaining("Could not find");

function expectRepair(shown, outputIn) {
  expect(outputIn(shown.write)).toEqual({ path, bytesWritten: MENDED.length + 1 });
  expect(outputIn(shown.failedRun)).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining("lsit is not defined"),
  });
  expect(outputIn(shown.edit)).toMatchObject({ editsApplied: 1 });
  expect(outputIn(shown.run)).toMatchObject({ exitCode: 0, result: 6 });
}

const file = (data, mediaType, filename) => ({
  type: "file",
  data: { type: "data", data },
  mediaType,
  filename,
});

test.each([
  ["ai", file(PNG, "image/png", "dot.png"), file(PDF, "application/pdf", "paper.pdf")],
  [
    "ai-v6",
    { type: "image-data", data: PNG, mediaType: "image/png" },
    { type: "file-data", data: PDF, mediaType: "application/pdf", filename: "paper.pdf" },
  ],
])("a model mends its code and sees media through generateText of %s", async (library, image, pdf) => {
  const shown = await shownBy("ai-sdk", library);
  expectRepair(shown, ({ value }) => value);
  expect(shown.failedEdit).toEqual({ type: "json", value: { error: NO_MATCH } });
  expect(shown.text).toEqual({ type: "text", value: MENDED });
  expect(shown.image).toEqual({ type: "content", value: [{ type: "text", text: PNG_LINE }, image] });
  expect(shown.pdf).toEqual({ type: "content", value: [{ type: "text", text: PDF_LINE }, pdf] });
});

test("a model mends its code and sees an image through pi's Agent", async () => {
  const shown = await shownBy("pi");
  expectRepair(shown, ({ content }) => JSON.parse(content[0].text));
  expect(shown.failedEdit).toEqual({ isError: true, content: [{ type: "text", text: NO_MATCH }] });
  expect(shown.text).toEqual({ isError: false, content: [{ type: "text", text: MENDED }] });
  expect(shown.image.content).toEqual([
    { type: "text", text: PNG_LINE },
    { type: "image", data: PNG, mimeType: "image/png" },
  ]);
  expect(shown.pdf.content).toEqual([{ type: "text", text: expect.stringContaining("cannot be attached") }]);
});

test("a model mends its code and sees media through TanStack's chat", async () => {
  const shown = await shownBy("tanstack");
  expectRepair(shown, JSON.parse);
  expect(JSON.parse(shown.failedEdit)).toEqual({ error: NO_MATCH });
  expect(shown.text).toBe(MENDED);
  expect(shown.image).toEqual([
    { type: "text", content: PNG_LINE },
    { type: "image", source: { type: "data", value: PNG, mimeType: "image/png" } },
  ]);
  expect(shown.pdf).toEqual([
    { type: "text", content: PDF_LINE },
    { type: "document", source: { type: "data", value: PDF, mimeType: "application/pdf" } },
  ]);
});
