// Puts options into JSON for Rust, which validates them. Functions stay on this side.

import { describe, encode, isPlainObject, valueRules } from "../../../shared/plain-data.js";
import { isBytes } from "../../base/bytes.js";
import { codedError } from "../../base/errors.js";
import { describeValue, isObject } from "../../base/validate.js";
import type { ExecInput } from "../../workspace/runs/backend-types.js";
import type { ExecArguments, Settings } from "./native.js";

const OPAQUE_DEPTH = 3;

/** A copy that JSON can hold. What it cannot hold is described, for the error that will name it. */
function portable(value: unknown, depth = 0): unknown {
  if (typeof value === "string") return Buffer.from(value).toString();
  if (typeof value === "boolean" || value === null || Number.isFinite(value)) return value;
  if (depth < OPAQUE_DEPTH && Array.isArray(value))
    return Array.from(value, (item) => portable(item, depth + 1));
  if (depth >= OPAQUE_DEPTH || !isPlainObject(value)) return { $opaque: describe(value) };
  const given = Object.entries(value).filter(([, field]) => field !== undefined);
  return Object.fromEntries(given.map(([name, field]) => [name, portableField(name, field, depth + 1)]));
}

function portableField(name: string, value: unknown, depth: number): unknown {
  if (name === "modules" && isObject(value) && !(Symbol.iterator in value)) {
    return { entries: Object.entries(value).map(([key, module]) => [portable(key), summarize(module)]) };
  }
  const isGateway = typeof (value as { fetch?: unknown } | null)?.fetch === "function";
  return isGateway && (name === "gateway" || name === "globalOutbound")
    ? { fetch: true }
    : portable(value, depth);
}

/** What Rust needs to know of one value in `modules`, or of what a factory returned. */
export function summarize(module: unknown): unknown {
  if (typeof module === "string") return { source: portable(module) };
  if (typeof module === "function") return "factory";
  if (!isObject(module)) return { other: describeValue(module) };
  if (Object.prototype.toString.call(module) === "[object Promise]") return { other: "a promise" };
  return {
    object: Object.entries(module).map(([name, member]) => [portable(name), typeof member === "function"]),
  };
}

export function backendOptionsJson(options: unknown): string {
  return JSON.stringify(portable(isObject(options) ? { ...options } : options));
}

function refuse(name: string, rule: string, value: unknown): never {
  throw codedError("ERR_INVALID_OPTION", `${name} must be ${rule}, not ${describeValue(value)}.`, TypeError);
}

function optionalText(name: string, value: unknown): string | undefined {
  return value === undefined || typeof value === "string" ? value : refuse(name, "a string", value);
}

/** The JSON text, and the bytes that count toward `maxEnvBytes`. */
function encodeEnv(env: unknown): [string | undefined, number] {
  if (env === undefined) return [undefined, 0];
  // Not `isPlainObject`, which would refuse `process.env`.
  if (!isObject(env) || Symbol.iterator in env) refuse("env", "a record of strings", env);
  const entries = Object.entries(env);
  let bytes = 0;
  for (const [name, value] of entries) {
    if (typeof value !== "string") refuse(`The env variable ${JSON.stringify(name)}`, "a string", value);
    bytes += Buffer.byteLength(name) + Buffer.byteLength(value);
  }
  return [JSON.stringify(Object.fromEntries(entries)), Math.min(bytes, 2 ** 32 - 1)];
}

/** A test runner's `process.env` is a plain object, which can hold anything. */
function encodeHostEnv(): string {
  const set = Object.entries(process.env).filter(([, value]) => value !== undefined);
  return JSON.stringify(
    Object.fromEntries(set.map(([name, value]) => [portable(name), portable(`${value}`)])),
  );
}

function encodeStdin(stdin: unknown): Uint8Array | undefined {
  if (stdin === undefined || isBytes(stdin)) return stdin;
  return typeof stdin === "string" ? Buffer.from(stdin) : refuse("stdin", "a string or a Uint8Array", stdin);
}

export function execArguments(id: string, run: ExecInput, settings: Settings): ExecArguments {
  const { timeoutMs, onInterrupt, permissions } = run;
  if (timeoutMs !== undefined && typeof timeoutMs !== "number") refuse("timeoutMs", "a number", timeoutMs);
  if (onInterrupt !== undefined && onInterrupt !== "fail") refuse("onInterrupt", '"fail"', onInterrupt);
  return [
    id,
    run.source,
    encode(run.input, valueRules("input", settings.maxInputBytes)),
    optionalText("cwd", run.cwd),
    ...encodeEnv(run.env),
    encodeStdin(run.stdin),
    timeoutMs,
    optionalText("language", run.language),
    permissions === undefined ? undefined : JSON.stringify(portable(permissions)),
    settings.needsHostEnv ? encodeHostEnv() : undefined,
  ];
}
