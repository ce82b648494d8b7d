const { createGitClient } = require("workcell/git");
const { createGitModule } = require("workcell/modules/git");
const { ADA } = require("./git-cli.js");
const { main, openWith, returned } = require("./guest.js");

const CALLER = main(
  `return git[input.name](...input.args).catch(({ message, code }) => ({ message, code }));`,
  `import * as git from "ws:git";`,
);

/** A workspace that holds these entries, and whose guests have `ws:git`. */
function openWithGit(entries, moduleOptions, backendOptions, git = createGitClient()) {
  const modules = { "ws:git": createGitModule(moduleOptions) };
  return openWith(entries, { ...backendOptions, modules }, { git, defaultGitIdentity: ADA });
}

/** What a guest gets from one export of `ws:git`: the answer, or the rejection's message and code. */
function callGit(workspace, name, ...args) {
  return returned(workspace, CALLER, { input: { name, args } });
}

module.exports = { callGit, openWithGit };
