// Reads the arguments that all of the module's functions share.

import { load, op } from "../../core/index.js";
import { codedError, invalidArgType, invalidArgValue, notSupported } from "../../shared/errors.js";
import { fileURLToPath, isUrl } from "../../shared/file-url.js";
import {
  type Signal,
  validateAbortSignal,
  validateInteger,
  validateNumber,
  validateObject,
  validateString,
} from "../../shared/validate.js";
import { constants } from "../os/constants.js";
import { posix } from "../path/posix-paths.js";

export interface Options {
  cwd?: unknown;
  env?: Record<string, unknown>;
  input?: unknown;
  stdio?: unknown;
  shell?: unknown;
  encoding?: string | null;
  timeout?: number;
  maxBuffer?: number;
  killSignal?: unknown;
  signal?: Signal;
  [other: string]: unknown;
}

/** A number is a descriptor of the run's own. */
export type Route = "pipe" | "ignore" | number;

export interface Plan {
  file: string;
  args: string[];
  cwd: string;
  env: Record<string, string>;
  stdio: [Route, Route, Route];
  killSignal: string;
}

export const DEFAULT_MAX_BUFFER = 1024 * 1024;

/** These do not end a process, and a child can only be ended. */
const HARMLESS_SIGNAL = /^SIG(CHLD|CONT|STOP|TSTP|TTIN|TTOU|URG|WINCH)$/;

export function signalName(given: unknown): string {
  const wanted = typeof given === "string" ? given.toUpperCase() : given;
  const [name] = Object.entries(constants.signals).find((entry) => entry.includes(wanted as never)) ?? [];
  if (!name) throw codedError(TypeError, "ERR_UNKNOWN_SIGNAL", `Unknown signal: ${String(given)}`);
  if (HARMLESS_SIGNAL.test(name)) throw notSupported(`Sending ${name} to a child process`);
  return name;
}

function text(value: unknown, name: string): string {
  validateString(value, name);
  if (value.includes("\0")) throw invalidArgValue(name, value, "must be a string without null bytes");
  return value;
}

/** The list of arguments can be left out before the options. */
export function argsAndOptions(args: unknown, options: unknown): [unknown[], Options] {
  if (args !== undefined && args !== null && typeof args !== "object")
    throw invalidArgType("args", "object", args);
  const given = (Array.isArray(args) ? options : (args ?? options)) ?? {};
  validateObject(given, "options");
  return [Array.isArray(args) ? args : [], given as Options];
}

function routeOf(given: unknown, fd: number): Route {
  if (given === undefined || given === null || given === "pipe" || given === "overlapped") return "pipe";
  if (given === "ignore") return given;
  const own = given === "inherit" ? fd : ((given as { fd?: unknown }).fd ?? given);
  if (fd === 0 ? own === 0 : own === 1 || own === 2) return own as number;
  if (typeof given === "string" && given !== "ipc") throw invalidArgValue("stdio", given);
  throw notSupported('A child\'s stdio other than "pipe", "inherit" or "ignore"');
}

function stdioOf(given: unknown): Plan["stdio"] {
  const list = Array.isArray(given) ? given : [given, given, given];
  if (list.slice(3).some((extra) => (extra ?? "ignore") !== "ignore"))
    throw notSupported("A child's stdio beyond stderr");
  return [routeOf(list[0], 0), routeOf(list[1], 1), routeOf(list[2], 2)];
}

function envOf(variables: object): Plan["env"] {
  const given = variables as Record<string, unknown>;
  const env: Plan["env"] = Object.create(null);
  for (const name in given) {
    const label = `options.env['${name}']`;
    if (given[name] !== undefined) env[text(name, label)] = text(`${given[name]}`, label);
  }
  return env;
}

export function planOf(given: unknown, list: unknown[], options: Options): Plan {
  let file = text(given, "file");
  if (file === "") throw invalidArgValue("file", file, "cannot be empty");
  let args = Array.from(list, (arg, index) => text(`${arg}`, `args[${index}]`));
  const { shell, cwd, timeout, maxBuffer } = options;
  for (const name of ["uid", "gid", "argv0", "detached"]) {
    if ((options[name] ?? false) !== false) throw notSupported(`The option ${name} of child_process`);
  }
  if (timeout !== undefined && timeout !== null) validateInteger(timeout, "timeout", 0);
  if (maxBuffer !== undefined && maxBuffer !== null) validateNumber(maxBuffer, "options.maxBuffer", 0);
  validateAbortSignal(options.signal, "options.signal");
  if (shell) {
    args = ["-c", [file, ...args].join(" ")];
    file = shell === true ? "/bin/sh" : text(shell, "options.shell");
  }
  const place = isUrl(cwd) ? fileURLToPath(cwd) : text(cwd ?? "", "options.cwd");
  return {
    file,
    args,
    cwd: posix.resolve(op<string>("run.cwd"), place),
    env: envOf(options.env ?? load<typeof import("../process.js")>("node/process").process.env),
    stdio: stdioOf(options.stdio),
    killSignal: signalName(options.killSignal ?? "SIGTERM"),
  };
}
