import { load } from "../core/index.js";
import { invalidArgType, leftOut } from "../shared/errors.js";
import { format, formatWithOptions, inspect, stripVTControlCharacters } from "../shared/inspect.js";
import { MIMEParams, MIMEType } from "../shared/mime.js";
import { types } from "../shared/types.js";
import { type Signal, validateAbortSignal, validateInteger, validateOneOf } from "../shared/validate.js";
import { TextDecoder, TextEncoder } from "../web/encoding.js";
import { callbackify, deprecate, inherits, promisify } from "./util/functions.js";
import { legacy } from "./util/legacy.js";
import type { Config } from "./util/parse-args.js";
import { debuglog, diff, parseEnv, styleText, toUSVString } from "./util/text.js";

/** In the order of their numbers on Linux, from 1. */
const SIGNALS =
  "HUP INT QUIT ILL TRAP ABRT BUS FPE KILL USR1 SEGV USR2 PIPE ALRM TERM STKFLT CHLD CONT STOP TSTP TTIN TTOU URG XCPU XFSZ VTALRM PROF WINCH IO PWR SYS";

function convertProcessSignalToExitCode(signalCode: string): number {
  const names = SIGNALS.split(" ").map((name) => `SIG${name}`);
  validateOneOf(signalCode, "signalCode", names);
  return 129 + names.indexOf(signalCode);
}

function isDeepStrictEqual(a: unknown, b: unknown, skipPrototype?: boolean): boolean {
  const { isDeepEqual } = load<typeof import("../shared/deep-equal.js")>("shared/deep-equal");
  return isDeepEqual(a, b, skipPrototype ? "strict-but-for-prototypes" : "strict");
}

function isPartialDeepStrictEqual(whole: unknown, part: unknown): boolean {
  const { isDeepEqual } = load<typeof import("../shared/deep-equal.js")>("shared/deep-equal");
  return isDeepEqual(whole, part, "partial");
}

function parseArgs(config?: Config) {
  return load<typeof import("./util/parse-args.js")>("node/util/parse-args").parseArgs(config);
}

async function aborted(signal: Signal, resource: unknown): Promise<void> {
  validateAbortSignal(signal ?? null, "signal");
  if (legacy.isPrimitive(resource)) throw invalidArgType("resource", "Object", resource);
  if (signal.aborted) return;
  return new Promise((resolve) => signal.addEventListener("abort", resolve, { once: true }));
}

function markPromiseAsHandled(promise: unknown): void {
  if (!types.isPromise(promise)) throw invalidArgType("promise", "Promise", promise);
  promise.catch(() => {});
}

function getSystemErrorName(number: number): string {
  validateInteger(number, "err", undefined, -1);
  const { errno } = load<typeof import("./os/constants.js")>("node/os/constants").constants;
  return (
    Object.entries(errno).find(([, value]) => value === -number)?.[0] ?? `Unknown system error ${number}`
  );
}

function getCallSites(frameCount: number | object = 10) {
  const count = typeof frameCount === "object" ? 10 : frameCount;
  validateInteger(count, "frameCount", 1, 200);
  const { callSites } = load<typeof import("../shared/call-sites.js")>("shared/call-sites");
  return callSites(getCallSites, count).map((site) => ({
    functionName: site.getFunctionName() ?? "",
    scriptName: site.getFileName() ?? "",
    lineNumber: site.getLineNumber(),
    columnNumber: site.getColumnNumber(),
    column: site.getColumnNumber(),
  }));
}

const LEFT_OUT = [
  "_errnoException",
  "_exceptionWithHostPort",
  "debounce",
  "getSystemErrorMap",
  "getSystemErrorMessage",
  "setTraceSigInt",
  "throttle",
  "transferableAbortController",
  "transferableAbortSignal",
];

export default {
  ...legacy,
  ...Object.fromEntries(LEFT_OUT.map((name) => [name, leftOut(`util.${name}`)])),
  MIMEParams,
  MIMEType,
  getCallSite: getCallSites,
  getCallSites,
  getSystemErrorName,
  TextDecoder,
  TextEncoder,
  aborted,
  callbackify,
  convertProcessSignalToExitCode,
  debug: debuglog,
  debuglog,
  deprecate,
  diff,
  format,
  formatWithOptions,
  inherits,
  inspect,
  isDeepStrictEqual,
  isPartialDeepStrictEqual,
  markPromiseAsHandled,
  parseArgs,
  parseEnv,
  promisify,
  stripVTControlCharacters,
  styleText,
  toUSVString,
  types,
};
