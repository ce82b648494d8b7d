// Checks the options of one `exec` against its backend's limits.

import { limitError } from "../../../shared/plain-data.js";
import { isBytes } from "../../base/bytes.js";
import { describeValue, isObject } from "../../base/validate.js";
import type { Arrival, Commit, ExecRequest } from "../../native/generated.js";
import type { ExecInput } from "../../workspace/runs/backend-types.js";
import { encodeInput } from "./input.js";
import { regionOf } from "./isolation.js";
import { checkPermissions, INTERRUPT_POLICY, invalid, type Settings } from "./options.js";
import { isStream } from "./stdin.js";

/** Every field is written out, so that a new one cannot be forgotten. */
type Complete<Fields> = { [Name in keyof Required<Fields>]: Fields[Name] };

const SIZE_LIMITS = {
  source: ["ERR_SOURCE_LIMIT", "maxSourceBytes"],
  input: ["ERR_INPUT_LIMIT", "maxInputBytes"],
  stdin: ["ERR_STDIN_LIMIT", "maxStdinBytes"],
  env: ["ERR_ENV_LIMIT", "maxEnvBytes"],
  "list of args": ["ERR_ENV_LIMIT", "maxEnvBytes"],
} as const;

export function execRequest(id: string, run: ExecInput, settings: Settings): Complete<ExecRequest> {
  const { source, file, cwd, stdin, language, onInterrupt = settings.onInterrupt } = run;
  const [policies, isPolicy] = INTERRUPT_POLICY;
  if (!isPolicy(onInterrupt)) refuse("onInterrupt", policies, onInterrupt);
  if (cwd !== undefined && typeof cwd !== "string") refuse("cwd", "a string", cwd);
  const streamsStdin = isStream(stdin);
  const whole = streamsStdin ? undefined : stdin;
  if (whole !== undefined && typeof whole !== "string" && !isBytes(whole)) {
    refuse("stdin", "a string, a Uint8Array or a stream", whole);
  }
  if (streamsStdin && "locked" in stdin && stdin.locked)
    throw invalid("The stream given as stdin is locked.", TypeError);
  if (streamsStdin && onInterrupt !== "fail") {
    throw invalid(
      `A stream cannot be read again, so with onInterrupt: "${onInterrupt}" give stdin as text or bytes.`,
    );
  }
  if (file !== undefined && language !== undefined) {
    throw invalid("language is for source text. A file's name says what language it is in.");
  }
  if (language !== undefined && language !== "js" && language !== "ts") {
    if (typeof language !== "string") refuse("language", "a string", language);
    throw invalid(`language must be "js" or "ts", not "${language}".`);
  }
  const input = encodeInput(run.input, settings.maxInputBytes);
  checkSize("source", sizeOf(source, settings.maxSourceBytes), settings);
  // No character takes more than three bytes, and counting them takes time.
  if (3 * input.length > settings.maxInputBytes) checkSize("input", Buffer.byteLength(input), settings);
  checkSize("stdin", sizeOf(whole ?? "", settings.maxStdinBytes), settings);
  return {
    id,
    source,
    file,
    args: run.args === undefined ? undefined : checkArgs(run.args, settings),
    cwd,
    input,
    env: run.env === undefined ? undefined : encodeEnv(run.env, settings),
    stdin: typeof whole === "string" ? Buffer.from(whole) : whole,
    streamsStdin,
    region: regionOf(run.env?.TZ, settings),
    permissions: checkPermissions(run.permissions),
    timeoutMs: timeoutOf(run, settings),
    language,
    hostEnv: hostEnvFor(settings),
    commit: (run.commit ?? "always") as Commit,
    onInterrupt,
    arrival: "direct" as Arrival,
  };
}

function refuse(name: string, rule: string, value: unknown): never {
  throw invalid(`${name} must be ${rule}, not ${describeValue(value)}.`, TypeError);
}

/** In bytes, or else some number above `max`: counting a text that is too long anyway would take long. */
function sizeOf(content: string | Uint8Array, max: number): number {
  return content.length > max ? content.length : Buffer.byteLength(content);
}

function checkSize(what: keyof typeof SIZE_LIMITS, bytes: number, settings: Settings): void {
  const [code, option] = SIZE_LIMITS[what];
  if (bytes > settings[option])
    throw limitError(code, `The ${what} exceeds ${settings[option]} bytes`, option);
}

function timeoutOf({ timeoutMs }: ExecInput, { defaultTimeoutMs, maxTimeoutMs }: Settings): number {
  if (timeoutMs === undefined) return defaultTimeoutMs;
  if (typeof timeoutMs !== "number") refuse("timeoutMs", "a number", timeoutMs);
  if (!Number.isFinite(timeoutMs) || timeoutMs <= 0)
    throw invalid("timeoutMs must be a finite number above zero.");
  if (timeoutMs <= maxTimeoutMs) return timeoutMs;
  const message = `timeoutMs cannot exceed ${maxTimeoutMs}, but is ${timeoutMs}`;
  throw limitError("ERR_TIMEOUT_LIMIT", message, "maxTimeoutMs");
}

function checkArgs(given: unknown, settings: Settings): string[] {
  if (!Array.isArray(given)) refuse("args", "an array of strings", given);
  const args: unknown[] = Array.from(given);
  let bytes = 0;
  for (const [index, arg] of args.entries()) {
    if (typeof arg !== "string") refuse(`args[${index}]`, "a string", arg);
    // Each has its NUL, as it would for a process, so that empty ones count too.
    bytes += sizeOf(arg, settings.maxEnvBytes - bytes) + 1;
  }
  checkSize("list of args", bytes, settings);
  return args as string[];
}

function encodeEnv(env: unknown, settings: Settings): string {
  // Not `isPlainObject`, which would refuse `process.env`.
  if (!isObject(env) || Symbol.iterator in env) refuse("env", "a record of strings", env);
  const entries = Object.entries(env);
  let bytes = 0;
  for (const [name, value] of entries) {
    if (typeof value !== "string") refuse(`The env variable ${JSON.stringify(name)}`, "a string", value);
    bytes += sizeOf(name, settings.maxEnvBytes - bytes) + sizeOf(value, settings.maxEnvBytes - bytes);
  }
  checkSize("env", bytes, settings);
  return JSON.stringify(Object.fromEntries(entries));
}

/** A test runner's `process.env` is a plain object, which can hold anything. */
export function hostEnvFor({ needsHostEnv }: Settings): [string, string][] | undefined {
  if (!needsHostEnv) return undefined;
  const set = Object.entries(process.env).filter(([, value]) => value !== undefined);
  return set.map(([name, value]) => [name, `${value}`]);
}
