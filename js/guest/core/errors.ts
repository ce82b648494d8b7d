// Errors on their way in from Rust, and on their way out to the gate.

import { op } from "./engine.js";
import { apply, define, errorToString, slice } from "./primordials.js";
import { settings } from "./settings.js";
import { load } from "./units.js";

/** A `Fault` of Rust's. */
export type Fault = [name: string, message: string, code?: string, path?: string];

const CLASSES: Record<string, ErrorConstructor | undefined> = {
  __proto__: null as never,
  Error,
  RangeError,
  SyntaxError,
  TypeError,
};

/** Past this, the gate would cut an error's text anyway. */
const KEPT_CHARACTERS = 1 << 16;

/** Any name that is not one of the plain classes is that of a `DOMException`. */
export function toError(fault: Fault): Error {
  const Class = CLASSES[fault[0]];
  const error = Class
    ? new Class(fault[1])
    : new (load<typeof import("../web/dom-exception.js")>("web/dom-exception").DOMException)(
        fault[1],
        fault[0],
      );
  if (fault[2] !== undefined) define(error, "code", fault[2]);
  if (fault[3] !== undefined) define(error, "path", fault[3]);
  return error;
}

function withoutHidden(callSites: object[]): object[] {
  const { isHidden } = settings;
  if (!isHidden) return callSites;
  const kept: object[] = [];
  for (let index = 0; index < callSites.length; index++) {
    // V8 lets nobody replace the methods of a call site.
    const site = callSites[index] as { getFunction(): object };
    if (!isHidden(site.getFunction())) define(kept, kept.length, site);
  }
  return kept;
}

/** Gives every error a stack of guest frames only, at the lines that their authors wrote. */
export function formatStack(error: object, callSites: object[]): unknown {
  const custom = (Error as { prepareStackTrace?: unknown }).prepareStackTrace;
  if (typeof custom === "function") return apply(custom, Error, [error, withoutHidden(callSites)]);
  let stack = errorToString(error);
  let frames = "";
  for (let index = 0; index < callSites.length; index++) {
    const site = callSites[index] as { getFileName(): string };
    const frame = `\n    at ${site.toString()}`;
    // The loader keeps only the frames of its modules.
    if (settings.scriptNames?.[site.getFileName()]) {
      stack += op<string>("module.frames", frames) + frame;
      frames = "";
    } else frames += frame;
  }
  return stack + op<string>("module.frames", frames);
}

/** Reading a guest's value runs its code, which may throw. */
function textOf(read: () => unknown): string | undefined {
  try {
    const text = read();
    return typeof text === "string" ? slice(text, 0, settings.maxStdioBytes + KEPT_CHARACTERS) : undefined;
  } catch {
    return undefined;
  }
}

/** Reports an exception that nothing caught. */
export function fail(thrown: unknown, isRejection = false): void {
  abortUnless(
    () => settings.intercept?.(thrown, isRejection) || settings.listeners?.uncaught(thrown, isRejection),
    thrown,
  );
}

/** `isHandled` runs another unit, which throws if the guest has replaced a built-in that it needs. */
export function abortUnless(isHandled: () => boolean | undefined, thrown: unknown): void {
  try {
    if (isHandled()) return;
  } catch {
    // Then nothing has dealt with it.
  }
  abort(thrown);
}

/** The exit code, which `exit` listeners may change. What they throw is lost behind the first failure. */
function announceExit(exitCode: number): number {
  settings.exitCode = exitCode;
  textOf(() => settings.listeners?.emitExit());
  return (settings.exitCode ?? exitCode) & 0xff;
}

/** Ends this agent with what was thrown. `context` goes before its message, and has its own `code`. */
export function abort(thrown: unknown, context = "", code?: string, exitCode = 1): void {
  const error = thrown as Partial<Record<"name" | "message" | "code" | "stack", unknown>>;
  const isLikeNode = settings.profile === "node" && !settings.isWorker;
  const status = isLikeNode ? announceExit(exitCode) : undefined;
  const printed = textOf(
    () => isLikeNode && load<typeof import("../shared/uncaught.js")>("shared/uncaught").printed(thrown),
  );
  const message =
    textOf(() => thrown instanceof Error && thrown.message) ??
    printed ??
    textOf(() => String(thrown)) ??
    "A value with no text was thrown.";
  const name = textOf(() => error.name) ?? "Error";
  op(
    "run.fail",
    name,
    context + message,
    code ?? textOf(() => error.code),
    textOf(() => error.stack),
    status,
    printed === undefined ? undefined : context + printed,
  );
}
