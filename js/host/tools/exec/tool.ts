import type { ZodType } from "zod";
import { messageOf } from "../../base/errors.js";
import {
  checkInteger,
  checkOptionNames,
  checkType,
  describeValue,
  invalid,
  isObject,
} from "../../base/validate.js";
import type { ExecOptions, JsonValue, OutputLimits, WorkspaceRuntime } from "../../workspace/runs/types.js";
import type { ToolContext, ToolFailure } from "../definition.js";
import { z } from "../peers.js";
import { describeCommand, describeExec, type OfferedBackend } from "./description.js";
import { followRun, type RunSnapshot } from "./run.js";

/** The backends that the model may use, by id. A `description` goes before the backend's own. */
export type ExecBackends = Readonly<Record<string, { description?: string | undefined }>>;

export interface ExecToolOptions extends OutputLimits {
  workspace: { readonly runtime?: Pick<WorkspaceRuntime, "exec" | "backends"> | undefined };
  /** Default: every backend of the workspace. */
  backends?: ExecBackends | undefined;
  /** The clock that spaces the snapshots, in milliseconds. */
  now?: (() => number) | undefined;
}

export interface ExecToolInput {
  command: string;
  cwd?: string | undefined;
  env?: Record<string, string> | undefined;
  /** Required when several backends are offered. */
  backend?: string | undefined;
  /** Only for a callable backend. */
  input?: Record<string, JsonValue> | undefined;
}

export type ExecToolOutput = { command: string; cwd: string | null; backend: string } & (
  | RunSnapshot
  | ToolFailure
);

/** The `exec` tool, in no library's shape. */
export interface ExecDefinition {
  description: string;
  inputSchema: ZodType<ExecToolInput>;
  /** Parses an `input` that a model sent as JSON text. Call it before validating. */
  prepareArguments(raw: unknown): unknown;
  /** Yields snapshots while the run prints, and then its outcome. Leaving early kills the run. */
  execute(input: ExecToolInput, context?: ToolContext): AsyncGenerator<ExecToolOutput>;
}

/** Builds the tool that runs code or commands. Throws if there is no backend to offer. */
export function defineExec(options: ExecToolOptions): ExecDefinition {
  checkOptionNames("exec tool", options, ["workspace", "backends", "maxLines", "maxBytes", "now"]);
  const { workspace, maxLines = 2000, maxBytes = 64 * 1024, now = () => performance.now() } = options;
  checkInteger("maxLines", maxLines, 1);
  checkInteger("maxBytes", maxBytes, 1);
  checkType("now", now, "function");
  if (!isObject(workspace)) throw invalid("workspace", "a Workspace", workspace);
  const { runtime } = workspace;
  const backends = offeredBackends(runtime, options.backends);
  if (!runtime || backends.length === 0) {
    throw new TypeError("The exec tool has no backend to offer. It needs at least one of the workspace's.");
  }
  const limits = { maxLines, maxBytes };
  const takesInput = backends.some(({ callable }) => callable);

  const run = async function* (
    call: ExecToolInput,
    signals: readonly (AbortSignal | undefined)[],
  ): AsyncGenerator<ExecToolOutput> {
    const { command, cwd, env, input } = call;
    const backend = backends.length === 1 ? backends[0] : backends.find(({ id }) => id === call.backend);
    const head = { command, cwd: cwd ?? null, backend: backend?.id ?? call.backend ?? "" };
    try {
      if (!backend) throw noSuchBackend(call.backend, backends);
      if (input !== undefined && !backend.callable) {
        throw new TypeError(`Backend "${backend.id}" is not callable, so it takes no \`input\`.`);
      }
      if (typeof command !== "string") throw invalid("command", "a string", command);
      const settings = {
        backend: backend.id,
        encoding: "utf8",
        output: { ...limits },
        // Models that fill in every field send "" for the default.
        ...(cwd != null && cwd !== "" && { cwd }),
        ...(env != null && { env }),
        ...(input !== undefined && { input }),
      } satisfies ExecOptions;
      const handle = await runtime.exec(backend.callable ? unfenced(command) : command, settings);
      for await (const snapshot of followRun(handle, limits, now, signals)) yield { ...head, ...snapshot };
    } catch (error) {
      yield { ...head, error: messageOf(error) };
    }
  };

  return {
    description: describeExec(backends, limits),
    inputSchema: inputSchemaFor(backends, takesInput),
    prepareArguments: (raw) => (takesInput ? withParsedInput(raw) : raw),
    execute(call, context) {
      const left = new AbortController();
      const outputs = run(call, [context?.abortSignal, left.signal]);
      // `return` waits behind a pending `next`, which a silent run would never settle.
      const leave = outputs.return.bind(outputs);
      outputs.return = (value) => {
        left.abort();
        return leave(value);
      };
      return outputs;
    },
  };
}

