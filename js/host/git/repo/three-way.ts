// Merges snapshots as git's "ort" strategy does. It writes objects, and no files.

import { inBatches } from "../../base/batches.js";
import { remembered } from "../../base/remembered.js";
import { kindOf } from "./changes.js";
import { type MergeOptions, mergeFile, type Placed } from "./file-merge.js";
import type { Sides } from "./line-merge.js";
import { findMoves, type Moves, relocated } from "./merge-renames.js";
import { abbreviate } from "./objects.js";
import { parentsOf, sortedBy } from "./paths.js";
import type { Repository } from "./repository.js";
import { differences, type Entry, isRegular, isSame, type Snapshot, snapshotOf } from "./trees.js";
import { mergeBases } from "./walk.js";

export type Stages = Partial<Sides<Entry | undefined>>;

export interface Merged {
  /** What the working tree gets, with conflict markers. */
  files: Snapshot;
  conflicts: ReadonlyMap<string, Stages>;
  /** The lines that git prints. */
  messages: string[];
}

type Side = "ours" | "theirs";
const SIDES = ["ours", "theirs"] as const;
const opposite = (side: Side): Side => (side === "ours" ? "theirs" : "ours");

/** The versions that meet at one path. */
interface Slot extends Partial<Sides<Placed | undefined>> {
  /** A conflict, whatever becomes of the content. */
  isDisputed?: boolean;
  /** Renames have brought these together, so the two sides being equal or unchanged settles nothing. */
  isRearranged?: boolean;
  /** Both sides added the same file, and git merges nothing more into it. */
  isAgreed?: boolean;
}

class TreeMerge {
  readonly files: Map<string, Entry>;
  readonly conflicts = new Map<string, Stages>();
  readonly notes: [path: string, message: string][] = [];
  readonly #slots = new Map<string, Slot>();

  constructor(
    readonly repo: Repository,
    readonly sides: Sides<Snapshot>,
    readonly options: MergeOptions,
  ) {
    this.files = new Map(sides.ours);
    for (const side of SIDES) for (const path of differences(sides.base, sides[side])) this.#slot(path);
  }

