import { inBatches } from "../../base/batches.js";
import { remembered } from "../../base/remembered.js";
import type { Stat } from "../../workspace/fs/types.js";
import { Attributes, type AttributeValues } from "./attributes.js";
import {
  type EndingSettings,
  endingSettings,
  lineEndings,
  refuseFilters,
  toStored,
  toWorking,
} from "./conversion.js";
import { type Index, type IndexEntry, matchesStamp, readIndex } from "./index-file.js";
import { blobOid, readAs, writeObject } from "./objects.js";
import { parentOf } from "./paths.js";
import { readRef } from "./refs.js";
import { findGitdir, Repository } from "./repository.js";
import { type Entry, fileMode, isRegular, Mode, type Snapshot } from "./trees.js";

/** What a directory holds, by relative path. */
export type Listing = ReadonlyMap<string, Stat>;

interface Settings extends EndingSettings {
  trustsModes: boolean;
  hasLinks: boolean;
  /** A skip-worktree file that is there after all then counts. */
  isSparse: boolean;
}

/** Larger files are read one at a time, since a batch of them would not fit in memory. */
const LARGEST_BATCHED = 1024 * 1024;

/** The working tree and its index. It remembers what it saw, so open it again after changing files. */
export class Worktree {
  readonly repo: Repository;
  readonly index: Index;
  readonly #settings: Settings;
  readonly #listings = new Map<string, Promise<Listing>>();
  /** By the snapshot that is being checked out, or `undefined` for the files as they are. */
  readonly #attributes = new Map<Snapshot | undefined, Attributes>();

  private constructor(repo: Repository, index: Index, settings: Settings) {
    this.repo = repo;
    this.index = index;
    this.#settings = settings;
  }

  static async open(repo: Repository): Promise<Worktree> {
    if (repo.isBare) throw new Error("a bare repository has no working tree");
    return new Worktree(repo, await readIndex(repo), {
      ...endingSettings(repo),
      trustsModes: repo.config.boolean("core.fileMode") ?? true,
      isSparse: repo.config.boolean("core.sparseCheckout") ?? false,
      hasLinks: repo.config.boolean("core.symlinks") ?? true,
    });
  }

  /** The same files, beside another index. */
  withIndex(index: Index): Worktree {
    return new Worktree(this.repo, index, this.#settings);
  }

  absolute(path: string): string {
    return path ? `${this.repo.dir === "/" ? "" : this.repo.dir}/${path}` : this.repo.dir;
  }

  /** Empty for what is no directory. To git, nothing lies beyond a symbolic link. */
  list(directory: string): Promise<Listing> {
    return remembered(this.#listings, directory, async () => {
      const listing = new Map<string, Stat>();
      // The pause keeps a deep path off the stack.
      await undefined;
      if (directory && !(await this.stat(directory))?.isDirectory) return listing;
      const prefix = directory && `${directory}/`;
      for (const stat of await this.repo.files.list(this.absolute(directory))) {
        listing.set(prefix + stat.name, stat);
      }
      return listing;
    });
  }

  async stat(path: string): Promise<Stat | undefined> {
    return (await this.list(parentOf(path))).get(path);
  }

  /** The repository whose top is a directory of this one's working tree. */
  async nested(directory: string): Promise<Repository | undefined> {
    if (!(await this.list(directory)).has(`${directory}/.git`)) return undefined;
    const call = { ...this.repo, dir: this.absolute(directory) };
    return (await findGitdir(call.files, call.dir)) ? Repository.open(call) : undefined;
  }

