// `git` in the shell.
//
// A call holds its repository's turn, so it cannot wait for input: `git diff | git apply` would never end. A
// subcommand that lacks an input gives up, changing nothing, and is run again once the shell has supplied it.

import { onTreeOf } from "../backends/javascript/module-arguments.js";
import type { HostedCall, HostedCommand } from "../backends/shell/hosted.js";
import type { GitClient, GitCliInput } from "../workspace/clients/git.js";
import { confineInput, GuestRules } from "./guest.js";
import type { Confinement } from "./isolate.js";
import { type Lent, type Printed, printedFailure } from "./messages.js";

const MAX_STDIN_BYTES = 16 * 2 ** 20;
/** The client pays these no heed, so a script that sets one would change what it meant to spare. */
const PLACE_VARIABLES = [
  "GIT_DIR",
  "GIT_WORK_TREE",
  "GIT_INDEX_FILE",
  "GIT_OBJECT_DIRECTORY",
  "GIT_COMMON_DIR",
];

export type Print = (input: GitCliInput, lent: Lent, confinement: Confinement) => Promise<Printed>;

async function inputOf(name: string, { stdin, readFile }: HostedCall): Promise<string | null> {
  if (!["-", "/dev/stdin", "/dev/fd/0"].includes(name))
    return (await readFile(name))?.toString("base64") ?? null;
  const pieces: Uint8Array[] = [];
  let length = 0;
  for await (const piece of stdin) {
    length += piece.length;
    if (length > MAX_STDIN_BYTES) throw new Error("stdin exceeds 16 MiB. Name a file in the workspace.");
    pieces.push(piece);
  }
  return Buffer.concat(pieces).toString("base64");
}

export function shellCommand(
  client: GitClient,
  print: Print,
  allowNetwork: boolean | readonly string[],
): HostedCommand {
  const rules = new GuestRules(
    allowNetwork,
    "the shell's git.allowNetwork option, and is never allowed in a guest's child process",
  );

  async function run(argv: string[], call: HostedCall): Promise<Printed> {
    const variable = PLACE_VARIABLES.find((name) => name in call.env);
    if (variable) throw new Error(`${variable} is not supported`);
    rules.check(argv, { git: client });
    const input = await confineInput({ argv, cwd: call.cwd, env: call.env }, call.host);
    const confinement = await rules.confinementFor(call.host);
    const lent: Lent = {};
    for (;;) {
      const printed = await print(input, lent, confinement);
      if (printed.lacks === undefined) return printed;
      lent[printed.lacks] = await inputOf(printed.lacks, call);
    }
  }

  return async (argv, call) => {
    const running = onTreeOf(call.host, () => run(argv, call));
    const { stdout, stderr, exitCode } = await running.catch(printedFailure);
    await call.write("stdout", stdout);
    await call.write("stderr", stderr);
    return exitCode;
  };
}
