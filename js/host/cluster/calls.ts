// One call on a workspace, as the router and the owner see it. `remote` gives the requests their meaning.

import type { Tenancy } from "./tenancy.js";

export interface CallTraits {
  /** It changes nothing, so it is made again if its owner goes before the first answer. */
  onlyReads?: boolean;
  /** It starts a run or takes a lock, so a node that is closing holds it at once. */
  startsWork?: boolean;
  /**
   * It belongs to work that has begun, such as reading or killing a run. It waits neither for earlier calls nor
   * for a node to close.
   */
  continuesWork?: boolean;
  /** It only follows a run, and is made again when that has moved, so it keeps no node from closing. */
  follows?: boolean;
  /** It fails with `ERR_OWNER_LOST` unless the workspace has had one owner since a call saw this. */
  tenure?: string;
}

export interface Call extends CallTraits {
  id: string;
  /** Encoded when the call was made, since its caller may change the arguments. */
  request: Buffer;
  /** Read only once an owner has taken the call, and as that asks for it. */
  upload?: AsyncIterable<unknown> | undefined;
  signal?: AbortSignal | undefined;
}

export interface Visit {
  tenancy: Tenancy;
  upload: AsyncIterable<unknown> | undefined;
  /** Aborts when the caller has gone or has stopped reading, and when the workspace leaves this node. */
  signal: AbortSignal;
}

/** Gives a call's answers. It must begin its work before its first `await`, which is what keeps calls in order. */
export type Serve = (request: unknown, visit: Visit) => AsyncIterable<unknown>;
