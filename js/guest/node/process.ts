// The `process` global. Nothing in it describes the host.

import { define, exit, load, op, settings } from "../core/index.js";
import { nextTick } from "../shared/ticks.js";
import { errors, validateArray, validateInteger } from "../shared/validate.js";
import type { EventEmitter } from "./events/emitter.js";
import { inheritOnDemand } from "./process/heir.js";
import type { WarningOptions } from "./process/warnings.js";
import type { Readable, Writable } from "./stream/library.js";

/** For libraries that choose an API by version. It is the same whichever Node is the host. */
const NODE_VERSION = "22.0.0";

const stdio = () => load<typeof import("./process/stdio.js")>("node/process/stdio");
const emitters = () => load<typeof import("./events.js")>("node/events").default;

function storeAsText(variables: object, name: string | symbol, value: unknown): boolean {
  define(variables, `${name as string}`, `${value}`);
  return true;
}

const env = new Proxy(op<Record<string, string> | undefined>("run.env") ?? {}, {
  set: storeAsText,
  defineProperty(variables, name, { value, writable, enumerable, configurable }) {
    if (writable && enumerable && configurable) return storeAsText(variables, name, value);
    const message = "'process.env' only accepts a configurable, writable, and enumerable data descriptor";
    throw errors().codedError(TypeError, "ERR_INVALID_OBJECT_DEFINE_PROPERTY", message);
  },
});

const nanoseconds = () => Math.round(op<number>("loop.now") * 1e6);

function hrtime(since?: [number, number]): [seconds: number, nanoseconds: number] {
  let elapsed = nanoseconds();
  if (since !== undefined) {
    validateArray(since, "time");
    if (since.length !== 2) throw errors().outOfRange("time", "2", since.length);
    elapsed -= since[0] * 1e9 + since[1];
  }
  const seconds = Math.floor(elapsed / 1e9);
  return [seconds, elapsed - seconds * 1e9];
}
hrtime.bigint = () => BigInt(nanoseconds());

function toExitCode(given: unknown): number | undefined {
  if (given === undefined || given === null) return undefined;
  const code = typeof given === "string" && given !== "" && !Number.isNaN(+given) ? +given : given;
  validateInteger(code, "code");
  return code | 0;
}

const refusal = (name: string) => (): never => {
  throw errors().notSupported(`process.${name}`);
};

let stdin: Readable | undefined;
let stdout: Writable | undefined;
let stderr: Writable | undefined;

const members = {
  env,
  argv: ["workspace", settings.entry],
  argv0: "workspace",
  execArgv: [],
  title: "workspace",
  platform: "linux",
  arch: "x64",
  pid: 1,
  ppid: 0,
  version: `v${NODE_VERSION}`,
  versions: { node: NODE_VERSION },
  release: { name: "node" },
  noDeprecation: false,
  throwDeprecation: false,
  nextTick,
  hrtime,
  cwd: () => op<string>("run.cwd"),
  uptime: () => op<number>("loop.now") / 1000,
  exit: (code?: number | string | null): never => exit(toExitCode(code) ?? settings.exitCode ?? 0),

  emitWarning(warning: string | Error, type?: string | WarningOptions, code?: string): void {
    load<typeof import("./process/warnings.js")>("node/process/warnings").emitWarning(warning, type, code);
  },

  get exitCode(): number | undefined {
    return settings.exitCode;
  },

  set exitCode(code: unknown) {
    settings.exitCode = toExitCode(code);
  },

  get stdin(): Readable {
    stdin ??= stdio().createInput();
    return stdin;
  },

  get stdout(): Writable {
    stdout ??= stdio().createOutput(false);
    return stdout;
  },

  get stderr(): Writable {
    stderr ??= stdio().createOutput(true);
    return stderr;
  },

  abort: refusal("abort"),
  chdir: refusal("chdir"),
  cpuUsage: refusal("cpuUsage"),
  kill: refusal("kill"),
  memoryUsage: refusal("memoryUsage"),
  resourceUsage: refusal("resourceUsage"),
  umask: refusal("umask"),
};

export const process = members as typeof members & EventEmitter;

define(process, Symbol.toStringTag, "process", false);

// A prototype of its own, which can still change after a guest has frozen `process`.
const prototype = {} as EventEmitter;
Object.setPrototypeOf(process, prototype);
inheritOnDemand(
  prototype,
  () => emitters().prototype,
  () => emitters().call(prototype),
);

export default process;
