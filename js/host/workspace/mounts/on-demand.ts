// Fills the mounts before anything can find their files missing.

import { AsyncLocalStorage } from "node:async_hooks";
import { posix } from "node:path";
import { isBytes } from "../../base/bytes.js";
import { isWithin } from "../../base/paths.js";
import type { WorkspaceFs } from "../fs/types.js";

type Method = keyof WorkspaceFs;

const SEARCHES: readonly Method[] = ["ls", "find", "grep"];

function pathsIn(method: Method, args: unknown[]): unknown[] {
  if (method === "rename") return args;
  return [method === "grep" || method === "symlink" ? args[1] : args[0]];
}

export class OnDemandMounts {
  readonly #roots: string[];
  readonly #fill: () => Promise<void>;
  /** Marks the calls that a mount's own code makes, which cannot wait for it. */
  readonly #inside = new AsyncLocalStorage<true>();
  #state: "empty" | "filling" | "filled" | "failed" = "empty";
  #pass: Promise<void> | undefined;
  /** In the order of the calls. */
  #waiting: ((failure?: { error: unknown }) => void)[] = [];

  constructor(roots: Iterable<string>, fill: () => Promise<void>) {
    this.#roots = [...roots];
    this.#fill = fill;
  }

  /** The pass that is under way or has succeeded. */
  get pass(): Promise<void> | undefined {
    return this.#pass;
  }

  /** Whether the caller has to wait for `fill` before it uses the tree. */
  get isDue(): boolean {
    return this.#roots.length > 0 && this.#state !== "filled" && !this.#inside.getStore();
  }

  /** Concurrent calls share one pass, and the call after a failed pass tries again. */
  fill(): Promise<void> {
    if (this.#roots.length === 0) return Promise.resolve();
    if (this.#pass) return this.#pass;
    this.#state = "filling";
    this.#pass = this.#inside.run(true, this.#fill).then(
      () => this.#finish(),
      (error: unknown) => {
        this.#pass = undefined;
        this.#finish({ error });
        throw error;
      },
    );
    return this.#pass;
  }

  /** Makes the next use check the mounts again, unless a later pass than this one has begun. */
  forget(pass: Promise<void> | undefined): void {
    if (this.#pass !== pass) return;
    this.#pass = undefined;
    this.#state = "empty";
  }

  /** `fs`, with calls that wait for the mounts. After a failure, only those that look into a mount do. */
  around(fs: WorkspaceFs): WorkspaceFs {
    if (this.#roots.length === 0) return fs;
    const waiting =
      (method: Method) =>
      (...args: unknown[]) => {
        if (!this.isDue || (this.#state === "failed" && !this.#looksIntoMount(method, args))) {
          return Reflect.apply(fs[method], fs, args);
        }
        // The caller may change its bytes as soon as the call returns.
        const kept = args.map((arg) => (isBytes(arg) ? new Uint8Array(arg) : arg));
        return new Promise((resolve, reject) => {
          this.#waiting.push((failure) => {
            if (failure && this.#looksIntoMount(method, kept)) reject(failure.error);
            else resolve(Reflect.apply(fs[method], fs, kept));
          });
          // Each call that a failure concerns is told of it above.
          this.fill().catch(() => {});
        });
      };
    const methods = Object.keys(fs) as Method[];
    return Object.fromEntries(methods.map((method) => [method, waiting(method)])) as unknown as WorkspaceFs;
  }

  #finish(failure?: { error: unknown }): void {
    this.#state = failure ? "failed" : "filled";
    // While enabled, it slows every promise of the application.
    this.#inside.disable();
    for (const resume of this.#waiting.splice(0)) resume(failure);
  }

  #looksIntoMount(method: Method, args: unknown[]): boolean {
    return pathsIn(method, args).some((given) => {
      if (typeof given !== "string") return false;
      const path = posix.resolve("/", given);
      return this.#roots.some(
        (root) => isWithin(root, path) || (SEARCHES.includes(method) && isWithin(path, root)),
      );
    });
  }
}
