// What the caller's side and the owner's say to each other.

import type { ViewScope } from "../../native/generated.js";
import type { BackendEvent, SyncOutcome } from "../../workspace/runs/backend-types.js";
import type { OutputLimits } from "../../workspace/runs/types.js";

/** A name can be used again, so the time tells which fork is meant. */
export interface ForkRef {
  name: string;
  createdAt: number;
}

/** Which of a workspace's trees an `fs` shows, and how it is confined. */
export interface TreeRef {
  checkpoint?: string | undefined;
  scope?: ViewScope | undefined;
}

/** An argument, or one of its fields, that stays with the caller. */
export interface Loan {
  at: number;
  name?: string;
  kind: "stream" | "locked stream" | "function" | "signal";
}

export interface Request extends TreeRef {
  /** A method of this member, or of the workspace. The methods of "cluster" are the owner's own. */
  member?: "fs" | "runtime" | "checkpoints" | "git" | "assets" | "cluster";
  method: string;
  args: unknown[];
  /** The way from the workspace to the fork that is meant. */
  forks?: readonly ForkRef[];
  loans?: Loan[];
  /** The argument that `forGuest` has marked. */
  guest?: { at: number; root: string | undefined } | undefined;
  /** The token of the path lock that the call is made under. */
  lock?: string | undefined;
  /** A key of `ACTING_TREES`. */
  acting?: string | undefined;
}

/** Asks for the lent stream, or calls a lent function. */
export type Note = { wants: "stream" } | { wants: "call"; name: string; args: unknown[]; turn: number };

export type Answer = { value: unknown } | Note;

/** The first answer of a `readFile` that streams. Each later one is a chunk. */
export interface FileStart {
  chunks: Uint8Array[];
  isWhole: boolean;
}

/** A subscription to a run, which the owner keeps for `KEPT_MS` if nobody reads it. */
export interface Subscribed {
  id: string;
  backend: string;
  token: string;
  tenure: string;
  /** The `seq` that it starts after, unless the backend cannot tell. */
  after: number | "tail" | undefined;
  limits: Required<OutputLimits> | undefined;
  canEndAtWait: boolean;
  /** Only for a backend that has its own files. */
  pushed: number | undefined;
  /** The first events of a run that ended at once, which may be all. The subscription goes on after them. */
  early?: readonly BackendEvent[] | undefined;
}

export const KEPT_MS = 60_000;

export interface Reading extends Subscribed {
  /** Whether `after` is an event that this reader was given. */
  hasBegun: boolean;
  endsAtWait: boolean;
}

/** `lost` is the error for a run that cannot be followed. Thrown, it would have the call made again. */
export type Read = { events: readonly BackendEvent[] } | { outcome: SyncOutcome } | { lost: Error };
