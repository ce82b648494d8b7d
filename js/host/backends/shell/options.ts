// Checks the options that only a shell has. The rest are those of the JavaScript backend.

import { checkOptionNames, checkType, invalid, isObject } from "../../base/validate.js";
import type { Profile } from "../../native/generated.js";
import { hostsOf } from "../../workspace/clients/allow-network.js";
import { invalid as refusal, settingsOf } from "../javascript/options.js";
import { HOSTED_MODULE, hostedFunctions } from "./hosted.js";
import { BUILTINS, KEYWORDS } from "./names.js";
import { SHARED_OPTIONS, type ShellCommand, type WorkerShellBackendOptions } from "./types.js";

/** The original's, for which there is nothing to configure here. */
const NEEDLESS = ["loader", "workspace", "ctx"];
/** Those of bash that this shell may lack. */
const OTHER_BUILTINS = "bind complete compopt enable fc help history logout suspend times ulimit".split(" ");
const COMMAND_NAME = /^\w[\w.+:-]*$/;

/** A pipe to a command of the application takes a call for each piece, so no total may bound those. */
const UNCOUNTED = Number.MAX_SAFE_INTEGER;
const MAX_CALLS_AT_ONCE = 4096;

export type ShellSettings = ReturnType<typeof shellSettingsOf>;

export function shellSettingsOf(options: WorkerShellBackendOptions) {
  const needless = isObject(options) && NEEDLESS.find((name) => name in options);
  if (needless) throw refusal(`WorkerShellBackend needs no ${needless} option. Remove it.`);
  checkOptionNames("WorkerShellBackend", options, ["id", ...SHARED_OPTIONS, "javascript", "git", "commands"]);
  const { id = "worker-shell", javascript, git = {}, commands = {}, ...shared } = options;
  if (javascript !== undefined && javascript !== false && (typeof javascript !== "string" || !javascript)) {
    throw invalid("javascript", "the id of a backend, or false", javascript);
  }
  if (git !== false) {
    checkOptionNames("git", git, ["allowNetwork"]);
    hostsOf(git.allowNetwork ?? false);
  }
  const run = {
    ...settingsOf({
      ...shared,
      id,
      callLog: false,
      modules: { [HOSTED_MODULE]: hostedFunctions(new Map()) },
    }),
    maxCapabilityCalls: UNCOUNTED,
    maxCapabilityRequestBytes: UNCOUNTED,
    maxCapabilityResponseBytes: UNCOUNTED,
    maxConcurrentCapabilityCalls: MAX_CALLS_AT_ONCE,
  };
  const native = { ...run, profile: "shell" as Profile };
  return { run, native, javascript, git, commands: commandsOf(commands) };
}

function commandsOf(commands: unknown): Map<string, ShellCommand> {
  if (!isObject(commands) || Symbol.iterator in commands) throw invalid("commands", "an object", commands);
  const entries = Object.entries(commands as Record<string, ShellCommand>);
  for (const [name, command] of entries) {
    if ([...KEYWORDS, ...BUILTINS, ...OTHER_BUILTINS].includes(name)) {
      throw refusal(`commands cannot have "${name}", which is a part of the shell's language.`);
    }
    if (!COMMAND_NAME.test(name)) {
      throw refusal(
        `commands cannot have ${JSON.stringify(name)}. A name has letters, digits and _.+:- only.`,
      );
    }
    if (typeof command?.run !== "function")
      throw invalid(`commands.${name}`, "{ description?, run }", command);
    checkType(`commands.${name}.description`, command.description, "string");
  }
  return new Map(entries);
}
