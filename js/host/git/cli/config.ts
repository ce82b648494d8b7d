// `git config`.

import { UsageError } from "../../base/command-line.js";
import { booleanOf, type Config, integerOf } from "../repo/config.js";
import { canonicalKey, isKey, type Setting } from "../repo/config-file.js";
import { Repository } from "../repo/repository.js";
import type { Arguments } from "./arguments.js";
import { type Commands, type Outcome, Refusal } from "./command.js";

const READS = ["get", "get-all", "get-regexp", "list"];
const WRITES = ["add", "replace-all", "unset", "unset-all", "remove-section", "rename-section"];
const SUBCOMMANDS = ["get", "set", "unset", "list", "remove-section", "rename-section"];
const NO_GLOBAL =
  "a workspace has no global or system config. Without this option, git config uses the repository's own.";

/** The action, by the name of its option, whichever way the command line spells it. */
function actionOf(args: Arguments): { action: string; words: string[] } {
  const option = args.oneOf(...[...READS, ...WRITES].map((name) => `--${name}`));
  const [first = "", ...rest] = args.words;
  if (option || !SUBCOMMANDS.includes(first)) {
    if (args.has("--all") || args.has("--append"))
      throw new UsageError("--all and --append need get, set or unset");
    return { action: option?.slice(2) ?? (rest.length > 0 ? "set" : "get"), words: args.words };
  }
  if (args.has("--append") && first !== "set") throw new UsageError("--append needs set");
  const forAll = first === "set" ? "replace-all" : `${first}-all`;
  return { action: args.has("--append") ? "add" : args.has("--all") ? forAll : first, words: rest };
}

function checkCount(words: string[], least: number, most = least): void {
  if (words.length < least || words.length > most) throw new UsageError("wrong number of arguments");
}

function keyOf(key: string, isWrite: boolean): string {
  if (isKey(key)) return key;
  if (/^[^.].*\.[^.]+$|^[^.]\..+$/s.test(key)) throw new Refusal(1, `error: invalid key: ${key}`);
  throw new Refusal(isWrite ? 2 : 1, `error: key does not contain a section and a name: ${key}`);
}

function expressionOf(pattern: string): RegExp {
  if (/\[[:=.]/.test(pattern)) throw new Error(`character classes such as in '${pattern}' are not supported`);
  try {
    return new RegExp(pattern, "s");
  } catch {
    throw new Refusal(6, `error: invalid pattern: ${pattern}`);
  }
}

function matcherOf(pattern: string | undefined): (value: string | null) => boolean {
  if (pattern === undefined) return () => true;
  const expression = expressionOf(pattern.replace(/^!/, ""));
  return (value) => (value !== null && expression.test(value)) !== pattern.startsWith("!");
}

function typed(args: Arguments, [key, value]: Setting): string | null {
  const type = args.oneOf("--bool", "--int")?.slice(2) ?? args.value("--type");
  if (type === undefined) return value;
  if (type !== "bool" && type !== "int") throw new UsageError(`--type=${type} is not supported`);
  return String((type === "bool" ? booleanOf : integerOf)(key, value));
}

function read(settings: Setting[], action: string, words: string[], args: Arguments): Outcome {
  const [isTerse, end] = [args.has("--null"), args.has("--null") ? "\0" : "\n"];
  const named = (key: string, value: string | null, between: string) =>
    key + (value === null || args.has("--name-only") ? "" : (isTerse ? "\n" : between) + value) + end;
  if (action === "list") {
    checkCount(words, 0);
    return settings.map(([key, value]) => named(key, value, "=")).join("");
  }
  checkCount(words, 1, 2);
  const [name = "", pattern] = words;
  const keys = action === "get-regexp" ? expressionOf(canonicalKey(name)) : canonicalKey(keyOf(name, false));
  if (typeof keys === "string" && args.has("--name-only"))
    throw new UsageError("--name-only needs --list or --get-regexp");
  const matches = matcherOf(pattern);
  const found = settings.filter(
    ([key, value]) => (typeof keys === "string" ? key === keys : keys.test(key)) && matches(value),
  );
  const fallback = args.value("--default");
  if (found.length === 0 && fallback !== undefined) found.push([name, fallback]);
  const rows = found
    .slice(action === "get" ? -1 : 0)
    .map((setting) =>
      action === "get-regexp"
        ? named(setting[0], typed(args, setting), " ")
        : (typed(args, setting) ?? "") + end,
    );
  return { stdout: rows.join(""), exitCode: rows.length > 0 ? 0 : 1 };
}

function write(config: Config, action: string, words: string[], args: Arguments): Promise<void> {
  const [name = "", second] = words;
  if (action.endsWith("-section")) {
    checkCount(words, action === "rename-section" ? 2 : 1);
    if (second !== undefined && !isKey(`${second}.x`))
      throw new Refusal(255, `error: invalid section name: ${second}`);
    return config.edit((file) => {
      if (!file.moveSection(name, second)) throw new Error(`no such section: ${name}`);
    });
  }
  const operands = action.startsWith("unset") ? 1 : 2;
  checkCount(words, operands, action === "add" ? 2 : operands + 1);
  const [key, matches] = [keyOf(name, true), matcherOf(words[operands])];
  const count = config.file.settings.filter(
    ([each, value]) => each === canonicalKey(key) && matches(value),
  ).length;
  if (count > 1 && (action === "set" || action === "unset"))
    throw new Refusal(5, `warning: ${key} has multiple values`);
  if (operands === 1) {
    if (count === 0) throw new Refusal(5, "");
    return config.edit((file) => file.unset(key, matches));
  }
  const value = typed(args, [key, second ?? ""]) ?? "";
  return config.edit((file) => (action === "add" ? file.add(key, value) : file.set(key, value, matches)));
}

export const configCommands: Commands = {
  config: {
    usage:
      "[--local] [--bool | --int] [-z] [--name-only] [--default <value>] (get [--all] | set [--all | --append] | unset [--all] | list | --get | --get-all | --get-regexp | --list | --add | --replace-all | --unset | --unset-all | --rename-section | --remove-section) [<key> [<value>] [<value-pattern>]]",
    flags: [
      ...[...READS, ...WRITES].map((name) => (name === "list" ? "-l|--list" : `--${name}`)),
      ...[
        "--local",
        "--global",
        "--system",
        "--bool",
        "--int",
        "--type=",
        "-z|--null",
        "--name-only",
        "--default=",
      ],
      ...["--all", "--append"],
    ],
    readsOnly: (args) => READS.includes(actionOf(args).action),
    async run({ call, args }) {
      const { action, words } = actionOf(args);
      if (![...READS, ...WRITES, "set"].includes(action))
        throw new UsageError("--all needs get, set or unset");
      const scope = args.oneOf("--local", "--global", "--system");
      if (scope === "--global" || scope === "--system") {
        if (action.startsWith("get")) return read([], action, words, args);
        throw new Error(`${scope} is not supported: ${NO_GLOBAL}`);
      }
      const { config } = await Repository.open(call);
      if (READS.includes(action))
        return read(scope ? config.file.settings : config.settings, action, words, args);
      return write(config, action, words, args);
    },
  },
};
