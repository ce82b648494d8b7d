import { posix } from "node:path";
import { UsageError } from "../../base/command-line.js";
import { messageOf } from "../../base/errors.js";
import type { GitCliInput, GitCliResult } from "../../workspace/clients/git.js";
import { METHODS } from "../commands/index.js";
import type { Call } from "../repo/repository.js";
import { Arguments, splitDirectory } from "./arguments.js";
import { type Command, type GitMethods, type Outcome, Place, Refusal } from "./command.js";
import { createCommands } from "./create.js";
import { lines } from "./format.js";
import { historyCommands } from "./history.js";
import { checkCliInput } from "./input.js";
import { plumbingCommands } from "./plumbing.js";
import { refCommands } from "./refs.js";
import { remoteCommands } from "./remotes.js";
import { worktreeCommands } from "./worktree.js";

const ALIASES = new Map([
  ["--help", "help"],
  ["-h", "help"],
  ["--version", "version"],
]);

const help: Command = {
  usage: "[<command>]",
  standalone: true,
  async run({ args }) {
    const [name] = args.operands([], 1);
    if (name !== undefined) return usageOf(name);
    const rows = [...COMMANDS].map(([each, { usage }]) => `   ${each} ${usage}`.trimEnd());
    return lines(["usage: git [-C <path>] <command> [<args>]", "", "Commands:", ...rows.sort()]);
  },
};

const version: Command = {
  usage: "",
  standalone: true,
  async run({ args }) {
    args.operands([]);
    return "git version workcell (isomorphic-git)\n";
  },
};

const COMMANDS: ReadonlyMap<string, Command> = new Map(
  Object.entries({
    ...createCommands,
    ...worktreeCommands,
    ...historyCommands,
    ...refCommands,
    ...remoteCommands,
    ...plumbingCommands,
    help,
    version,
  }),
);

function commandNamed(name: string): Command {
  const command = COMMANDS.get(name);
  if (command) return command;
  if (name.startsWith("-")) throw new UsageError(`unknown option '${name.split("=", 1)}'`);
  throw new Refusal(1, `git: '${name}' is not a supported git command. See 'git help'.`);
}

function usageOf(name: string): string {
  return lines([`usage: git ${name} ${commandNamed(name).usage}`.trimEnd()]);
}

/** Drops the user, password and query of a word that is a URL. */
function withoutSecrets(word: string): string {
  const start = word.indexOf("://") + 3;
  if (start < 3) return word;
  return (
    word.slice(0, start) + word.slice(Math.max(start, word.lastIndexOf("@") + 1)).replace(/\?[^'"]*/, "")
  );
}

function failure(speaker: string, error: unknown): GitCliResult {
  const message = messageOf(error).trimEnd().replace(/\S+/g, withoutSecrets);
  if (error instanceof Refusal)
    return { stdout: error.stdout, stderr: message && `${message}\n`, exitCode: error.exitCode };
  if (error instanceof UsageError) return { stdout: "", stderr: `${speaker}: ${message}\n`, exitCode: 129 };
  return { stdout: "", stderr: `fatal: ${message}\n`, exitCode: 128 };
}

function finished(outcome: Outcome): GitCliResult {
  if (typeof outcome === "string" || outcome instanceof Uint8Array) return finished({ stdout: outcome });
  const { stdout = "", stderr = "", exitCode = 0 } = outcome;
  return { stdout: Buffer.from(stdout).toString(), stderr, exitCode };
}

/** Runs one git command line with the client's methods. It never rejects. */
export async function runGitCli(call: Call, input: GitCliInput): Promise<GitCliResult> {
  const git = Object.fromEntries(
    Object.entries(METHODS).map(([name, run]) => [
      name,
      (options: { dir: string }) => run({ ...call, dir: options.dir }, options as never),
    ]),
  ) as unknown as GitMethods;
  let speaker = "git";
  try {
    try {
      checkCliInput(input);
    } catch (error) {
      throw new UsageError(messageOf(error));
    }
    const { directory = ".", rest } = splitDirectory(input.argv);
    const [first = "help", ...words] = rest;
    const name = ALIASES.get(first) ?? first;
    const command = commandNamed(name);
    speaker = `git ${name}`;
    const args = new Arguments(words, [...(command.flags ?? []), "-h|--help"]);
    if (args.mistake) throw new UsageError(args.mistake);
    if (args.has("--help")) return finished(usageOf(name));
    const cwd = posix.resolve("/", input.cwd ?? ".", directory);
    const place = command.standalone ? new Place(cwd) : await Place.find(git, cwd);
    const outcome = await command.run({
      git,
      call: { ...call, dir: place.dir, env: input.env },
      args,
      place,
      env: input.env,
      stdin: input.stdin ?? "",
    });
    return finished(outcome ?? "");
  } catch (error) {
    await call.files.rollBack();
    return failure(speaker, error);
  }
}
