import { parseArgs } from "node:util";
import type { Command, Flag, FlagTable, FlagValues } from "./command.js";
import { UsageError } from "./usage-error.js";

export interface Arguments {
  flags: FlagValues<FlagTable>;
  operands: string[];
}

/** Checks `args` against what the command declares. `name` is how it was called, such as `workcell fs ls`. */
export function parseArguments(name: string, command: Command, args: string[]): Arguments {
  const declared = Object.entries(command.flags);
  const options = Object.fromEntries(
    declared.map(([key, flag]) => [key, { type: flag.value ? "string" : "boolean" } as const]),
  );
  // Strict parsing would word its own refusals, over several lines.
  const { tokens, positionals: operands } = parseArgs({ args, options, strict: false, tokens: true });

  const given = new Map(declared.map(([key]) => [key, [] as string[]]));
  for (const token of tokens) {
    if (token.kind !== "option") continue;
    const values = given.get(token.name);
    const flag = command.flags[token.name];
    if (!values || !flag) throw new UsageError(`Unknown flag ${token.rawName}. See "${name} --help".`);
    checkValue(token, flag);
    values.push(token.value ?? "");
  }
  const flags = declared.map(([key, flag]) => [key, settle(key, flag, given.get(key) ?? [])]);
  checkOperands(name, command.operands, operands);
  return { flags: Object.fromEntries(flags), operands };
}

function checkValue(token: { rawName: string; value?: string; inlineValue?: boolean }, flag: Flag): void {
  const { rawName, value, inlineValue } = token;
  if (!flag.value) {
    if (value !== undefined) throw new UsageError(`${rawName} takes no value. Leave out "=${value}".`);
  } else if (!value || (!inlineValue && value.startsWith("--"))) {
    throw new UsageError(`${rawName} needs a value. Write ${rawName} <${flag.value}>.`);
  }
}

function settle(key: string, flag: Flag, values: string[]): string[] | string | boolean | undefined {
  if (!flag.value) return values.length > 0;
  if (flag.multiple) return values;
  if (values.length > 1) throw new UsageError(`--${key} is given ${values.length} times. Keep one.`);
  if (flag.required && values.length === 0) throw new UsageError(`Add --${key} <${flag.value}>.`);
  return values[0];
}

function checkOperands(name: string, declared: readonly string[], operands: string[]): void {
  const usage = `Write "${[name, ...declared].join(" ")}".`;
  const missing = declared.filter((operand) => operand.startsWith("<"))[operands.length];
  if (missing) throw new UsageError(`${missing} is missing. ${usage}`);
  if (operands.includes("")) throw new UsageError(`An argument is empty. ${usage}`);
  const extra = operands[declared.length];
  if (extra !== undefined) throw new UsageError(`Unexpected argument ${JSON.stringify(extra)}. ${usage}`);
}
