import { load } from "../../core/index.js";
import { codedError, invalidArgType, invalidArgValue } from "../../shared/errors.js";
import { validateArray, validateBoolean, validateObject, validateString } from "../../shared/validate.js";

type Value = string | boolean;

interface Option {
  type: "string" | "boolean";
  short?: string;
  multiple?: boolean;
  default?: Value | Value[];
}

type Options = Record<string, Option>;

export interface Config {
  args?: string[];
  options?: Options;
  strict?: boolean;
  allowPositionals?: boolean;
  allowNegative?: boolean;
  tokens?: boolean;
}

interface OptionToken {
  kind: "option";
  name: string;
  rawName: string;
  index: number;
  value: string | undefined;
  inlineValue: boolean | undefined;
}

type Token =
  | OptionToken
  | { kind: "positional"; index: number; value: string }
  | { kind: "option-terminator"; index: number };

const optionOf = (options: Options, name: string) =>
  Object.hasOwn(options, name) ? options[name] : undefined;
const looksLikeOption = (arg: string) => arg.length > 1 && arg[0] === "-";
const refusal = (code: string, message: string) => codedError(TypeError, `ERR_PARSE_ARGS_${code}`, message);

function validateOption(option: Option, path: string): void {
  validateObject(option, path);
  const { type, short, multiple } = option;
  if (type !== "string" && type !== "boolean")
    throw invalidArgType(`${path}.type`, "('string|boolean')", type);
  if (Object.hasOwn(option, "short")) {
    validateString(short, `${path}.short`);
    if (short.length !== 1) throw invalidArgValue(`${path}.short`, short, "must be a single character");
  }
  if (Object.hasOwn(option, "multiple")) validateBoolean(multiple, `${path}.multiple`);
  if (option.default === undefined) return;
  if (multiple) validateArray(option.default, `${path}.default`);
  for (const [index, value] of (multiple ? (option.default as Value[]) : [option.default]).entries()) {
    if (typeof value !== type)
      throw invalidArgType(`${path}.default${multiple ? `[${index}]` : ""}`, type, value);
  }
}

function tokenize(args: string[], options: Options): Token[] {
  const tokens: Token[] = [];
  let isTerminated = false;
  let next = 0;

  const takesValue = (name: string) => optionOf(options, name)?.type === "string";
  function addOption(name: string, rawName: string, index: number, inline?: string): void {
    const value = inline ?? (takesValue(name) && next < args.length ? args[next++] : undefined);
    const inlineValue = value === undefined ? undefined : inline !== undefined;
    tokens.push({ kind: "option", name, rawName, index, value, inlineValue });
  }

  /** In `-abc`, the first letter that takes a value takes the rest. */
  function addLetters(arg: string, index: number): void {
    for (let at = 1; at < arg.length; at++) {
      const letter = arg.charAt(at);
      const name = Object.keys(options).find((long) => options[long]?.short === letter) ?? letter;
      const rest = takesValue(name) ? arg.slice(at + 1) : "";
      addOption(name, `-${letter}`, index, rest || undefined);
      if (rest) return;
    }
  }

  while (next < args.length) {
    const index = next++;
    const arg = args[index] as string;
    if (isTerminated || !looksLikeOption(arg)) tokens.push({ kind: "positional", index, value: arg });
    else if (arg === "--") {
      isTerminated = true;
      tokens.push({ kind: "option-terminator", index });
    } else if (arg[1] !== "-") addLetters(arg, index);
    else {
      const equals = arg.indexOf("=", 3);
      const rawName = equals === -1 ? arg : arg.slice(0, equals);
      addOption(rawName.slice(2), rawName, index, equals === -1 ? undefined : arg.slice(equals + 1));
    }
  }
  return tokens;
}

function checkUsage(token: OptionToken, option: Option | undefined, allowPositionals: boolean): void {
  const { name, rawName, value } = token;
  if (!option) {
    const hint = `. To specify a positional argument starting with a '-', place it at the end of the command after '--', as in '-- ${JSON.stringify(rawName)}`;
    throw refusal("UNKNOWN_OPTION", `Unknown option '${rawName}'${allowPositionals ? hint : ""}`);
  }
  const label = `${option.short ? `-${option.short}, ` : ""}--${name}`;
  let problem: string | undefined;
  if (option.type === "boolean") {
    if (value !== undefined) problem = `Option '${label}' does not take an argument`;
  } else if (value === undefined) problem = `Option '${label} <value>' argument missing`;
  else if (!token.inlineValue && looksLikeOption(value)) {
    const example = rawName.startsWith("--") ? `'${rawName}=-XYZ'` : `'--${name}=-XYZ' or '${rawName}-XYZ'`;
    problem = `Option '${rawName}' argument is ambiguous.\nDid you forget to specify the option argument for '${rawName}'?\nTo specify an option argument starting with a dash use ${example}.`;
  }
  if (problem) throw refusal("INVALID_OPTION_VALUE", problem);
}

export function parseArgs(config: Config = {}) {
  const args = config.args ?? load<typeof import("../process.js")>("node/process").process.argv.slice(2);
  const options = config.options ?? {};
  const strict = config.strict ?? true;
  const flags = {
    strict,
    allowPositionals: config.allowPositionals ?? !strict,
    allowNegative: config.allowNegative ?? false,
    tokens: config.tokens ?? false,
  };
  validateArray(args, "args");
  for (const [name, flag] of Object.entries(flags)) validateBoolean(flag, name);
  validateObject(options, "options");
  for (const [name, option] of Object.entries(options)) validateOption(option, `options.${name}`);

  const tokens = tokenize(args, options);
  const values: Record<string, Value | Value[]> = Object.create(null);
  const positionals: string[] = [];
  for (const token of tokens) {
    if (token.kind === "positional") {
      if (!flags.allowPositionals) {
        const message = `Unexpected argument '${token.value}'. This command does not take positional arguments`;
        throw refusal("UNEXPECTED_POSITIONAL", message);
      }
      positionals.push(token.value);
    } else if (token.kind === "option") {
      const isNegated = flags.allowNegative && token.name.startsWith("no-") && token.value === undefined;
      const declared = optionOf(options, token.name);
      if (isNegated) token.name = token.name.slice(3);
      const option = optionOf(options, token.name);
      const isMisnegated = isNegated && option?.type !== "boolean";
      if (strict) checkUsage(token, isMisnegated ? declared : option, flags.allowPositionals);
      if (token.name === "__proto__") continue;
      const value = token.value ?? !isNegated;
      if (option?.multiple) {
        values[token.name] ??= [];
        (values[token.name] as Value[]).push(value);
      } else values[token.name] = value;
    }
  }
  for (const [name, option] of Object.entries(options)) {
    if (option.default !== undefined && name !== "__proto__") values[name] ??= option.default;
  }
  return flags.tokens ? { values, positionals, tokens } : { values, positionals };
}
