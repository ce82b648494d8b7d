// `node:child_process`, whose children are runs of the workspace's shell.

import { exec, execFile, inShell } from "./buffered.js";
import { ChildProcess, start } from "./child.js";
import { callSync } from "./link.js";
import { argsAndOptions, planOf } from "./plan.js";
import { failure, refusal } from "./program.js";
import { execFileSync, spawnSync } from "./sync.js";

function spawn(file: unknown, list?: unknown, given?: unknown): ChildProcess {
  const [args, options] = argsAndOptions(list, given);
  return start(new ChildProcess(), planOf(file, args, options), options);
}

function fork(module: unknown): ChildProcess {
  const plan = planOf(`${module}`, [], {});
  let error = failure(
    "fork",
    plan,
    "ERR_NOT_SUPPORTED",
    'a child has no channel for messages. Use spawn("node", [file]).',
  );
  try {
    callSync("has", "node");
  } catch (thrown) {
    error = refusal("fork", plan, thrown);
  }
  return start(new ChildProcess(), plan, {}, error);
}

const execSync = (command: unknown, options?: unknown) =>
  execFileSync(command, [], inShell(command, options));

export default { ChildProcess, exec, execFile, execFileSync, execSync, fork, spawn, spawnSync };
