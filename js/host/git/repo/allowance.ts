import { createInflate } from "node:zlib";
import type { HostList } from "../../native/generated.js";
import type { GitClient } from "../../workspace/clients/git.js";

/**
 * The method by which a client of `createGitClient` gives itself over a view that stays under `root`.
 * When `signal` aborts, its calls fail, whether they are under way or wait for their turn.
 * With `hosts`, it reaches only those.
 */
export const CONFINE = Symbol("confine");

export type ConfinableClient = GitClient & {
  [CONFINE]?: (root: string, signal: AbortSignal, hosts?: HostList) => GitClient;
};

const MAX_MIB = 256;

/** What one call may bring into the application's memory for a guest, from where, and for how long. */
export class Allowance {
  readonly signal: AbortSignal;
  readonly hosts: HostList | undefined;
  #left = MAX_MIB * 1024 * 1024;

  constructor(signal: AbortSignal, hosts: HostList | undefined) {
    this.hosts = hosts;
    this.signal = signal;
  }

  spend(bytes: number): void {
    this.signal.throwIfAborted();
    this.#left -= bytes;
    if (this.#left < 0) throw new Error(`a guest's git call may read and download at most ${MAX_MIB} MiB`);
  }

  /** Spends what `compressed` inflates to, without holding it. */
  async spendInflated(compressed: Uint8Array): Promise<void> {
    for await (const chunk of createInflate().end(compressed)) this.spend(chunk.length);
  }
}

export async function gather(
  chunks: AsyncIterable<Uint8Array>,
  allowance: Allowance | undefined,
): Promise<Buffer> {
  const all: Uint8Array[] = [];
  for await (const chunk of chunks) {
    allowance?.spend(chunk.length);
    all.push(chunk);
  }
  return Buffer.concat(all);
}
