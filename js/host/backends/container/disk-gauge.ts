import { statfs } from "node:fs/promises";
import type { RunError } from "../../workspace/runs/types.js";
import { outputOf } from "./programs.js";

/** Others can free space as fast as a command takes it, so the copy is also measured every so many checks. */
const CHECKS_PER_MEASURE = 50;

/** Tells whether the copy is over `maxDiskBytes`. It is walked only when the disk has lost enough room for that. */
export class DiskGauge {
  readonly #bwrap: string;
  readonly #root: string;
  readonly #maxBytes: number;
  /** The last measure, plus all that the disk has lost since. */
  #estimate = 0;
  #free: number | undefined;
  #checks = 0;
  #lastCheck: Promise<unknown> = Promise.resolve();
  /** The last measure. */
  bytes = 0;

  constructor(bwrap: string, root: string, maxBytes: number) {
    this.#bwrap = bwrap;
    this.#root = root;
    this.#maxBytes = maxBytes;
  }

  get isFull(): boolean {
    return this.bytes > this.#maxBytes;
  }

  /** Never rejects. */
  async check(): Promise<RunError | undefined> {
    // If it cannot be measured now, the next check tries again.
    this.#lastCheck = this.#lastCheck.then(() => this.#update()).catch(() => {});
    await this.#lastCheck;
    if (!this.isFull) return undefined;
    const message = `The container's files take more than ${this.#maxBytes} bytes (maxDiskBytes). Until some are deleted, commands cannot write.`;
    return { name: "Error", code: "ENOSPC", message };
  }

  async #update(): Promise<void> {
    const { bfree, bsize } = await statfs(this.#root);
    const free = bfree * bsize;
    this.#estimate += Math.max(0, (this.#free ?? free) - free);
    this.#free = free;
    if (this.#estimate <= this.#maxBytes && ++this.#checks < CHECKS_PER_MEASURE) return;
    this.bytes = await this.#measure();
    this.#estimate = this.bytes;
    this.#checks = 0;
  }

  async #measure(): Promise<number> {
    const report = await outputOf(this.#bwrap, [
      // With this capability it also enters directories that a command has locked.
      ...["--unshare-user", "--cap-add", "CAP_DAC_READ_SEARCH", "--die-with-parent", "--ro-bind", "/", "/"],
      // A file that goes during the walk makes `du` fail, and it still gives the total.
      ...["/bin/sh", "-c", 'du -sk "$1" 2>&- || true', "sh", this.#root],
    ]);
    const kib = Number.parseInt(report, 10);
    if (Number.isNaN(kib)) throw new Error("du gave no total.");
    return kib * 1024;
  }
}