  #slot(path: string): Slot {
    const placed = (entry: Entry | undefined) => entry && { oid: entry.oid, mode: entry.mode, path };
    const { base, ours, theirs } = this.sides;
    return remembered(this.#slots, path, () => {
      this.files.delete(path);
      return {
        base: placed(base.get(path)),
        ours: placed(ours.get(path)),
        theirs: placed(theirs.get(path)),
        isAgreed: !base.has(path) && ours.has(path) && isSame(ours.get(path), theirs.get(path)),
      };
    });
  }

  #conflict(path: string, kind: string, text: string): void {
    this.notes.push([path, `CONFLICT (${kind}): ${text}`]);
  }

  async #mergeFile(path: string, slot: Slot, isNested = false) {
    const merged = await mergeFile(this.repo, path, slot as Sides<Placed>, this.options, isNested);
    for (const message of merged.messages) this.notes.push([path, message]);
    return merged;
  }

  /** Brings the versions of each renamed file together at its new path. */
  async followRenames(): Promise<void> {
    const { repo, sides } = this;
    const moves = {
      ours: await findMoves(repo, sides.base, sides.ours, sides.theirs),
      theirs: await findMoves(repo, sides.base, sides.theirs, sides.ours),
    };
    const policy = repo.config.get("merge.directoryRenames") ?? "conflict";
    if (!this.options.depth && policy !== "false") {
      for (const side of SIDES) this.#followDirectories(side, moves, policy !== "true");
    }
    for (const from of new Set([...moves.ours.files.keys(), ...moves.theirs.files.keys()])) {
      const [ours, theirs] = [moves.ours.files.get(from), moves.theirs.files.get(from)];
      if (ours && theirs) await this.#renamedByBoth(from, { ours, theirs });
      else await this.#renamedBy(ours ? "ours" : "theirs", from, (ours ?? theirs) as string);
    }
  }

  #followDirectories(side: Side, moves: Record<Side, Moves>, isDisputed: boolean): void {
    const other = opposite(side);
    if (moves[other].directories.size === 0) return;
    const [here, there] = [this.options.labels[side], this.options.labels[other]];
    const sources = new Map(Array.from(moves[side].files, ([from, to]) => [to, from]));
    for (const path of this.sides[side].keys()) {
      const to = this.sides.base.has(path) ? undefined : relocated(path, moves[other]);
      if (to === undefined) continue;
      const [old, slot, source] = [this.#slot(path), this.#slot(to), sources.get(path)];
      if (slot[side] || slot.base || relocated(to, moves[side]) !== undefined)
        throw new Error(`cannot merge '${path}': its directory was renamed, and '${to}' is in dispute`);
      slot[side] = old[side];
      slot.isRearranged = true;
      slot.isDisputed ||= isDisputed;
      old[side] = undefined;
      if (source) moves[side].files.set(source, to);
      const what = source ? `${source} renamed to ${path} in ${here},` : `${path} added in ${here}`;
      const where = `${what} inside a directory that was renamed in ${there}`;
      if (isDisputed)
        this.#conflict(to, "file location", `${where}, suggesting it should perhaps be moved to ${to}.`);
      else this.notes.push([to, `Path updated: ${where}; moving it to ${to}.`]);
    }
  }

  async #renamedByBoth(from: string, to: Record<Side, string>): Promise<void> {
    const [old, ours, theirs] = [this.#slot(from), this.#slot(to.ours), this.#slot(to.theirs)];
    if (ours === theirs) {
      ours.base = old.base;
      old.base = undefined;
      return;
    }
    const { entry, isClean } = await this.#mergeFile(
      from,
      { ...old, ours: ours.ours, theirs: theirs.theirs },
      true,
    );
    // A file that could not be merged at all stays on each side as it was.
    if (isClean || !isSame(entry, ours.ours)) Object.assign(theirs.theirs as Placed, entry);
    Object.assign(ours.ours as Placed, entry);
    for (const slot of [old, ours, theirs]) slot.isDisputed = true;
    const { labels } = this.options;
    const text = `${from} renamed to ${to.ours} in ${labels.ours} and to ${to.theirs} in ${labels.theirs}.`;
    this.#conflict(from, "rename/rename", text);
  }

  async #renamedBy(side: Side, from: string, to: string): Promise<void> {
    const [old, slot, other] = [this.#slot(from), this.#slot(to), opposite(side)];
    const [moved, stayed] = [slot[side] as Placed, old[other]];
    if (stayed && isRegular(stayed) !== isRegular(moved)) {
      slot.base = old.base;
      old.base = undefined;
      return;
    }
    if (!stayed) {
      const { labels } = this.options;
      this.#conflict(
        to,
        "rename/delete",
        `${from} renamed to ${to} in ${labels[side]}, but deleted in ${labels[other]}.`,
      );
      slot.isDisputed = true;
      if (!slot[other]) slot.base = old.base;
    } else if (slot[other]) {
      const { entry, isClean } = await this.#mergeFile(from, { ...old, [side]: moved }, true);
      Object.assign(moved, entry);
      const text = `rename of ${from} -> ${to} has content conflicts AND collides with another path; this may result in nested conflict markers.`;
      if (!isClean) this.#conflict(to, "rename involved in collision", text);
    } else Object.assign(slot, { base: old.base, [other]: stayed, isRearranged: true });
    this.#slots.set(from, {});
  }

  /** What lies under a path comes first, since a directory that remains pushes a file of its name aside. */
  async resolve(): Promise<void> {
    const parents = new Set([...this.#slots.keys()].flatMap(parentsOf));
    const plain = [...this.#slots].filter(([path]) => !parents.has(path));
    await inBatches(plain, ([path, slot]) => this.#resolve(path, slot));
    if (plain.length === this.#slots.size) return;
    const occupied = new Set([...this.files.keys()].flatMap(parentsOf));
    for (const [path, slot] of sortedBy(this.#slots, ([path]) => path).reverse()) {
      if (!parents.has(path)) continue;
      const side = slot.ours ? "ours" : "theirs";
      const survives = slot[side] && (slot.isRearranged || slot.isDisputed || !isSame(slot[side], slot.base));
      const to = survives && occupied.has(path) ? await this.#pushAside(path, slot) : path;
      if (to === path) await this.#resolve(path, slot);
      if (this.files.has(to)) for (const parent of parentsOf(path)) occupied.add(parent);
    }
  }

  async #pushAside(path: string, slot: Slot): Promise<string> {
    const side = this.sides.ours.has(path) || (slot.ours?.path === path && slot.ours) ? "ours" : "theirs";
    const to = this.#spareName(path, side);
    const text = `directory in the way of ${path} from ${this.options.labels[side]}; moving it to ${to} instead.`;
    this.#conflict(to, "file/directory", text);
    await this.#resolve(to, { ...slot, isDisputed: true }, side);
    return to;
  }

  #spareName(path: string, side: Side): string {
    const stem = `${path}~${this.options.labels[side].replaceAll("/", "_")}`;
    let name = stem;
    for (let count = 0; this.#slots.has(name) || this.files.has(name); count++) name = `${stem}_${count}`;
    return name;
  }

  #keep(path: string, entry: Entry | undefined, conflict?: Stages | false): void {
    if (entry) this.files.set(path, { oid: entry.oid, mode: entry.mode });
    if (conflict) this.conflicts.set(path, conflict);
  }

  /** `displaced` is the side whose file has made way for a directory. */
  async #resolve(path: string, slot: Slot, displaced?: Side): Promise<void> {
    const { base, ours, theirs, isDisputed = false } = slot;
    const stages = { base, ours, theirs };
    if (slot.isAgreed) return this.#keep(path, ours, isDisputed && stages);
    if (!isDisputed && !slot.isRearranged) {
      if (isSame(ours, theirs) || isSame(base, theirs)) return this.#keep(path, ours);
      if (isSame(base, ours)) return this.#keep(path, theirs);
    }
    if (ours && theirs) {
      if (kindOf(ours) !== kindOf(theirs)) return this.#keepApart(path, { base, ours, theirs });
      const { entry, isClean } = await this.#mergeFile(path, slot);
      if (!isClean) this.#conflict(path, base ? "content" : "add/add", `Merge conflict in ${path}`);
      return this.#keep(
        path,
        entry,
        isClean && displaced ? { [displaced]: entry } : (isDisputed || !isClean) && stages,
      );
    }
    const side = ours ? "ours" : "theirs";
    if (!base || !slot[side]) return this.#keep(path, slot[side], isDisputed && stages);
    this.#keep(path, this.options.depth ? base : slot[side], stages);
    if (base.path !== path && base.oid === slot[side].oid) return;
    const [changer, deleter] = [this.options.labels[side], this.options.labels[opposite(side)]];
    const text = `${path} deleted in ${deleter} and modified in ${changer}.  Version ${changer} of ${path} left in tree.`;
    this.#conflict(path, "modify/delete", text);
  }

  /** A file and a link, say, cannot be merged. Each gets a path of its own. */
  #keepApart(path: string, slot: Record<Side, Placed> & { base: Placed | undefined }): void {
    const { base } = slot;
    if (this.options.depth) {
      this.#keep(path, base);
      return;
    }
    const file = SIDES.find((side) => isRegular(slot[side]));
    const text = `${path} had different types on each side; renamed ${file ? "one" : "both"} of them so each can be recorded somewhere.`;
    this.#conflict(path, "distinct types", text);
    for (const side of SIDES) {
      const stages = {
        base: base && kindOf(base) === kindOf(slot[side]) ? base : undefined,
        [side]: slot[side],
      };
      this.#keep(file === opposite(side) ? path : this.#spareName(path, side), slot[side], stages);
    }
  }
}

