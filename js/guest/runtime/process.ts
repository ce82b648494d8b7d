// `runtime:process`: what this agent was handed and what it may do. It shares no state with the global `process`.

import { exit as endAgent, op, write } from "../core/index.js";
import { bytesOf } from "../shared/bytes.js";
import { holds, NAMES, validatePermission } from "../shared/permissions.js";
import { isSecret, realText, Secret } from "../shared/secret.js";
import { errors } from "../shared/validate.js";
import { createEnvironment } from "./process/environment.js";
import { offSignal, onSignal, signals } from "./process/signals.js";

function unmask(value: unknown): string {
  if (typeof value === "string" || isSecret(value)) return realText(value);
  throw errors().invalidArgType("value", ["string", "Secret"], value);
}

const permissions = Object.freeze({
  denied: Object.freeze(NAMES.filter((name) => !holds(name))),

  has(name: unknown, ...more: unknown[]): boolean {
    validatePermission(name);
    if (more.length === 0) return holds(name);
    const message =
      "permissions.has takes a name and nothing else: a permission is held whole or not at all.";
    throw errors().codedError(TypeError, "ERR_INVALID_ARG_VALUE", message);
  },
});

function exit(code: unknown = 0): never {
  if (!Number.isSafeInteger(code)) throw errors().invalidArgValue("code", code, "must be an integer");
  return endAgent((code as number) | 0);
}

function outputNamed(name: "stdout" | "stderr") {
  return Object.freeze({
    name,
    isTTY: false,
    write(chunk: unknown): void {
      const data = typeof chunk === "string" ? chunk : bytesOf(chunk);
      if (data === undefined)
        throw errors().invalidArgType("chunk", ["string", "ArrayBuffer", "TypedArray"], chunk);
      write(name === "stderr", data);
    },
  });
}

export default {
  env: createEnvironment(),
  Secret,
  unmask,
  permissions,
  exit,
  onSignal,
  offSignal,
  signals,
  args: Object.freeze(op<string[]>("run.args")),
  platform: "linux",
  arch: "x86_64",
  cwd: () => op<string>("run.cwd"),
  stdout: outputNamed("stdout"),
  stderr: outputNamed("stderr"),
};
