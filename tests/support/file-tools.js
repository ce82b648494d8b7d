// The file tools over a new workspace, as functions that validate their input as an agent library does.
const { Workspace } = require("workcell");
const { createAITools } = require("workcell/tools/ai-sdk");
const { addEntries } = require("./files.js");

function callable(tools) {
  const call = (tool) => async (input) => tool.execute(tool.inputSchema.parse(input), {});
  return Object.fromEntries(Object.entries(tools).map(([name, tool]) => [name, call(tool)]));
}

async function toolsOver(entries, options = {}, workspaceOptions = {}) {
  const workspace = new Workspace(workspaceOptions);
  await addEntries(workspace.fs, entries);
  const tools = createAITools({ workspace, ...options });
  return { workspace, tools, ...callable(tools) };
}

/** Matches a tool's failure that says `words`. */
const failure = (words) => ({ error: expect.stringContaining(words) });

module.exports = { callable, failure, toolsOver };
