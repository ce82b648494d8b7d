import { load, write } from "../../core/index.js";
import { nextTick } from "../../shared/ticks.js";
import { errors, validateString } from "../../shared/validate.js";

type Warning = Error & { code?: string; detail?: string };

interface Process {
  pid: number;
  noDeprecation: boolean;
  throwDeprecation: boolean;
  emit(name: "warning", warning: Warning): unknown;
}

// `process` and `EventEmitter` both warn, and the one builds on the other.
const { process } = load<{ process: Process }>("node/process");

export interface WarningOptions {
  type?: string;
  code?: string;
  detail?: string;
}

function toWarning(given: unknown, typeOrOptions: unknown, givenCode: unknown): Warning {
  const isBag = typeof typeOrOptions === "object" && typeOrOptions !== null;
  // A function in either place only says where Node would cut the stack.
  const [type, code] = [typeOrOptions, givenCode].map((value) =>
    typeof value === "function" ? undefined : value,
  );
  const options = (isBag ? typeOrOptions : { type, code }) as WarningOptions;
  if (options.type !== undefined) validateString(options.type, "type");
  if (options.code !== undefined) validateString(options.code, "code");
  if (given instanceof Error) return given;
  if (typeof given !== "string") throw errors().invalidArgType("warning", ["Error", "string"], given);
  const warning: Warning = new Error(given);
  warning.name = options.type || "Warning";
  if (options.code !== undefined) warning.code = options.code;
  if (typeof options.detail === "string") warning.detail = options.detail;
  return warning;
}

function report(warning: Warning): void {
  const code = warning.code ? `[${warning.code}] ` : "";
  const detail = typeof warning.detail === "string" ? `${warning.detail}\n` : "";
  write(true, `(node:${process.pid}) ${code}${warning.name}: ${warning.message}\n${detail}`);
}

export function emitWarning(given: string | Error, type?: string | WarningOptions, code?: string): void {
  const warning = toWarning(given, type, code);
  if (warning.name === "DeprecationWarning") {
    if (process.noDeprecation) return;
    if (process.throwDeprecation) {
      nextTick(() => {
        throw warning;
      });
      return;
    }
  }
  // Printed at once, since a run may end before its next tick.
  report(warning);
  nextTick(() => process.emit("warning", warning));
}
