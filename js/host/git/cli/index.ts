import { UsageError } from "../../base/command-line.js";
import { messageOf } from "../../base/errors.js";
import type { GitCliInput } from "../../workspace/clients/git.js";
import { GitError } from "../errors.js";
import type { Lent, Printed } from "../messages.js";
import type { Call } from "../repo/repository.js";
import { lines } from "../repo/text.js";
import { addCommands } from "./add.js";
import { applyCommands } from "./apply.js";
import { Arguments, splitGlobals } from "./arguments.js";
import { blameCommands } from "./blame.js";
import { branchCommands } from "./branch.js";
import { checkoutCommands } from "./checkout.js";
import { type Command, type Outcome, Place, Refusal } from "./command.js";
import { commitCommands } from "./commit.js";
import { configCommands } from "./config.js";
import { createCommands } from "./create.js";
import { diffCommands } from "./diff.js";
import { fetchCommands } from "./fetch.js";
import { grepCommands } from "./grep.js";
import { InputFiles, Lack } from "./input-files.js";
import { logCommands } from "./log.js";
import { listCommands } from "./ls-files.js";
import { mergeCommands } from "./merge.js";
import { moveCommands } from "./move.js";
import { namingCommands } from "./naming.js";
import { objectCommands } from "./objects.js";
import { pickCommands } from "./pick.js";
import { pullCommands } from "./pull.js";
import { pushCommands } from "./push.js";
import { rebaseCommands } from "./rebase.js";
import { reflogCommands } from "./reflog.js";
import { refCommands } from "./refs.js";
import { remoteCommands } from "./remotes.js";
import { removeCommands } from "./remove.js";
import { resetCommands } from "./reset.js";
import { stashCommands } from "./stash.js";
import { statusCommands } from "./status.js";
import { tagCommands } from "./tag.js";

const ALIASES = new Map([
  ["--help", "help"],
  ["-h", "help"],
  ["--version", "version"],
]);

const help: Command = {
  usage: "[<command>]",
  readsOnly: true,
  standalone: true,
  async run({ args }) {
    const [name] = args.operands([], 1);
    if (name !== undefined) return usageOf(name);
    const rows = [...COMMANDS].map(([each, { usage }]) => `   ${each} ${usage}`.trimEnd());
    return lines([
      "usage: git [-C <path>] [-c <name>=<value>] [--no-pager] <command> [<args>]",
      "",
      "Commands:",
      ...rows.sort(),
    ]);
  },
};

const version: Command = {
  usage: "",
  readsOnly: true,
  standalone: true,
  async run({ args }) {
    args.operands([]);
    return "git version workcell\n";
  },
};

export const COMMANDS: ReadonlyMap<string, Command> = new Map(
  Object.entries({
    ...createCommands,
    ...remoteCommands,
    ...diffCommands,
    ...logCommands,
    ...blameCommands,
    ...namingCommands,
    ...objectCommands,
    ...applyCommands,
    ...grepCommands,
    ...rebaseCommands,
    ...configCommands,
    ...fetchCommands,
    ...pullCommands,
    ...pushCommands,
    ...addCommands,
    ...commitCommands,
    ...listCommands,
    ...moveCommands,
    ...removeCommands,
    ...resetCommands,
    ...statusCommands,
    ...branchCommands,
    ...checkoutCommands,
    ...mergeCommands,
    ...pickCommands,
    ...reflogCommands,
    ...stashCommands,
    ...tagCommands,
    ...refCommands,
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

/** How a command line that threw ends. */
export function failureOf(error: unknown): Printed {
  if (error instanceof Lack) return { stdout: "", stderr: "", exitCode: 128, lacks: error.input };
  const message = messageOf(error).trimEnd().replace(/\S+/g, withoutSecrets);
  if (error instanceof Refusal)
    return { stdout: error.stdout, stderr: message && `${message}\n`, exitCode: error.exitCode };
  if (error instanceof UsageError) return { stdout: "", stderr: `error: ${message}\n`, exitCode: 129 };
  return { stdout: "", stderr: `fatal: ${message}\n`, exitCode: 128 };
}

function printed(outcome: Outcome): Printed {
  if (typeof outcome === "string" || outcome instanceof Uint8Array) return printed({ stdout: outcome });
  const { stdout = "", stderr = "", exitCode = 0 } = outcome;
  return { stdout, stderr, exitCode };
}

/** `call.dir` is the working directory, after any `-C`. */
export async function runCommandLine(
  given: Call,
  input: GitCliInput & { lent?: Lent },
  canWrite: boolean,
): Promise<Printed> {
  const { settings, rest } = splitGlobals(input.argv);
  const call = { ...given, settings };
  const [first = "help", ...words] = rest;
  const name = ALIASES.get(first) ?? first;
  const command = commandNamed(name);
  const flags = command.flags ?? [];
  const args = new Arguments(words, [...flags, "-h|--help"]);
  if (args.mistake) throw new UsageError(`${args.mistake}\n${usageOf(name)}`);
  if (args.has("--help")) return printed(usageOf(name));
  const { readsOnly } = command;
  if (!canWrite && !(typeof readsOnly === "function" ? readsOnly(args) : readsOnly)) {
    throw new GitError("EACCES", `git ${name} needs write access, but this backend is read-only.`);
  }
  const place = command.standalone ? new Place(call.dir) : await Place.find(call);
  const { env, stdin = "", lent } = input;
  const inputs = new InputFiles(call.files, place.cwd, stdin, lent);
  return printed(
    (await command.run({ call: { ...call, dir: place.dir, cwd: place.cwd }, args, place, env, inputs })) ??
      "",
  );
}
