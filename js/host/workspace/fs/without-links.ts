// A guest can move a link into a path after it has been checked. What acts for a guest therefore uses
// a twin of the file tree that refuses links in the same transaction as the call.

import type { WorkspaceFs } from "./types.js";

const twins = new WeakMap<object, WorkspaceFs>();

export function pairWithoutLinks(fs: WorkspaceFs, twin: WorkspaceFs): void {
  twins.set(fs, twin);
}

/** An `fs` that the application wrote has no twin, and is returned as it is. */
export function withoutLinks<Fs extends Partial<WorkspaceFs>>(fs: Fs): Fs | WorkspaceFs {
  return twins.get(fs) ?? fs;
}
