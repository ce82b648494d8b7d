import { isBytes } from "../../base/bytes.js";
import { checkOptionNames, checkType, invalid, isObject } from "../../base/validate.js";
import type { GitCliInput } from "../../workspace/clients/git.js";

export const CLI_OPTIONS = ["argv", "cwd", "env", "stdin"] as const;

export function checkStrings(name: string, value: unknown): asserts value is string[] {
  if (!Array.isArray(value)) throw invalid(name, "an array of strings", value);
  const at = value.findIndex((item) => typeof item !== "string");
  if (at >= 0) throw invalid(`${name}[${at}]`, "a string", value[at]);
}

/** The message never shows the value, since tables of this kind carry credentials. */
export function checkStringTable(name: string, value: unknown): void {
  const isText = (item: unknown) => item === undefined || typeof item === "string";
  if (value === undefined || (isObject(value) && Object.values(value).every(isText))) return;
  throw new TypeError(`${name} must be an object whose values are strings.`);
}

export function checkCliInput(input: unknown): asserts input is GitCliInput {
  checkOptionNames("cli", input, CLI_OPTIONS);
  const { argv, cwd, env, stdin } = input as Record<string, unknown>;
  if (typeof argv === "string")
    throw new TypeError("argv must be an array of strings, but it is one string.");
  checkStrings("argv", argv);
  checkType("cwd", cwd, "string");
  checkStringTable("env", env);
  if (!isBytes(stdin)) checkType("stdin", stdin, "string");
}
