import { resolve } from "node:path";
import { addon } from "../native/addon.js";
import { attempt } from "../native/failure.js";
import type { Workspace as NativeWorkspace, ViewScope } from "../native/generated.js";
import { Calls } from "./fs/calls.js";
import type { WorkspaceFs } from "./fs/types.js";
import { createFs } from "./fs/workspace-fs.js";

const WHOLE_TREE: ViewScope = { root: "/", access: "write", links: "follow" };

const MAX_MEMORY_BYTES = 512 * 2 ** 20;
const MAX_FILE_BYTES = 16 * 2 ** 30;

/** The key under which an `fs` of ours tells where it is from. A copy of the object lacks it. */
const ORIGIN = Symbol("origin");

interface Origin {
  fs: WorkspaceFs;
  storage: Storage;
  scope: ViewScope;
  view(scope: ViewScope): WorkspaceFs;
  bounded?: WorkspaceFs;
}

/** A workspace's database, and the file tree in it. */
export class Storage {
  readonly native: NativeWorkspace;
  /** The absolute path of the file, unless the database is in memory. */
  readonly path: string | undefined;
  /** The quota. */
  readonly maxBytes: number;
  readonly now: (() => number) | undefined;
  readonly fs: WorkspaceFs;
  readonly #calls: Calls;
  readonly #around: (fs: WorkspaceFs) => WorkspaceFs;

  constructor(options: {
    path?: string;
    durability: "normal" | "full";
    maxBytes?: number;
    now?: () => number;
    /** Wraps every tree but that of `view`. */
    around?: (fs: WorkspaceFs) => WorkspaceFs;
  }) {
    const { Workspace } = addon();
    this.maxBytes = options.maxBytes ?? (options.path ? MAX_FILE_BYTES : MAX_MEMORY_BYTES);
    this.native = attempt(() => new Workspace(options.path, options.durability === "full", this.maxBytes));
    this.path = options.path && resolve(options.path);
    this.now = options.now;
    this.#calls = new Calls(this.native);
    this.#around = options.around ?? ((fs) => fs);
    this.fs = this.wrappedFs((fs) => fs);
  }

  view(scope: Partial<ViewScope>): WorkspaceFs {
    const view = attempt(() => this.native.view({ ...WHOLE_TREE, ...scope }));
    return createFs(this.#calls, view, this.now);
  }

  /** The whole tree through `wrap`, as is every view that `confinedView` then makes of it. */
  wrappedFs(wrap: (fs: WorkspaceFs) => WorkspaceFs): WorkspaceFs {
    const view = (scope: ViewScope): WorkspaceFs => {
      const fs = wrap(this.#around(this.view(scope)));
      return Object.defineProperty(fs, ORIGIN, {
        value: { fs, storage: this, scope, view } satisfies Origin,
      });
    };
    return view(WHOLE_TREE);
  }

  /** Replaces the set of roots under which `fs` and guests cannot change anything. */
  protect(readOnlyRoots: string[]): void {
    attempt(() => this.native.protect(readOnlyRoots));
  }

  mountVersion(root: string): Promise<string | undefined> {
    return this.#calls.value((native) => native.mountVersion(root));
  }

  setMountVersion(root: string, version: string | undefined): Promise<void> {
    return this.#calls.value((native) => native.setMountVersion(root, version));
  }

  /** After the calls made so far, closes a storage file and gives it up. Later calls only borrow it. */
  async release(): Promise<void> {
    if (this.#calls.workAside) await this.#calls.workAside;
    await this.#calls.value((native) => native.release());
  }

  /** Undoes `release`: from the next call on, the file stays owned. */
  keepOpen(): Promise<void> {
    return this.#calls.value((native) => native.keepOpen());
  }
}

/** A proxy or an heir of our `fs` is the application's own, and its methods must not be bypassed. */
function originOf(fs: object): Origin | undefined {
  const origin = (fs as { [ORIGIN]?: Origin } | undefined)?.[ORIGIN];
  return origin?.fs === fs ? origin : undefined;
}

/** The tree of `fs`, confined in the transaction of each call. An `fs` that the application wrote has none. */
export function confinedView(fs: object, scope: ViewScope): WorkspaceFs | undefined {
  return originOf(fs)?.view(scope);
}

/** `fs`, with writes that the quota can refuse. An `fs` that the application wrote stays as it is. */
export function boundedFs<Fs extends object>(fs: Fs): Fs | WorkspaceFs {
  const origin = originOf(fs);
  if (!origin) return fs;
  origin.bounded ??= origin.view({ ...origin.scope, isBounded: true });
  return origin.bounded;
}

export function storageOf(fs: WorkspaceFs): Storage {
  const origin = originOf(fs);
  if (!origin) throw new TypeError("This backend needs the `fs` of a workcell Workspace.");
  return origin.storage;
}
