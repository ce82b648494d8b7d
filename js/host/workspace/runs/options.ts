import { isBytes, toBytes } from "../../base/bytes.js";
import { codedError } from "../../base/errors.js";
import {
  checkChoice,
  checkDirectoryPath,
  checkInteger,
  checkOptionNames,
  invalid,
  isObject,
} from "../../base/validate.js";
import type { Backend, ExecInput } from "./backend-types.js";
import type {
  ExecOptions,
  ExecSource,
  GetExecOptions,
  HandleOptions,
  KillOptions,
  OutputLimits,
  RunOptions,
  WorkspaceOutputOptions,
} from "./types.js";

export const DEFAULT_MAX_LINES = 2000;
const MAX_ID_BYTES = 256;
const LIMITS = ["maxLines", "maxBytes"] as const;
const MODULE_ONLY = ["args", "permissions", "language", "onInterrupt"] as const;
const RUN_OPTIONS: readonly (keyof RunOptions)[] = [
  "id",
  "cwd",
  "input",
  "env",
  "stdin",
  "timeoutMs",
  "sync",
  "commit",
  ...MODULE_ONLY,
];
const HANDLE_OPTIONS: readonly (keyof HandleOptions)[] = ["backend", "encoding", "output"];
const EXEC_OPTIONS: readonly (keyof ExecOptions)[] = [...RUN_OPTIONS, ...HANDLE_OPTIONS, "signal"];
const GET_OPTIONS: readonly (keyof GetExecOptions)[] = [...HANDLE_OPTIONS, "resume"];
const SIGNALS = ["SIGTERM", "SIGKILL", "SIGINT", "SIGHUP"];

export type OutputSettings = Required<WorkspaceOutputOptions>;

/** Checks the `output` option of a workspace and fills in its defaults. `undefined` stands for no limits. */
export function outputSettings(output: WorkspaceOutputOptions | false = {}): OutputSettings | undefined {
  if (output === false) return undefined;
  checkLimits(output, [...LIMITS, "dir", "keep"]);
  const { maxLines = DEFAULT_MAX_LINES, maxBytes = 64 * 1024, dir = "/.computer/output", keep = 50 } = output;
  checkInteger("output.keep", keep, 1);
  checkDirectoryPath("output.dir", dir);
  return { maxLines, maxBytes, dir, keep };
}

function checkLimits(output: OutputLimits, names: readonly string[]): void {
  checkOptionNames("output", output, names);
  for (const limit of LIMITS) checkInteger(`output.${limit}`, output[limit], 1);
}

function checkHandleOptions({ encoding, output }: HandleOptions): void {
  checkChoice("encoding", encoding, ["utf8"]);
  if (output !== undefined && output !== false) checkLimits(output, LIMITS);
}

export function checkId(id: unknown): void {
  if (typeof id !== "string") throw invalid("id", "a string", id);
}

function checkFile(source: unknown): void {
  if (!isObject(source) || !("file" in source)) throw invalid("source", "a string or { file }", source);
  checkOptionNames("source", source, ["file"]);
  if (typeof source.file !== "string" || source.file === "")
    throw invalid("file", "a non-empty string", source.file);
}

/** Checks what holds for every backend. Each backend checks the rest against its own limits. */
export function checkExec(source: ExecSource, options: ExecOptions): void {
  if (typeof source !== "string") checkFile(source);
  checkOptionNames("exec", options, EXEC_OPTIONS);
  checkHandleOptions(options);
  checkChoice("sync", options.sync, ["wait", "defer"]);
  checkChoice("commit", options.commit, ["always", "on-success", "never"]);
  const { id, signal } = options;
  if (id !== undefined && (typeof id !== "string" || id === "" || Buffer.byteLength(id) > MAX_ID_BYTES)) {
    throw invalid("id", `a non-empty string of at most ${MAX_ID_BYTES} bytes`, id);
  }
  if (signal !== undefined && typeof signal?.addEventListener !== "function") {
    throw invalid("signal", "an AbortSignal", signal);
  }
}

/** What `backend` receives. Throws for an option that it would silently ignore. */
export function execInput(backend: Backend, source: ExecSource, options: ExecOptions): ExecInput {
  if (options.input !== undefined && !backend.callable) {
    throw codedError("ENOTSUP", `Backend "${backend.id}" is not callable, so it takes no \`input\`.`);
  }
  if (typeof source !== "string" && !(backend.protocol === "module" && backend.runsFiles)) {
    throw codedError("ENOTSUP", `Backend "${backend.id}" takes source text, and no \`file\`.`);
  }
  const input: ExecInput & Record<string, unknown> =
    typeof source === "string" ? { source } : { source: "", file: source.file };
  for (const name of RUN_OPTIONS as readonly string[]) {
    const value = options[name as keyof RunOptions];
    const isAbsent = value === undefined || (value === null && (name === "cwd" || name === "timeoutMs"));
    if (!isAbsent) input[name] = value;
  }
  if (input.commit === "always") delete input.commit;
  if (input.commit && !backend.defersCommits) {
    const advice = "Run it in a fork, and merge or discard that.";
    throw codedError(
      "ENOTSUP",
      `Backend "${backend.id}" cannot keep to commit: "${input.commit}". ${advice}`,
    );
  }
  return backend.protocol === "module" ? input : commandInput(backend, input);
}

function commandInput(backend: Backend, input: ExecInput): ExecInput {
  // Failing is all that a command does when it is interrupted.
  if (input.onInterrupt === "fail") delete input.onInterrupt;
  const refused = MODULE_ONLY.find((name) => name in input);
  if (refused) {
    throw codedError("ENOTSUP", `Backend "${backend.id}" runs commands, and cannot enforce \`${refused}\`.`);
  }
  const { stdin } = input;
  if (stdin === undefined || backend.streamsStdin) return input;
  if (typeof stdin !== "string" && !isBytes(stdin)) throw invalid("stdin", "a string or a Uint8Array", stdin);
  return { ...input, stdin: toBytes(stdin) };
}

/** Checks the options of `getExec`, and gives its `resume` in the form that backends receive. */
export function resumePoint(options: GetExecOptions): number | "tail" | undefined {
  checkOptionNames("getExec", options, GET_OPTIONS);
  checkHandleOptions(options);
  const { resume = "full" } = options;
  if (resume === "full") return undefined;
  if (resume === "tail") return resume;
  // Only the events that a decoder adds have a fraction in their `seq`.
  if (Number.isFinite(resume) && resume >= 0) return Math.floor(resume);
  throw invalid("resume", '"full", "tail" or the seq of an event', resume);
}

export function checkKillOptions(options: KillOptions): void {
  checkOptionNames("killExec", options, ["backend", "signal"]);
  checkChoice("signal", options.signal, SIGNALS);
}
