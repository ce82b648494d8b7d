import type { ShellSettings } from "./options.js";

/** What a model is told. `names` are those of all the commands that are present. */
export function describe({ run, commands }: ShellSettings, names: string[]): string {
  const own = [...commands].map(([name, { description }]) => `- ${description ?? name}`);
  return [
    `Runs a bash script on the workspace's files, in ${run.root} by default.`,
    "Each run is a new shell: only files last, not variables, the directory, background jobs or /tmp.",
    ...(run.permissions.includes("write") ? [] : ["The files are read-only."]),
    `Besides bash's builtins, these are all the commands: ${[...new Set(names)].sort().join(" ")}.`,
    "They take GNU's usual flags. No program can be installed.",
    ...(own.length > 0 ? ["The application's own commands:", ...own] : []),
  ].join("\n");
}