/** `ours` with the changes from `base` to `theirs`. */
export async function mergeSnapshots(
  repo: Repository,
  sides: Sides<Snapshot>,
  options: MergeOptions,
): Promise<Merged> {
  if (repo.config.boolean("merge.renormalize")) throw new Error("merge.renormalize is not supported");
  const merge = new TreeMerge(repo, sides, options);
  const findsRenames = repo.config.get("merge.renames") ?? repo.config.get("diff.renames");
  if (findsRenames !== "false") await merge.followRenames();
  await merge.resolve();
  const messages = sortedBy(merge.notes, ([path]) => path).map(([, message]) => message);
  return { files: merge.files, conflicts: new Map(sortedBy(merge.conflicts, ([path]) => path)), messages };
}

const MAX_DEPTH = 100;

/** What two sides started from, and its label. Where they have merged each other, that is the merge of their bases. */
export async function mergedBase(
  repo: Repository,
  bases: readonly string[],
  { attributesOf, depth = 0 }: Omit<MergeOptions, "labels"> = {},
): Promise<{ snapshot: Snapshot; label: string }> {
  if (depth > MAX_DEPTH) throw new Error("the histories have merged each other too many times");
  const [first, ...others] = bases.toReversed();
  let snapshot = await snapshotOf(repo, first);
  if (!first) return { snapshot, label: "empty tree" };
  for (const [at, other] of others.entries()) {
    const inner = { attributesOf, depth: depth + 1 };
    const older = await mergedBase(repo, await mergeBases(repo, other, first, ...others.slice(0, at)), inner);
    const labels = {
      base: older.label,
      ours: "Temporary merge branch 1",
      theirs: "Temporary merge branch 2",
    };
    const sides = { base: older.snapshot, ours: snapshot, theirs: await snapshotOf(repo, other) };
    snapshot = (await mergeSnapshots(repo, sides, { ...inner, labels })).files;
  }
  return { snapshot, label: others.length > 0 ? "merged common ancestors" : await abbreviate(repo, first) };
}
