// A run from the inside: run the entry as a script or call its default export, and report how that went.

import { valueRules } from "../../shared/plain-data.js";
import { intrinsic, op } from "./engine.js";
import { abort, fail } from "./errors.js";
import { type Entry, linkEntry } from "./modules.js";
import { settings } from "./settings.js";
import { load } from "./units.js";
import { encodeResult, richness } from "./values.js";

/** The value as JSON text, once it is known. */
let result: string | undefined;

export async function runEntry(given: unknown): Promise<void> {
  // The shell's `node` says so in place of an input.
  const command = (given as Record<string, { file: string | null }> | null)?.["workcell:node"];
  const input = command ? null : given;
  let entry: Entry;
  try {
    entry = linkEntry();
  } catch (error) {
    return abort(error, "", "ERR_LINK");
  }
  const isLikeNode = settings.profile === "node";
  // Node calls no default export.
  const isScript =
    entry.isCommonJs || !("default" in entry.namespace()) || (isLikeNode && command !== undefined);
  if (isLikeNode && command)
    load<typeof import("../node/process/command.js")>("node/process/command").actAsCommand(command.file);
  if (isScript) op("loop.script", entry.isCommonJs);
  let value: unknown;
  try {
    // Node evaluates an ES module inside a microtask, so its promises go before its ticks.
    if (isLikeNode && !entry.isCommonJs) await undefined;
    value = entry.run();
    if (!entry.isCommonJs) {
      await value;
      value = entry.namespace()[isScript ? "<return>" : "default"];
    }
    if (!isLikeNode) op("run.loaded");
    value = await (typeof value === "function" && !isScript ? value(input) : value);
  } catch (error) {
    // A script can go on after a listener has dealt with it. A default export would have no value.
    if (!isScript) return abort(error);
    result = "null";
    return fail(error, !entry.isCommonJs);
  }
  if (!isLikeNode && settings.exitCode) exit(settings.exitCode);
  try {
    result = encodeResult(value, valueRules("result", settings.maxResultBytes, richness()));
  } catch (error) {
    return abort(error);
  }
  if (!isLikeNode) op("run.return", result);
  else if (!isScript) op("loop.drain");
}

/** The event loop has nothing left to wait for. */
export async function finish(): Promise<void> {
  if (settings.isWorker) return op("run.return", "null");
  if (result === undefined && !settings.exitCode)
    load<typeof import("../shared/uncaught.js")>("shared/uncaught").abortUnsettled();
  if (settings.listeners) {
    try {
      settings.listeners.emitExit();
    } catch (error) {
      fail(error);
    }
    // What they have queued as microtasks still runs.
    await undefined;
  }
  if (settings.exitCode || result === undefined) exit((settings.exitCode ?? 0) & 0xff);
  op("run.return", result);
}

/** Gives the top agent's unhandled rejections to its listeners, and fails for the first that none takes. */
export function judgeRejections(): void {
  const promises = intrinsic("takeRejections")();
  for (let index = 0; index < promises.length; index++) {
    const promise = promises[index] as Promise<unknown>;
    const reason = intrinsic("promiseDetails")(promise)?.[1];
    if (settings.listeners?.rejection(reason, promise)) continue;
    abort(reason, "Unhandled rejection: ", "ERR_UNHANDLED_REJECTION");
  }
}

/** Ends this agent. No later statement runs. */
export function exit(code: number): never {
  op("run.exit", code);
  // V8 acts on termination at the next loop or call.
  for (;;);
}

/** Writes to the run's stdout or stderr. */
export function write(isStderr: boolean, chunk: string | Uint8Array): void {
  op("write", isStderr, chunk);
}