function offeredBackends(
  runtime: ExecToolOptions["workspace"]["runtime"],
  chosen: ExecBackends | undefined,
): OfferedBackend[] {
  const registered = runtime?.backends() ?? [];
  if (chosen === undefined) return registered.map((backend) => ({ ...backend, guidance: undefined }));
  if (!isObject(chosen))
    throw invalid("The exec tool's backends", "an object with their ids as keys", chosen);
  return Object.entries(chosen).map(([id, settings]) => {
    const backend = registered.find((candidate) => candidate.id === id);
    if (!backend) {
      const known = idsOf(registered) || "none";
      throw new TypeError(`The exec tool names an unknown backend "${id}". The workspace has ${known}.`);
    }
    checkOptionNames(`exec backend "${id}"`, settings, ["description"]);
    checkType(`The description of backend "${id}"`, settings.description, "string");
    return { ...backend, guidance: settings.description };
  });
}

function idsOf(backends: readonly { id: string }[]): string {
  return backends.map(({ id }) => JSON.stringify(id)).join(", ");
}

function noSuchBackend(id: unknown, backends: readonly OfferedBackend[]): Error {
  const fault = id == null ? "`backend` is required" : `The backend ${describeValue(id)} is not offered`;
  return new TypeError(`${fault}. Name a backend, one of ${idsOf(backends)}.`);
}

function inputSchemaFor(backends: readonly OfferedBackend[], takesInput: boolean): ZodType<ExecToolInput> {
  // `z.json()` itself is recursive, and many providers refuse a JSON Schema with references.
  const json = z.json();
  const value = z.unknown().refine((given) => json.safeParse(given).success, "Expected a JSON value");
  const backend = z.enum(backends.map(({ id }) => id)).describe("The backend to run on.");
  const input = z.record(z.string(), value).optional().describe("The argument of a callable backend's code.");
  return z.object({
    command: z.string().describe(describeCommand(backends)),
    cwd: z.string().optional().describe("The directory to run in. Defaults to the backend's root."),
    env: z.record(z.string(), z.string()).optional().describe("Environment variables for this run only."),
    ...(backends.length > 1 && { backend }),
    ...(takesInput && { input }),
  }) as ZodType<ExecToolInput>;
}

function withParsedInput(raw: unknown): unknown {
  if (!isObject(raw) || !("input" in raw) || typeof raw.input !== "string") return raw;
  try {
    const input: unknown = JSON.parse(raw.input);
    return isObject(input) ? { ...raw, input } : raw;
  } catch {
    // The schema tells the model what is wrong with it.
    return raw;
  }
}

/** The code inside a Markdown fence that wraps all of `command`, or else `command`. */
function unfenced(command: string): string {
  const text = command.trim();
  const [opening, fence] = /^(`{3,}(?!`)|~{3,}(?!~))[^`\n]*\n/.exec(text) ?? [];
  if (!opening || !fence || !text.endsWith(fence)) return command;
  const lastBreak = text.lastIndexOf("\n");
  const isOnOwnLine = /^\s*[`~]+$/.test(text.slice(lastBreak + 1));
  return text.slice(opening.length, isOnOwnLine ? lastBreak : -fence.length);
}
