// Words a run's errors for someone who has a file and flags, where the backend knows a source and options.

import { WORKSPACE_ROOT } from "../../base/paths.js";
import type { RunError } from "../../workspace/runs/types.js";
import type { Entry } from "./input.js";

const ENTRY = new RegExp(`(${WORKSPACE_ROOT}/)?(<entry>|__entry__)`, "g");
const FRAME_IN_ENTRY = new RegExp(`${WORKSPACE_ROOT}/__entry__(?=:\\d)`, "g");

const IMPORT_ADVICE =
  "Imports come from the workspace, not from this machine. Copy the files in with " +
  '"workcell fs import <directory> --storage <db>" and run with that --storage, or bundle them into one file.';

const NUL_ADVICE = "The file has NUL bytes, as UTF-16 does. Save it as UTF-8.";

const REFUSAL_ADVICE: Record<string, string> = {
  ENOENT: IMPORT_ADVICE,
  ERR_PATH_OUTSIDE_ROOT: IMPORT_ADVICE,
  ERR_MODULE_NOT_FOUND: IMPORT_ADVICE,
  ERR_MODULE_NOT_CONFIGURED: "To use an npm package that is not on offer, bundle it into the entry.",
};

const RUN_ADVICE: Record<string, string> = {
  ERR_MODULE_NOT_FOUND: IMPORT_ADVICE,
  MODULE_NOT_FOUND: IMPORT_ADVICE,
  ERR_NO_NETWORK: "--allow-net lets a run fetch.",
  ERR_TIMEOUT: "--timeout <duration> gives a run more time.",
  ERR_CPU_LIMIT: "--timeout <duration> gives a run more time.",
  ERR_MEMORY_LIMIT: "--memory <mb> gives a run more memory.",
  ERR_OUTPUT_LIMIT: "--max-output <size> allows more output.",
  ERR_RESULT_LIMIT: "--max-result <size> allows a larger value.",
  EDQUOT: "--max-storage <size> lets the files hold more.",
  ERR_CAPABILITY_DENIED: 'The --allow flags grant permissions. See "workcell run --help".',
};

export function withEntryName(error: RunError, entryName: string): RunError {
  const named = (text: string) => text.replace(ENTRY, () => entryName);
  const { name, message, code, stack } = error;
  return { name, message: named(message), code, stack: stack && named(stack) };
}

/** Why `exec` rejected. Its stack is ours, and would not help. */
export function refusalOf(thrown: RunError, entry: Entry): RunError {
  const { name, message, code } = withEntryName(thrown, entry.name);
  const advice =
    code === "ERR_SYNTAX" && entry.source.includes("\0") ? NUL_ADVICE : code && REFUSAL_ADVICE[code];
  return { name, message: advice ? `${message}\n${advice}` : message, code };
}

/** Stacks on stderr get the entry's name too. No other byte changes. */
export function bytesWithEntryName(bytes: Uint8Array, entryName: string): Buffer {
  const name = Buffer.from(entryName).toString("latin1");
  return Buffer.from(
    Buffer.from(bytes)
      .toString("latin1")
      .replace(FRAME_IN_ENTRY, () => name),
    "latin1",
  );
}

/** What follows `told`, which the run has put on stderr itself. */
export function detailsOf({ stack = "", code = "" }: RunError, told: string): string[] {
  const frames = stack.split("\n").filter((line) => line.startsWith("    at "));
  const untold = told.includes(frames[0] ?? "") ? [] : frames;
  return Object.hasOwn(RUN_ADVICE, code) ? [...untold, `workcell: ${RUN_ADVICE[code]}`] : untold;
}
