import type { GitClient } from "./types.js";

/** The method by which a client of `createGitClient` gives its confined twin. */
export const CONFINE = Symbol("confine");

export type ConfinableClient = GitClient & { [CONFINE]?: (root: string, signal: AbortSignal) => GitClient };

/**
 * `client`, over a file layer that refuses every path outside `root` or through a symbolic link.
 * When `signal` aborts, its calls fail, whether they are under way or wait for their turn.
 * A client that the application wrote has file access of its own, and is returned as it is.
 */
export function confinedTo(client: ConfinableClient, root: string, signal: AbortSignal): GitClient {
  return client[CONFINE]?.(root, signal) ?? client;
}
