// Copies between two trees. It enters only what `describe` calls a directory, so no link leads it elsewhere.

import { join } from "node:path";
import { causeOf, codeOf } from "../../base/errors.js";
import {
  type Content,
  copyLeaf,
  type Entry,
  type Place,
  SMALL_FILE_BYTES,
  type Tree,
  textOf,
} from "../../host-directory/trees/tree.js";
import { report } from "../terminal.js";

/** The workspace serves calls that are made together in one trip. */
const BATCH_SIZE = 64;

/** These would fail every later entry too. */
const FATAL_CODES = /^(ENOSPC|EDQUOT|EIO|EROFS|ERR_STORAGE_.*)$/;

interface Item {
  from: string;
  to: string;
  entry: Entry;
  /** What is at `to` now. */
  old: Entry | undefined;
}

/** Merges `from` into `to`, and reports each entry that it leaves out. Resolves to the exit code. */
export async function copy(from: Place, to: Place): Promise<number> {
  const progress = new Progress();
  const copier = new Copier(from.tree, to.tree, progress);
  try {
    await copier.copyRoot(from.path, to.path);
  } finally {
    progress.clear();
  }
  progress.finish();
  return copier.isComplete ? 0 : 1;
}

class Copier {
  isComplete = true;
  readonly #source: Tree;
  readonly #target: Tree;
  readonly #progress: Progress;

  constructor(source: Tree, target: Tree, progress: Progress) {
    this.#source = source;
    this.#target = target;
    this.#progress = progress;
  }

  copyRoot(from: string, to: string): Promise<void> {
    return this.#attempt(from, async () => {
      const item = await this.#inspect(from, to, true);
      if (!item) return;
      // The directory that the user copies into keeps its own mode.
      if (item.old?.kind === "directory") item.entry.mode = item.old.mode;
      await this.#copy(item);
    });
  }

  async #inspect(from: string, to: string, mayExist: boolean): Promise<Item | undefined> {
    const entry = await this.#source.describe(from);
    if (!entry) throw new Error("it is no longer there");
    if (entry.kind === "storage") return undefined;
    if (entry.kind === "special") throw new Error("it is a pipe, a socket or a device");
    const old = mayExist ? await this.#target.describe(to) : undefined;
    if (old?.kind === "storage") throw new Error(`${to} belongs to the storage`);
    if (old?.kind === "special") throw new Error(`${to} is a pipe, a socket or a device`);
    if (old && (old.kind === "directory") !== (entry.kind === "directory")) {
      throw new Error(`it is a ${entry.kind}, and ${to} is a ${old.kind}`);
    }
    return { from, to, entry, old };
  }

  async #copy(item: Item): Promise<void> {
    if (item.entry.kind === "directory") await this.#copyDirectory(item);
    else await copyLeaf(this.#source, this.#target, item, (content) => this.#progress.countBytes(content));
    this.#progress.countEntry();
  }

  async #copyDirectory(directory: Item): Promise<void> {
    const { from, to, entry, old } = directory;
    const names = await this.#source.names(from);
    await this.#target.openDirectory(to, old);
    for (let at = 0; at < names.length; at += BATCH_SIZE) {
      await this.#copyBatch(directory, names.slice(at, at + BATCH_SIZE));
    }
    // Last, because the mode may forbid writing.
    await this.#target.setMode(to, entry.mode);
  }

  /** Copies the small entries together, and then the others one by one. */
  async #copyBatch({ from, to, old }: Item, names: Buffer[]): Promise<void> {
    const large: Item[] = [];
    const copies = names.map((bytes) =>
      this.#attempt(join(from, bytes.toString()), async () => {
        const name = textOf("its name", bytes);
        const item = await this.#inspect(join(from, name), join(to, name), old !== undefined);
        if (!item) return;
        if (item.entry.kind === "directory" || item.entry.size > SMALL_FILE_BYTES) large.push(item);
        else await this.#copy(item);
      }),
    );
    // A call that outlived a failure would open the closed workspace again.
    await Promise.allSettled(copies);
    await Promise.all(copies);
    for (const item of large) await this.#attempt(item.from, () => this.#copy(item));
  }

  async #attempt(path: string, action: () => Promise<void>): Promise<void> {
    try {
      await action();
    } catch (error) {
      if (FATAL_CODES.test(String(codeOf(error)))) throw error;
      this.isComplete = false;
      this.#progress.clear();
      report(`Skipped ${path}: ${causeOf(error)}`);
    }
  }
}

const REDRAW_MS = 100;
const CLEAR_LINE = "\r\x1b[K";

/** Counts what has been copied, on one line of stderr if that is a terminal. */
class Progress {
  #entries = 0;
  #bytes = 0;
  #drawnAt = 0;

  countEntry(): void {
    this.#entries++;
    this.#draw();
  }

  countBytes(content: Content): Content {
    if (!process.stderr.isTTY) return content;
    if (!(content instanceof Uint8Array)) return this.#counting(content);
    this.#bytes += content.length;
    return content;
  }

  /** Frees the line for a message. */
  clear(): void {
    this.#show("");
  }

  finish(): void {
    this.#show(`Copied ${this.#totals()}\n`);
  }

  async *#counting(pieces: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
    for await (const piece of pieces) {
      this.#bytes += piece.length;
      this.#draw();
      yield piece;
    }
  }

  #draw(): void {
    if (Date.now() - this.#drawnAt < REDRAW_MS) return;
    this.#drawnAt = Date.now();
    this.#show(`Copying: ${this.#totals()}`);
  }

  #totals(): string {
    const noun = this.#entries === 1 ? "entry" : "entries";
    return `${this.#entries} ${noun}, ${(this.#bytes / 1e6).toFixed(1)} MB`;
  }

  #show(text: string): void {
    if (process.stderr.isTTY) process.stderr.write(CLEAR_LINE + text);
  }
}
