// The rules for git in a guest's name, which `ws:git` and the shell's command share.

import type { HostCallContext } from "../backends/javascript/types.js";
import { codedError } from "../base/errors.js";
import type { HostList } from "../native/generated.js";
import { refuseInDryRun } from "../workspace/acting.js";
import { hostsOf } from "../workspace/clients/allow-network.js";
import type { GitClient, GitCliInput } from "../workspace/clients/git.js";
import { splitGlobals } from "./cli/arguments.js";
import type { Confinement } from "./isolate.js";
import { directoryFor } from "./repo/urls.js";

/** The method by which a client of `createGitClient` gives itself for a guest. */
export const CONFINE = Symbol("confine");

export type ConfinableClient = GitClient & { [CONFINE]?: (confinement: Confinement) => GitClient };

/** Reading `git` may build the client, which a refusal does not need. */
type GitHost = { readonly git: ConfinableClient };

const NETWORK_COMMANDS = ["clone", "fetch", "pull", "push", "ls-remote", "submodule"];
const PATH_OVERRIDE = /^(--git-dir|--work-tree)(=|$)/;

/** Confines a path that may be missing. It is joined as typed, so that `link/..` is judged too. */
function confineFrom(context: HostCallContext, from: string, path: string): Promise<string> {
  return context.resolvePath(path.startsWith("/") ? path : `${from}/${path}`, { allowMissing: true });
}

/** Every word of a command line that could name the directory of a new repository. */
function newDirectories([name, ...words]: readonly string[]): string[] {
  if (name !== "init" && name !== "clone") return [];
  const paths = words.filter((word) => !word.startsWith("-") || words.includes("--"));
  return paths.map((word) =>
    URL.canParse(word) ? (directoryFor(word, words.includes("--bare")) ?? ".") : word,
  );
}

export class GuestRules {
  readonly #network: boolean | HostList;
  readonly #networkOption: string;

  /** `networkOption` completes "which needs". */
  constructor(allowNetwork: boolean | readonly string[], networkOption: string) {
    this.#network = hostsOf(allowNetwork) ?? allowNetwork === true;
    this.#networkOption = networkOption;
  }

  requireNetwork(command: string, host: GitHost): void {
    if (typeof this.#network === "object" && !host.git[CONFINE]) {
      throw codedError("ENOTSUP", "Only the client of createGitClient can keep to a list in allowNetwork.");
    }
    if (this.#network) return;
    throw codedError("EACCES", `git ${command} uses the network, which needs ${this.#networkOption}.`);
  }

  async confinementFor(context: HostCallContext): Promise<Confinement> {
    const root = await context.resolvePath(".", { allowMissing: true });
    return {
      root,
      canWrite: context.access === "read-write",
      signal: context.signal,
      network: this.#network,
    };
  }

  /** Throws for a command line that a guest may not run. Its directories are left to `confineInput`. */
  check(argv: readonly string[], host: GitHost): void {
    const { rest } = splitGlobals(argv);
    const [command = "help"] = rest;
    const takesC = ["grep", "switch"].includes(command);
    const before = argv.slice(0, argv.length - rest.length);
    if (
      before.filter((word) => word === "-C").length > 1 ||
      rest.some((word) => PATH_OVERRIDE.test(word) || (word.startsWith("-C") && !takesC))
    ) {
      throw codedError("EACCES", "git path overrides are not allowed. Give cwd, or one leading -C <path>.");
    }
    if (command === "push") refuseInDryRun("git push");
    if (NETWORK_COMMANDS.includes(command)) this.requireNetwork(command, host);
  }
}

/** Gives the input with `-C` folded into `cwd`, or rejects if one of its directories is out of bounds. */
export async function confineInput(input: GitCliInput, context: HostCallContext): Promise<GitCliInput> {
  const { directory, settings, rest } = splitGlobals(input.argv);
  const cwd = await confineFrom(context, input.cwd || ".", directory);
  for (const path of newDirectories(rest)) await confineFrom(context, cwd, path);
  return { ...input, argv: [...settings.flatMap((setting) => ["-c", setting.join("=")]), ...rest], cwd };
}
