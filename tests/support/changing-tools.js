// The tools that change files, over a real workspace.
const { createAITools } = require("workcell/tools/ai-sdk");
const { workspaceOpener } = require("./scripted-backend.js");

/** Gives a function that opens a workspace with `files`, and the executor of each of its tools. */
function toolsOpener() {
  const open = workspaceOpener();
  return async (files = {}, options = {}) => {
    const workspace = open();
    const { fs } = workspace;
    await fs.mkdir("/workspace", { recursive: true });
    for (const [path, content] of Object.entries(files)) await fs.writeFile(path, content);
    const bytesOf = async (path) => Buffer.from(await new Response(await fs.readFile(path)).arrayBuffer());
    const textOf = async (path) => (await bytesOf(path)).toString();
    return { workspace, fs, bytesOf, textOf, ...executors(createAITools({ workspace, ...options })) };
  };
}

function executors(tools) {
  const bound = ([name, tool]) => [name, (input) => tool.execute(input, { toolCallId: "1", messages: [] })];
  return Object.fromEntries(Object.entries(tools).map(bound));
}

module.exports = { executors, toolsOpener };
