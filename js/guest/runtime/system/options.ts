// The arguments of `new Command`, validated.

import { load, op } from "../../core/index.js";
import { requirePermission } from "../../shared/permissions.js";
import { isSecret, realText } from "../../shared/secret.js";
import {
  errors,
  type Signal,
  validateAbortSignal,
  validateArray,
  validateBoolean,
  validateObject,
  validateOneOf,
  validateString,
} from "../../shared/validate.js";
import { type Body, bodyOf } from "./input.js";

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGKILL", "SIGUSR1", "SIGUSR2", "SIGBREAK"];
const MODES = ["piped", "null", "inherit"];
const ARGUMENT_TYPES = ["string", "number", "bigint", "boolean"];
const DEFAULT_MAX_BUFFER = 16 << 20;

export type CommandOptions = Record<string, unknown>;

export interface Plan {
  /** What `child.spawn` takes. */
  command: [
    program: string,
    args: string[],
    cwd: string | undefined,
    inheritEnv: boolean,
    env: [name: string, value: string | undefined][],
    hasInput: boolean,
    stdout: string,
    stderr: string,
  ];
  /** By descriptor, whether the guest has the other end. */
  isPiped: [boolean, boolean, boolean];
  body: Body | undefined;
  signal: Signal | undefined;
  timeout: number;
  /** By the clock of `loop.now`. */
  deadline: number;
  killSignal: string;
  maxBuffer: number;
}

export function validateSignalName(value: unknown, name: string): asserts value is string {
  validateOneOf(value, name, SIGNALS);
}

function refuse(message: string): never {
  throw errors().codedError(TypeError, "ERR_INVALID_ARG_VALUE", message);
}

/** The error does not show the text, which may be a secret. */
function withoutNul(text: string, name: string): string {
  return text.includes("\0") ? refuse(`${name} cannot contain a NUL character.`) : text;
}

function pathOf(given: unknown, name: string): string {
  validateString(given, name);
  return given === "" ? refuse(`${name} cannot be empty.`) : withoutNul(given, name);
}

function argumentOf(given: unknown, index: number): string {
  const name = `options.args[${index}]`;
  if (!ARGUMENT_TYPES.includes(typeof given)) throw errors().invalidArgType(name, ARGUMENT_TYPES, given);
  return withoutNul(`${given}`, name);
}

function cwdOf(given: unknown): string | undefined {
  if (given === undefined) return undefined;
  const isPath = typeof given === "string" && !given.startsWith("file:");
  const urls = () => load<typeof import("../../shared/file-url.js")>("shared/file-url");
  const isUrl = !isPath && (typeof given === "string" || urls().isUrl(given));
  return pathOf(isUrl ? urls().fileURLToPath(given as string) : given, "options.cwd");
}

function variableOf([name, value]: [string, unknown]): [string, string | undefined] {
  if (!/^[^=\0]+$/.test(name))
    refuse(`${JSON.stringify(name)} cannot be the name of a variable in options.env.`);
  if (value === undefined) return [name, undefined];
  if (typeof value !== "string" && !isSecret(value)) {
    throw errors().invalidArgType(`options.env.${name}`, ["string", "Secret"], value);
  }
  return [name, withoutNul(realText(value), `options.env.${name}`)];
}

export function readCommand(program: unknown, options: CommandOptions = {}): Plan {
  const path = pathOf(program, "program");
  validateObject(options, "options");
  const { shell, args = [], cwd, env = {}, inheritEnv = false, signal, timeout } = options;
  const { stdin = "null", stdout = "piped", stderr = "piped" } = options;
  const { killSignal = "SIGTERM", maxBuffer = DEFAULT_MAX_BUFFER } = options;
  if (shell !== undefined) {
    refuse(
      'There is no shell option. Pass each argument by itself: new Command("git", { args: ["log", "-1"] }).',
    );
  }
  validateArray(args, "options.args");
  validateObject(env, "options.env");
  if (Symbol.iterator in env) refuse("options.env must be an object of names and values.");
  validateBoolean(inheritEnv, "options.inheritEnv");
  validateOneOf(stdout, "options.stdout", MODES);
  validateOneOf(stderr, "options.stderr", MODES);
  validateAbortSignal(signal, "options.signal");
  validateSignalName(killSignal, "options.killSignal");
  if (timeout !== undefined && !(typeof timeout === "number" && timeout > 0)) {
    throw errors().invalidArgValue("options.timeout", timeout, "must be a positive number of milliseconds");
  }
  if (!(typeof maxBuffer === "number" && maxBuffer >= 0)) {
    throw errors().invalidArgValue("options.maxBuffer", maxBuffer, "must be a number of bytes");
  }
  const body = bodyOf(stdin);
  const argv = Array.from(args, argumentOf);
  const variables = Object.entries(env).map(variableOf);
  const command: Plan["command"] = [
    path,
    argv,
    cwdOf(cwd),
    inheritEnv,
    variables,
    stdin !== "null",
    stdout,
    stderr,
  ];
  if (inheritEnv) requirePermission("env", "inheritEnv");
  const allowed = timeout ?? Number.POSITIVE_INFINITY;
  return {
    command,
    isPiped: [stdin === "piped", stdout === "piped", stderr === "piped"],
    body,
    signal,
    timeout: allowed,
    deadline: op<number>("loop.now") + allowed,
    killSignal,
    maxBuffer,
  };
}
