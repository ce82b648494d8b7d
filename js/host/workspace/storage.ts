import { resolve } from "node:path";
import { addon } from "../native/addon.js";
import { optionalText, text, texts } from "./fs/arguments.js";
import { Calls, type NativeWorkspace } from "./fs/calls.js";
import { toError } from "./fs/failure.js";
import type { WorkspaceFs } from "./fs/types.js";
import { pairWithoutLinks } from "./fs/without-links.js";
import { createFs } from "./fs/workspace-fs.js";

export type { NativeWorkspace };

const storages = new WeakMap<WorkspaceFs, Storage>();

/** A workspace's database, and the file tree in it. */
export class Storage {
  readonly native: NativeWorkspace;
  /** The absolute path of the file, unless the database is in memory. */
  readonly path: string | undefined;
  readonly now: (() => number) | undefined;
  readonly fs: WorkspaceFs;
  /** Ignores read-only mounts, for filling them. */
  readonly unrestrictedFs: WorkspaceFs;
  readonly #calls: Calls;

  constructor(options: { path?: string; durability: "normal" | "full"; now?: () => number }) {
    const { Workspace } = addon();
    this.native = translatingFailure(
      () => new Workspace(options.path, options.durability === "full") as NativeWorkspace,
    );
    this.path = options.path && resolve(options.path);
    this.now = options.now;
    this.#calls = new Calls(this.native);
    this.fs = createFs(this.#calls, this.now, {});
    this.unrestrictedFs = createFs(this.#calls, this.now, { unrestricted: true });
    pairWithoutLinks(this.fs, createFs(this.#calls, this.now, { refusesLinks: true }));
    storages.set(this.fs, this).set(this.unrestrictedFs, this);
  }

  /** Replaces the set of roots under which `fs` and guests cannot change anything. */
  protect(readOnlyRoots: string[]): void {
    const roots = texts("roots", readOnlyRoots);
    translatingFailure(() => this.native.protect(roots));
  }

  async mountVersion(root: string): Promise<string | undefined> {
    return await this.#calls.value({ op: "mountVersion", path: text("root", root) });
  }

  async setMountVersion(root: string, version: string | undefined): Promise<void> {
    const request = { path: text("root", root), version: optionalText("version", version) };
    await this.#calls.value({ op: "setMountVersion", ...request });
  }

  /** After the calls made so far, closes a storage file and gives it up. A later call reopens it. */
  release(): Promise<void> {
    return this.#calls.value({ op: "release" });
  }
}

export function storageOf(fs: WorkspaceFs): Storage {
  const storage = storages.get(fs);
  if (!storage) throw new TypeError("This backend needs the `fs` of a workcell Workspace.");
  return storage;
}

/** The addon's synchronous methods throw an error with this code, and a failure as its message. */
const FAILURE_CODE = "WorkspaceFailure";

function translatingFailure<Result>(action: () => Result): Result {
  try {
    return action();
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    throw code === FAILURE_CODE ? toError(JSON.parse(message)) : new Error(message);
  }
}
