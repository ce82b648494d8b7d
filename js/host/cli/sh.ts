import { UsageError } from "../base/command-line.js";
import { sh } from "../base/shell.js";
import { defineCommand } from "./command.js";
import { follow } from "./run/follow.js";
import { type Entry, readEntry } from "./run/input.js";
import { printLive } from "./run/output.js";
import { planSandbox, SANDBOX_FLAGS, SHELL_ID } from "./sandbox-flags.js";

async function scriptOf(text: string | undefined, [file, ...args]: string[]): Promise<Entry> {
  if (text !== undefined && file === undefined) return { name: "-c", source: text, language: undefined };
  if (text !== undefined || file === undefined) {
    throw new UsageError(
      'Give either a script or a file. Write "workcell sh -c <script>" or "workcell sh <file>".',
    );
  }
  const entry = await readEntry(file);
  // On the first line, so that the numbers of the others stay.
  return args.length > 0 ? { ...entry, source: sh`set -- ${args}; ` + entry.source } : entry;
}

export const command = defineCommand({
  summary: 'Run a bash script from -c or a file, or from stdin for "-", and exit with its code',
  operands: ["[file | -]", "[arguments...]"],
  flags: { command: { short: "c", value: "script", help: "Run this, and no file" }, ...SANDBOX_FLAGS },

  async run(flags, operands) {
    const open = planSandbox(flags, { output: false });
    const entry = await scriptOf(flags.command, operands);
    return await follow(open(), flags, entry, {
      options: { backend: SHELL_ID },
      readsStdin: operands[0] !== "-",
      passesSignal: true,
      print: (run) => printLive(run, entry.name, false),
    });
  },
});
