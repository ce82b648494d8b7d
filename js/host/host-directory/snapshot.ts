// The copy at one instant, and how it differs from the base. Paths are relative to the directory.

import { posix } from "node:path";
import { inPacedBatches } from "../base/pace.js";
import { remembered } from "../base/remembered.js";
import { parentsOf, sorted } from "../git/repo/paths.js";
import type { WorkspaceFs } from "../workspace/fs/types.js";
import type { Workspace } from "../workspace/workspace.js";
import { areSame, type Version } from "./compare.js";
import { baseCheckpointOf, type DirectoryRecord, labelOf } from "./record.js";
import type { Entry, Source } from "./trees/tree.js";
import { WorkspaceTree } from "./trees/workspace-tree.js";

export class Snapshot implements Source {
  readonly id: string;
  readonly fs: WorkspaceFs;
  readonly #workspace: Workspace;
  readonly #at: string;
  readonly #tree: WorkspaceTree;
  readonly #entries = new Map<string, Promise<Entry | undefined>>();

  static async take(workspace: Workspace, at: string): Promise<Snapshot> {
    const { id } = await workspace.checkpoints.create({ label: labelOf(at) });
    return new Snapshot(workspace, at, id);
  }

  constructor(workspace: Workspace, at: string, id: string) {
    this.id = id;
    this.fs = workspace.checkpoints.open(id);
    this.#workspace = workspace;
    this.#at = at;
    this.#tree = new WorkspaceTree(this.fs);
  }

  /** Nothing is under a link or a file. */
  describe(path: string): Promise<Entry | undefined> {
    return this.#describe(posix.join(this.#at, path));
  }

  readFile(path: string) {
    return this.#tree.readFile(posix.join(this.#at, path));
  }

  readLink(path: string) {
    return this.#tree.readLink(posix.join(this.#at, path));
  }

  async version(path: string): Promise<Version> {
    return { source: this, entry: await this.describe(path) };
  }

  async paths(): Promise<string[]> {
    if ((await this.describe(""))?.kind !== "directory") return [];
    return this.#relative(await this.fs.find(this.#at));
  }

  /** Every path that may be other than it was at the checkpoint `earlier`. */
  async touchedSince(earlier: string | null): Promise<string[]> {
    if (earlier === null) return this.paths();
    return this.#relative(await this.#workspace.checkpoints.diff(earlier, this.id));
  }

  #relative(entries: { path: string }[]): string[] {
    const prefix = `${this.#at}/`;
    return entries.flatMap(({ path }) => (path.startsWith(prefix) ? path.slice(prefix.length) : []));
  }

  #describe(absolute: string): Promise<Entry | undefined> {
    return remembered(this.#entries, absolute, async () => {
      const parent = posix.dirname(absolute);
      if (parent !== "/" && (await this.#describe(parent))?.kind !== "directory") return undefined;
      return this.#tree.describe(absolute);
    });
  }
}

/** A change that has not been applied. */
export interface Pending {
  path: string;
  /** Has the path as it is in the base. */
  base: Snapshot | undefined;
  before: Version;
  after: Version;
}

/** How `now` differs from the base, with parents before what they hold. */
export async function findPending(
  workspace: Workspace,
  at: string,
  record: DirectoryRecord,
  now: Snapshot,
): Promise<Pending[]> {
  const bases = new Map<string, Snapshot>();
  const paths = new Set([...(await now.touchedSince(record.checkpoint)), ...record.held.keys()]);
  const found = await inPacedBatches(sorted(paths), async (path): Promise<Pending[]> => {
    const id = baseCheckpointOf(record, path);
    const base = id === null ? undefined : remembered(bases, id, () => new Snapshot(workspace, at, id));
    const before = base ? await base.version(path) : { source: now, entry: undefined };
    const after = await now.version(path);
    return (await areSame(path, before, after)) ? [] : [{ path, base, before, after }];
  });
  return found.flat();
}

/** The directories that lead to what these changes have left in the copy. */
export function directoriesNeededBy(changes: readonly Pending[]): Set<string> {
  return new Set(changes.flatMap(({ path, after }) => (after.entry ? parentsOf(path) : [])));
}

/** The entries of `held` that keep these changes unapplied. */
export function holding(changes: readonly Pending[]): DirectoryRecord["held"] {
  return new Map(changes.map(({ path, base, before }) => [path, base && before.entry ? base.id : null]));
}
