// What providers refuse in a schema, and what they do with an attachment.
const { createPiTools } = require("workcell/tools/pi-ai");
const { outputOf } = require("../support/application.js");
const { scriptedBackend, workspaceOpener } = require("../support/scripted-backend.js");

const open = workspaceOpener();
const PDF = Buffer.from("%PDF-1.7\n");

function keywordsIn({ properties = {}, items, anyOf = [], additionalProperties, ...keywords }) {
  const inner = [...Object.values(properties), items, additionalProperties, ...anyOf];
  return [
    ...Object.keys(keywords),
    ...inner.filter((schema) => typeof schema === "object").flatMap(keywordsIn),
  ];
}

test("schemas keep to the keywords that Gemini knows, and strict ones to those that Anthropic does", () => {
  const { fs, runtime, checkpoints } = open({ backends: [scriptedBackend(undefined, { callable: true })] });
  const workspace = { fs, runtime, checkpoints, assets: { share() {} } };
  const plain = ["type", "description", "required", "enum", "default"];
  const bounds = ["minimum", "maximum", "minLength", "maxLength", "minItems", "maxItems"];
  const { tools } = createPiTools({ workspace, checkpoints: true });
  expect(tools).toHaveLength(12);
  for (const { name, parameters, constrainedSampling } of tools) {
    const known = constrainedSampling ? plain : [...plain, ...bounds];
    expect([name, keywordsIn(parameters).filter((keyword) => !known.includes(keyword))]).toEqual([name, []]);
  }
});

test.each([
  ["ai-sdk", "ai", "value"],
  ["ai-sdk", "ai-v6", "value"],
  ["tanstack", "", ""],
])("a provider that turns a result into text gets no base64 (%s %s)", async (agent, library, field) => {
  const printed = await outputOf(
    `const { converse } = await import(${JSON.stringify(require.resolve(`./agents/${agent}.mjs`))});
    const workspace = new Workspace();
    await workspace.fs.writeFile("/a.pdf", ${JSON.stringify(`${PDF}`)});
    const [shown] = await converse(workspace, [["read", { path: "/a.pdf" }]], "${library}");
    const parts = shown["${field}"] ?? shown;
    console.log(JSON.stringify({ asText: JSON.stringify(parts), inMessage: JSON.stringify({ parts }) }));
    await workspace.close();`,
    "module",
  );
  const { asText, inMessage } = JSON.parse(printed);
  expect(asText).toContain("cannot be attached");
  expect(asText).not.toContain(PDF.toString("base64"));
  expect(inMessage).toContain(PDF.toString("base64"));
});

test("with media: false nothing is attached", async () => {
  const workspace = open();
  await workspace.fs.writeFile("/a.gif", "GIF89a\0\0");
  const call = { id: "1", name: "read", arguments: { path: "/a.gif" } };
  const { content } = await createPiTools({ workspace, media: false }).execute(call);
  expect(content).toEqual([{ type: "text", text: expect.stringMatching(/image\/gif.*cannot be attached/) }]);
});
