// A run from the inside: load the entry, call its default export, and report how that went.

import { valueRules } from "../../shared/plain-data.js";
import { intrinsic, op } from "./engine.js";
import { abort } from "./errors.js";
import { type Entry, linkEntry } from "./modules.js";
import { settings } from "./settings.js";
import { encodeResult } from "./values.js";

export async function runEntry(input: unknown): Promise<void> {
  let entry: Entry;
  try {
    entry = linkEntry();
  } catch (error) {
    return abort(error, "", "ERR_LINK");
  }
  try {
    const returned = await entry.run();
    op("run.loaded");
    const exported = entry.isCommonJs ? undefined : entry.namespace().default;
    const given = entry.isCommonJs ? returned : (exported ?? entry.namespace()["<return>"]);
    const value: unknown = await (typeof exported === "function" ? exported(input) : given);
    if (settings.exitCode) exit(settings.exitCode);
    op("run.return", encodeResult(value, valueRules("result", settings.maxResultBytes)));
  } catch (error) {
    abort(error);
  }
}

export function failForRejection(): void {
  const details = intrinsic("promiseDetails")(intrinsic("takeRejections")()[0]);
  abort(details?.[1], "Unhandled rejection: ", "ERR_UNHANDLED_REJECTION");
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
