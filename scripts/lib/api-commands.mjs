// Lists the subcommands and flags of the three command lines, from the tables that their parsers read.
import { createRequire } from "node:module";
import { join } from "node:path";
import { ROOT } from "./commands.mjs";

const require = createRequire(join(ROOT, "dist/host/"));

function workcellCommands(name, target) {
  if (target.commands) {
    const keys = Object.keys(target.commands).sort();
    return keys.flatMap((key) => workcellCommands(`${name} ${key}`, target.commands[key]()));
  }
  const flags = Object.entries(target.flags).map(([key, { value, multiple, required }]) =>
    [`--${key}`, value && "<value>", multiple && "multiple", required && "required"]
      .filter(Boolean)
      .join(" "),
  );
  return [{ usage: [name, ...target.operands].join(" "), flags }];
}

function gitCommands() {
  const { COMMANDS } = require("./git/cli/index.js");
  const describe = ([name, { usage, flags = [] }]) => ({ usage: `git ${name} ${usage}`.trimEnd(), flags });
  return [...COMMANDS].sort(([one], [other]) => (one < other ? -1 : 1)).map(describe);
}

function artifactsCommands() {
  const { synopsis } = require("./artifacts/cli/arguments.js");
  const { COMMANDS } = require("./artifacts/cli/commands.js");
  const names = Object.keys(COMMANDS).sort();
  return names.map((name) => {
    const words = synopsis(COMMANDS[name]);
    const operands = words.splice(0, COMMANDS[name].operands.length);
    return { usage: ["artifacts", name, ...operands].join(" "), flags: words };
  });
}

/** Gives `{ usage, flags }` for each subcommand of `workcell`, `git.cli` and the Artifacts client's `cli`. */
export function describeCommands() {
  const { workcell } = require("./cli/commands.js");
  return [...workcellCommands("workcell", workcell), ...gitCommands(), ...artifactsCommands()];
}
