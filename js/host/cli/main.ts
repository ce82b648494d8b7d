#!/usr/bin/env node
import { UsageError } from "../base/command-line.js";
import { messageOf } from "../base/errors.js";
import type { Command, CommandGroup } from "./command.js";
import { commandHelp, groupHelp, parseArguments } from "./command.js";
import { workcell } from "./commands.js";
import { ClosedPipe, report, write } from "./terminal.js";

const HELP_FLAGS = ["--help", "-h"];

async function print(text: string): Promise<number> {
  await write(process.stdout, text);
  return 0;
}

async function dispatch(name: string, target: Command | CommandGroup, args: string[]): Promise<number> {
  if ("run" in target) {
    const beforeOperands = args.includes("--") ? args.slice(0, args.indexOf("--")) : args;
    if (beforeOperands.some((arg) => HELP_FLAGS.includes(arg))) return print(commandHelp(name, target));
    const { flags, operands } = parseArguments(name, target, args);
    return await target.run(flags, operands);
  }
  const [word = "", ...rest] = args;
  if (HELP_FLAGS.includes(word)) return print(groupHelp(name, target));
  if (word === "--version") return print(`${require("../../../package.json").version}\n`);
  const load = Object.hasOwn(target.commands, word) ? target.commands[word] : undefined;
  if (load) return await dispatch(`${name} ${word}`, load(), rest);
  const problem = word && !word.startsWith("-") ? `Unknown command "${word}"` : "A command must come first";
  const choices = Object.keys(target.commands).join(" | ");
  throw new UsageError(`${problem}. Write "${name} ${choices}", or see "${name} --help".`);
}

// A failed write is reported to its own callback. Unheard, the event would also end the process with a stack.
for (const stream of [process.stdout, process.stderr]) stream.on("error", () => {});

dispatch("workcell", workcell, process.argv.slice(2)).then(
  (code) => {
    process.exitCode = code;
  },
  (error: unknown) => {
    if (error instanceof ClosedPipe) return;
    report(messageOf(error));
    process.exitCode = error instanceof UsageError ? 2 : 1;
  },
);