  /** With `checkedOut`, the `.gitattributes` files of that snapshot come before those of the working tree. */
  attributes(path: string, checkedOut?: Snapshot): Promise<AttributeValues> {
    const stored = async (entry: Entry | undefined) =>
      entry && isRegular(entry) && !entry.isIntended
        ? String(await readAs(this.repo, "blob", entry.oid))
        : "";
    const read = async (file: string) => {
      if (checkedOut?.has(file)) return stored(checkedOut.get(file));
      if ((await this.stat(file))?.isFile) return this.repo.files.readText(this.absolute(file));
      return stored(this.index.get(file));
    };
    return remembered(this.#attributes, checkedOut, () => new Attributes(this.repo, read)).of(path);
  }

  /** What git would store for a file or link. */
  async content(path: string): Promise<Buffer> {
    return this.#content(path, await this.stat(path), false);
  }

  /** The bytes that a regular file gets when `content` is checked out, as a part of `checkedOut` if given. */
  async working(path: string, content: Buffer, checkedOut?: Snapshot): Promise<Buffer> {
    const endings = await this.#endings(path, checkedOut);
    return endings ? toWorking(content, endings) : content;
  }

  /** Makes a file, link or submodule's directory where there is nothing, and gives its entry for the index. */
  async write(path: string, { oid, mode }: Entry, checkedOut?: Snapshot): Promise<IndexEntry> {
    const { files } = this.repo;
    const absolute = this.absolute(path);
    if (mode === Mode.submodule) {
      await files.mkdir(absolute);
      return { oid, mode };
    }
    const blob = await readAs(this.repo, "blob", oid);
    if (mode === Mode.link && this.#settings.hasLinks) await files.symlink(blob.toString(), absolute);
    else {
      const content = mode === Mode.link ? blob : await this.working(path, blob, checkedOut);
      if (!(await files.create(absolute, content, mode === Mode.executable ? 0o755 : 0o644)))
        throw new Error(`'${path}' appeared while it was being checked out`);
    }
    return { oid, mode };
  }

  /** Notes in the index how files that were just written look, at one file call for each directory. */
  async stamp(written: Snapshot): Promise<void> {
    await inBatches(new Set(Array.from(written.keys(), parentOf)), async (directory) => {
      for (const stat of await this.repo.files.list(this.absolute(directory))) {
        const path = directory ? `${directory}/${stat.name}` : stat.name;
        const entry = written.has(path) && !stat.isDirectory && this.index.get(path);
        if (entry) entry.stamp = stat;
      }
    });
  }

  /** The merged paths whose files may differ from their entries. It reads none, and lists only what `reaches`. */
  async suspects(reaches: (directory: string) => boolean): Promise<string[]> {
    const listings = await inBatches([...this.index.directories()].filter(reaches), (each) =>
      this.list(each),
    );
    const suspects = new Set<string>();
    let clean = 0;
    for (const listing of listings) {
      listing.forEach((stat, path) => {
        const staged = this.index.get(path);
        if (staged && this.#isUnchanged(staged, stat, true)) clean++;
        else if (staged) suspects.add(path);
      });
    }
    if (clean + suspects.size === this.index.size) return [...suspects];
    const present = new Set(listings.flatMap((listing) => [...listing.keys()]));
    return [...suspects, ...[...this.index.keys()].filter((path) => !present.has(path))];
  }

  /** The entries that `paths` would have if they were staged. Only files that look changed are read. */
  look(paths: Iterable<string>): Promise<Map<string, IndexEntry>> {
    return this.#entries(paths, "look");
  }

  /** As `look`, before files are overwritten: it believes neither assume-unchanged nor, of a file that is there, skip-worktree. */
  verify(paths: Iterable<string>): Promise<Map<string, IndexEntry>> {
    return this.#entries(paths, "verify");
  }

  /** As `look`, and stores the contents. */
  async store(paths: Iterable<string>): Promise<Map<string, IndexEntry>> {
    const started = await this.repo.files.clock(this.repo.gitdir);
    const entries = await this.#entries(paths, "store");
    // Such a file can change after it was read, and still keep its time.
    for (const entry of entries.values())
      if (entry.stamp && entry.stamp.mtime >= started) entry.stamp = undefined;
    return entries;
  }

  async #entries(
    paths: Iterable<string>,
    task: "look" | "verify" | "store",
  ): Promise<Map<string, IndexEntry>> {
    const stores = task === "store";
    const all = [...paths];
    const parents = all.map(parentOf);
    const listings = new Map(
      await inBatches(new Set(parents), async (each) => [each, await this.list(each)] as const),
    );
    const entries = new Map<string, IndexEntry>();
    const unsure: [string, Stat][] = [];
    // Most files are unchanged, and are settled here without a promise each.
    all.forEach((path, at) => {
      const staged = this.index.get(path);
      const stat = listings.get(parents[at] as string)?.get(path);
      if (staged && this.#isUnchanged(staged, stat, task !== "verify")) entries.set(path, staged);
      else if (stat) unsure.push([path, stat]);
    });
    const examine = async ([path, stat]: [string, Stat]) => {
      const staged = this.index.get(path) ?? this.index.conflicts.get(path)?.[1];
      if (stat.isDirectory) {
        if (staged?.mode !== Mode.submodule) return;
        const nested = await this.nested(path);
        entries.set(path, {
          oid: (nested && (await readRef(nested, "HEAD"))) ?? staged.oid,
          mode: staged.mode,
        });
        return;
      }
      const content = await this.#content(path, stat, stores);
      const oid = await (stores ? writeObject(this.repo, "blob", content) : blobOid(content));
      entries.set(path, { oid, mode: this.#modeOf(stat, staged), stamp: stat });
    };
    await inBatches(
      unsure.filter(([, { size }]) => size <= LARGEST_BATCHED),
      examine,
    );
    for (const each of unsure) if (each[1].size > LARGEST_BATCHED) await examine(each);
    return entries;
  }

  #isUnchanged(staged: IndexEntry, stat: Stat | undefined, heedsFlags: boolean): boolean {
    if (heedsFlags && (staged.isAssumed || (staged.isSkipped && !this.#settings.isSparse))) return true;
    if (!stat) return staged.isSkipped === true;
    if (staged.isSkipped || staged.isIntended || stat.isDirectory) return false;
    return matchesStamp(staged, stat) && this.#modeOf(stat, staged) === staged.mode;
  }

  #modeOf(stat: Stat, staged: Entry | undefined): number {
    if (stat.isSymbolicLink || (!this.#settings.hasLinks && staged?.mode === Mode.link)) return Mode.link;
    if (this.#settings.trustsModes) return fileMode(stat.mode);
    return staged?.mode === Mode.executable ? Mode.executable : Mode.file;
  }

  async #endings(path: string, checkedOut?: Snapshot) {
    const attributes = await this.attributes(path, checkedOut);
    if (attributes.size > 0) refuseFilters(this.repo, path, attributes);
    return lineEndings(attributes, this.#settings);
  }

  async #content(path: string, stat: Stat | undefined, stores: boolean): Promise<Buffer> {
    const { repo } = this;
    if (stat?.isSymbolicLink) return Buffer.from(await repo.files.readlink(this.absolute(path)));
    const content = await repo.files.read(this.absolute(path));
    if (!content) throw new Error(`'${path}' vanished while it was being read`);
    const endings = await this.#endings(path);
    if (!endings) return content;
    const staged = this.index.get(path) ?? this.index.conflicts.get(path)?.[1];
    const stored = await toStored(content, endings, async () =>
      staged && isRegular(staged) && !staged.isIntended ? readAs(repo, "blob", staged.oid) : undefined,
    );
    const isChecked =
      stores && repo.config.get("core.safecrlf") !== "warn" && repo.config.boolean("core.safecrlf");
    if (isChecked && !toWorking(stored, endings).equals(content))
      throw new Error(
        `${endings.wantsCrlf ? "LF would be replaced by CRLF" : "CRLF would be replaced by LF"} in ${path}`,
      );
    return stored;
  }
}
