// Lists the subcommands and flags of the three command lines, from the tables that their parsers read.
import { readdirSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { fail, ROOT } from "./commands.mjs";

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

/** The help has each subcommand with its operands, but only the tables have every spelling of a flag. */
async function gitCommands() {
  const tables = readdirSync(join(ROOT, "js/host/git/cli"))
    .flatMap((file) => Object.entries(require(`./git/cli/${file.replace(/\.ts$/, ".js")}`)))
    .flatMap(([name, table]) => (name.endsWith("Commands") ? [table] : []));
  const commands = Object.assign({ help: {}, version: {} }, ...tables);
  const { stdout } = await require("./git/cli/index.js").runGitCli({}, { argv: ["help"] });
  return [...stdout.matchAll(/^ +(([\w-]+).*)/gm)].map(([, usage, name]) => {
    const { flags = [] } = commands[name] ?? fail(`No table in js/host/git/cli has \`git ${name}\`.`);
    return { usage: `git ${usage}`, flags };
  });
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
export async function describeCommands() {
  const { workcell } = require("./cli/commands.js");
  return [...workcellCommands("workcell", workcell), ...(await gitCommands()), ...artifactsCommands()];
}
