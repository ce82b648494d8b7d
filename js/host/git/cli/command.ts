import { posix } from "node:path";
import type { Flag } from "../../base/command-line.js";
import type { GitCliInput } from "../../workspace/clients/git.js";
import { PathspecNotFoundError } from "../errors.js";
import { type Call, findGitdir } from "../repo/repository.js";
import type { Arguments } from "./arguments.js";
import type { InputFiles } from "./input-files.js";

export interface Invocation {
  /** Its `dir` is the top of the repository, or the working directory for a standalone command. */
  call: Call;
  args: Arguments;
  place: Place;
  env: GitCliInput["env"];
  inputs: InputFiles;
}

/** What is printed on stdout, or more. Changes are kept whatever the exit code. To refuse, and keep none, throw. */
export type Outcome =
  string | Uint8Array | { stdout?: string | Uint8Array; stderr?: string; exitCode?: number };

/** A refusal with git's own exit code. The message is all of stderr. */
export class Refusal extends Error {
  constructor(
    readonly exitCode: number,
    message: string,
    readonly stdout = "",
  ) {
    super(message);
  }
}

export interface Command {
  /** What follows the subcommand's name in its usage line. */
  usage: string;
  flags?: readonly Flag[];
  /** Set when the subcommand has no use for the repository around the working directory. */
  standalone?: true;
  /** Set when the command line writes nothing, so that a caller without write access may run it. */
  readsOnly?: true | ((args: Arguments) => boolean);
  // biome-ignore lint/suspicious/noConfusingVoidType: most subcommands print nothing, and return nothing.
  run(invocation: Invocation): Promise<Outcome | void>;
}

export type Commands = Readonly<Record<string, Command>>;

/** The working directory, and the repository that it is in. */
export class Place {
  constructor(
    readonly cwd: string,
    /** The top of the repository. */
    readonly dir: string = cwd,
  ) {}

  /** Outside any repository the top is `cwd` itself, which then fails to open. */
  static async find({ files, dir: cwd }: Call): Promise<Place> {
    // A mistyped directory must not aim the command at the repository around it.
    if (!(await files.stat(cwd))?.isDirectory) return new Place(cwd);
    for (let at = cwd; ; at = posix.dirname(at)) {
      if ((await files.lstat(posix.join(at, ".git"))) || (await findGitdir(files, at)))
        return new Place(cwd, at);
      if (at === files.root) return new Place(cwd);
    }
  }

  /** The client's spelling of a path that the user typed. */
  fromTop(typed: string): string {
    if (typed === "") throw new PathspecNotFoundError(typed);
    return posix.relative(this.dir, posix.resolve(this.cwd, typed)) || ".";
  }

  /** The same for a list, in which no path means no limit. */
  limit(typed: readonly string[]): string[] | undefined {
    return typed.length > 0 ? typed.map((path) => this.fromTop(path)) : undefined;
  }

  /** The user's spelling of a path that the client gave. */
  fromCwd(path: string): string {
    return posix.relative(this.cwd, posix.join(this.dir, path));
  }
}
