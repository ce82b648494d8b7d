import { CommandLine, UsageError } from "../base/command-line.js";

// What a command declares. The same declaration drives parsing and `--help`.

export interface Flag {
  /** Names the flag's value in the help. A flag without one is a switch. */
  readonly value?: string;
  /** A letter that stands for it after one dash. */
  readonly short?: string;
  readonly multiple?: true;
  readonly required?: true;
  readonly help: string;
}

/** By name, without the dashes. */
export type FlagTable = Readonly<Record<string, Flag>>;

type ValueOf<Declared extends Flag> = Declared extends { multiple: true }
  ? string[]
  : Declared extends { required: true }
    ? string
    : Declared extends { value: string }
      ? string | undefined
      : boolean;

export type FlagValues<Table extends FlagTable> = { [Name in keyof Table]: ValueOf<Table[Name]> };

export interface Command<Table extends FlagTable = FlagTable> {
  readonly summary: string;
  /** As the help shows them: `<required>`, `[optional]`, or last of all `[any...]`. */
  readonly operands: readonly string[];
  readonly flags: Table;
  /** Resolves to the exit code. */
  run(flags: FlagValues<Table>, operands: string[]): Promise<number>;
}

export interface CommandGroup {
  readonly summary: string;
  /** Only the command that is asked for is loaded. */
  readonly commands: Readonly<Record<string, () => Command | CommandGroup>>;
}

/** Infers the types of `run`'s flags from the table. */
export function defineCommand<const Table extends FlagTable>(command: Command<Table>): Command {
  return command as unknown as Command;
}

const passesOn = (operands: readonly string[]) => operands.at(-1)?.endsWith("...]");

/** Checks `args` against what the command declares. `name` is how it was called, such as `workcell fs ls`. */
export function parseArguments(name: string, command: Command, args: string[]) {
  const declared = Object.entries(command.flags);
  const flagOf = (spelling: string) =>
    declared.find(([key, { short }]) => spelling === `--${key}` || spelling === `-${short}`)?.[1];
  const needsValue = (spelling: string) =>
    `${spelling} needs a value. Write ${spelling} <${flagOf(spelling)?.value}>.`;
  const spellings = declared.map(
    ([key, { short, value }]) => `${short ? `-${short}|` : ""}--${key}${value ? "=" : ""}`,
  );
  const passingOn = passesOn(command.operands) ? 'To pass it on, put "--" before it. ' : "";
  const line = new CommandLine(args, spellings, {
    unknown: (spelling) => `Unknown flag ${spelling}. ${passingOn}See "${name} --help".`,
    needsValue,
    takesNoValue: (spelling, value) => `${spelling} takes no value. Leave out "=${value}".`,
    badValue: (spelling, value, isAttached) =>
      !value || (!isAttached && value.startsWith("--")) ? needsValue(spelling) : undefined,
  });
  if (line.mistake) throw new UsageError(line.mistake);
  const flags = declared.map(([key, flag]) => [key, settle(key, flag, line)]);
  checkOperands(name, command.operands, line.words);
  return { flags: Object.fromEntries(flags), operands: line.words };
}

function settle(key: string, flag: Flag, line: CommandLine): string[] | string | boolean | undefined {
  if (!flag.value) return line.has(`--${key}`);
  const values = line.values(`--${key}`);
  if (flag.multiple) return values;
  if (values.length > 1) throw new UsageError(`--${key} is given ${values.length} times. Keep one.`);
  if (flag.required && values.length === 0) throw new UsageError(`Add --${key} <${flag.value}>.`);
  return values[0];
}

function checkOperands(name: string, declared: readonly string[], given: string[]): void {
  // The words that are passed on may be anything.
  const operands = passesOn(declared) ? given.slice(0, declared.length - 1) : given;
  const usage = `Write "${[name, ...declared].join(" ")}".`;
  const missing = declared.filter((operand) => operand.startsWith("<"))[operands.length];
  if (missing) throw new UsageError(`${missing} is missing. ${usage}`);
  if (operands.includes("")) throw new UsageError(`An argument is empty. ${usage}`);
  const extra = operands[declared.length];
  if (extra !== undefined) throw new UsageError(`Unexpected argument ${JSON.stringify(extra)}. ${usage}`);
}

type Row = [term: string, meaning: string];

const HELP_ROW: Row = ["-h, --help", "Print this help"];

export function commandHelp(name: string, command: Command): string {
  const flags = Object.entries(command.flags);
  const required = flags.filter(([, flag]) => flag.required).map(([key, flag]) => spell(key, flag));
  const optional = required.length < flags.length ? ["[flags]"] : [];
  const rows = flags.map(([key, flag]): Row => [spell(key, flag), flag.help]);
  return page([name, ...command.operands, ...required, ...optional].join(" "), command.summary, [
    section("Flags", [...rows, HELP_ROW]),
  ]);
}

export function groupHelp(name: string, group: CommandGroup): string {
  const rows = Object.entries(group.commands).map(([key, load]): Row => [key, load().summary]);
  return page(`${name} <command>`, group.summary, [
    section("Commands", rows),
    section("Flags", [HELP_ROW, ["--version", "Print workcell's version"]]),
    `"${name} <command> --help" describes a command.`,
  ]);
}

function spell(key: string, flag: Flag): string {
  return `${flag.short ? `-${flag.short}, ` : ""}--${key}${flag.value ? ` <${flag.value}>` : ""}`;
}

function section(title: string, rows: Row[]): string {
  const width = Math.max(...rows.map(([term]) => term.length));
  return [`${title}:`, ...rows.map(([term, meaning]) => `  ${term.padEnd(width)}  ${meaning}`)].join("\n");
}

function page(usage: string, summary: string, sections: string[]): string {
  return `${[`Usage: ${usage}`, summary, ...sections].join("\n\n")}\n`;
}
