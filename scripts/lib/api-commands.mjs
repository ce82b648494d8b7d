// Lists the subcommands and flags of the three command lines, from the tables that their parsers read.
import { createRequire } from "node:module";
import { join } from "node:path";
import { compileFunction } from "node:vm";
import { buildSync } from "esbuild";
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

/** The table is part of a program that only an isolate can run, but listing it calls nothing. */
function gitCommands() {
  const { outputFiles } = buildSync({
    entryPoints: [join(ROOT, "js/host/git/cli/index.ts")],
    write: false,
    bundle: true,
    platform: "node",
    external: ["runtime:*"],
  });
  const module = {};
  const stubbed = (name) => (name.startsWith("runtime:") ? {} : require(name));
  compileFunction(outputFiles[0].text, ["module", "require"])(module, stubbed);
  const { COMMANDS } = module.exports;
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
