import {
  checkArgumentCount,
  describedFactory,
  nonEmptyString,
  readOptions,
  requireWrite,
} from "../backends/javascript/module-arguments.js";
import type { HostCallContext, HostModuleFactory } from "../backends/javascript/types.js";
import { throwIfOverQuota } from "../base/quota.js";
import { checkInteger, checkOptionNames, checkType } from "../base/validate.js";
import { describeHosts } from "../workspace/clients/allow-network.js";
import type { GitClient } from "../workspace/clients/git.js";
import type { JsonValue } from "../workspace/runs/types.js";
import { splitGlobals } from "./cli/arguments.js";
import { CLI_OPTIONS, checkCliInput, checkStrings, checkStringTable } from "./cli/input.js";
import { CONFINE, type ConfinableClient, confineInput, GuestRules } from "./guest.js";

export interface GitModuleOptions {
  /**
   * Lets guests clone, fetch, pull and push, whatever the backend's `egress`. A list has the form and the
   * address rules of `egress.allow`. `true` admits any server, private ones included.
   * @default false
   */
  allowNetwork?: boolean | readonly string[];
}

interface GuestOptions {
  dir: string;
  ref: string;
  to: string;
  url: string;
  corsProxy: string;
  paths: string[];
  depth: number;
  singleBranch: boolean;
  noTags: boolean;
  headers: Record<string, string>;
}

const checkString = (name: string, value: unknown) => checkType(name, value, "string");
const checkBoolean = (name: string, value: unknown) => checkType(name, value, "boolean");

const CHECKS: Record<keyof GuestOptions, (name: string, value: unknown) => void> = {
  dir: checkString,
  ref: checkString,
  to: checkString,
  url: checkString,
  corsProxy: checkString,
  paths: checkStrings,
  depth: (name, value) => checkInteger(name, value, 0),
  singleBranch: checkBoolean,
  noTags: checkBoolean,
  headers: checkStringTable,
};

function guestOptions<Name extends keyof GuestOptions>(call: string, args: JsonValue[], known: Name[]) {
  checkArgumentCount(call, args, 1);
  const options = readOptions(call, args[0], known);
  for (const name of known) if (name in options) CHECKS[name](name, options[name]);
  return options as Partial<Pick<GuestOptions, Name>>;
}

function describe(allowNetwork: boolean | readonly string[]): string {
  return [
    "Git for the workspace's files. Every function is async, and `dir` and `cwd` default to the root.",
    "`status({ dir? })` gives `{ path, index, worktree }[]`,",
    "`diff({ dir?, ref?, to?, paths? })` a unified patch,",
    "and `log({ dir?, ref?, depth? })` commits, newest first.",
    "`clone({ url, dir?, ref?, depth?, paths?, headers? })` copies a repository over HTTP(S).",
    "`cli({ argv, cwd?, env?, stdin? })` runs a subcommand and gives `{ stdout, stderr, exitCode }`;",
    '`argv: ["help"]` lists them.',
    `Network commands (clone, fetch, pull, push) are ${allowNetwork ? "allowed" : "not allowed"}${describeHosts(allowNetwork)}.`,
  ].join(" ");
}

/** The `ws:git` module: the workspace's git client, kept inside the backend's root. */
export function createGitModule(options: GitModuleOptions = {}): HostModuleFactory {
  checkOptionNames("createGitModule", options, ["allowNetwork"]);
  const { allowNetwork = false } = options;
  const rules = new GuestRules(allowNetwork, "the module's allowNetwork option");

  return describedFactory(describe(allowNetwork), (host) => {
    async function clientFor(context: HostCallContext): Promise<GitClient> {
      const client: ConfinableClient = host.git;
      const confinement = await rules.confinementFor(context);
      // A client that the application wrote has file access of its own.
      return client[CONFINE]?.(confinement) ?? client;
    }

    const reader =
      (method: "status" | "diff" | "log", known: (keyof GuestOptions)[]) =>
      async (args: JsonValue[], context: HostCallContext) => {
        const given = guestOptions(method, args, ["dir", ...known]);
        const dir = await context.resolvePath(given.dir ?? ".");
        return (await clientFor(context))[method]({ ...given, dir });
      };

    return {
      status: reader("status", []),
      diff: reader("diff", ["ref", "to", "paths"]),
      log: reader("log", ["ref", "depth"]),

      async clone(args, context) {
        requireWrite("clone", context);
        rules.requireNetwork("clone", host);
        const given = guestOptions("clone", args, [
          "url",
          "dir",
          "ref",
          "paths",
          "depth",
          "singleBranch",
          "noTags",
          "headers",
          "corsProxy",
        ]);
        const url = nonEmptyString("url", given.url);
        const dir = await context.resolvePath(given.dir ?? ".", { allowMissing: true });
        await (await clientFor(context)).clone({ ...given, url, dir });
      },

      async cli(args, context) {
        requireWrite("cli", context);
        checkArgumentCount("cli", args, 1);
        const input: unknown = readOptions("cli", args[0], CLI_OPTIONS);
        checkCliInput(input);
        rules.check(input.argv, host);
        const { settings, rest } = splitGlobals(input.argv);
        // Another client might take a setting for a program to run, or skip a leading option that was not checked.
        if (
          (settings.length > 0 || (rest[0]?.startsWith("-") && rest.length > 1)) &&
          !(CONFINE in host.git)
        ) {
          return {
            stdout: "",
            stderr: "git: this client takes no option but -C before the subcommand\n",
            exitCode: 129,
          };
        }
        const confined = await confineInput(input, context);
        const result = await (await clientFor(context)).cli(confined);
        if (result?.exitCode) throwIfOverQuota(result.stderr);
        return result;
      },
    };
  });
}
