import { defineCommand } from "../command.js";
import { parsePermissions, planSandbox, SANDBOX_FLAGS } from "../sandbox-flags.js";
import { follow } from "./follow.js";
import { parseJson, readEntry } from "./input.js";
import { printLive, printResult } from "./output.js";

export const command = defineCommand({
  summary: 'Run a Node program from a file, or from stdin for "-", and print any value as JSON',
  operands: ["<file | ->", "[arguments...]"],
  flags: {
    input: { value: "json", help: "Call the default export with this" },
    json: { help: "Print only the whole result, as JSON, once the run has ended" },
    ...SANDBOX_FLAGS,
  },

  async run(flags, [file = "-", ...args]) {
    const input = parseJson("--input", flags.input, '{"n":1}');
    const open = planSandbox(flags, { output: false });
    const entry = await readEntry(file);
    return await follow(open(), flags, entry, {
      options: { input, language: entry.language, args, encoding: flags.json ? "utf8" : undefined },
      readsStdin: file !== "-",
      passesSignal: parsePermissions(flags).includes("signals"),
      print: (run) =>
        flags.json ? printResult(run, entry.name) : printLive(run, entry.name, flags.profile === "workers"),
    });
  },
});
