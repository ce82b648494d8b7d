import type { Command, CommandGroup, Flag } from "./command.js";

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
  return flag.value ? `--${key} <${flag.value}>` : `--${key}`;
}

function section(title: string, rows: Row[]): string {
  const width = Math.max(...rows.map(([term]) => term.length));
  return [`${title}:`, ...rows.map(([term, meaning]) => `  ${term.padEnd(width)}  ${meaning}`)].join("\n");
}

function page(usage: string, summary: string, sections: string[]): string {
  return `${[`Usage: ${usage}`, summary, ...sections].join("\n\n")}\n`;
}
