// The local copies: one for each open workspace, and some that were released whole and may save a later load.

import { randomUUID } from "node:crypto";
import {
  mkdir,
  mkdtemp,
  open,
  readdir,
  readFile,
  rename,
  rm,
  stat,
  utimes,
  writeFile,
} from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { ignoring } from "../base/errors.js";
import type { Position } from "./history.js";

const KEPT_MS = 3_600_000;
const OPEN = /^open-(\d+)$/;

const remove = (path: string) => rm(path, { recursive: true, force: true });
const namesIn = async (path: string) => (await readdir(path).catch(ignoring("ENOENT"))) ?? [];

export async function sync(path: string): Promise<void> {
  const file = await open(path);
  await file.sync().finally(() => file.close());
}

/** A directory of its own, which is renamed as a whole. */
export class Copy {
  readonly file: string;
  readonly #note: string;

  constructor(readonly directory: string) {
    this.file = join(directory, "copy.db");
    this.#note = join(directory, "position.json");
  }

  /** Gives nothing if the file has been touched since. One that a cleaner has taken would open as an empty workspace. */
  async position(): Promise<Position | undefined> {
    const { stamp, ...position } = JSON.parse(await readFile(this.#note, "utf8"));
    return stamp === (await this.#stamp()) ? position : undefined;
  }

  async notePosition({ seq, commit }: Position): Promise<void> {
    // After a power cut, the note must not be there without the file.
    await sync(this.file);
    await writeFile(this.#note, JSON.stringify({ seq, commit, stamp: await this.#stamp() }));
  }

  async #stamp(): Promise<string> {
    const { size, mtimeMs } = await stat(this.file);
    return `${size} ${mtimeMs}`;
  }

  drop(): Promise<void> {
    return remove(this.directory);
  }
}

/** Nodes may share a directory. Names come from the database's keys, so no id becomes a path. */
export class Copies {
  readonly #root: string;
  readonly #open: string;
  readonly #kept: string;
  readonly #isTemporary: boolean;
  readonly #maxKept: number;
  /** Oldest first. */
  readonly #keptKeys = new Set<string>();

  private constructor(root: string, isTemporary: boolean, node: number, maxKept: number) {
    this.#root = root;
    this.#open = join(root, `open-${node}`);
    this.#kept = join(root, "kept");
    this.#isTemporary = isTemporary;
    this.#maxKept = maxKept;
  }

  static async start(
    directory: string | undefined,
    schema: string,
    node: number,
    maxKept: number,
  ): Promise<Copies> {
    const root = directory ? join(directory, schema) : await mkdtemp(join(tmpdir(), "workcell-cluster-"));
    const copies = new Copies(root, !directory, node, maxKept);
    await mkdir(copies.#kept, { recursive: true, mode: 0o700 });
    return copies;
  }

  async create(): Promise<Copy> {
    const copy = new Copy(join(this.#open, randomUUID()));
    await mkdir(copy.directory, { recursive: true, mode: 0o700 });
    return copy;
  }

  /** A new copy, unless one was kept that `isUseful`. */
  async take(key: string, isUseful: (position: Position) => Promise<boolean>) {
    const copy = await this.create();
    this.#keptKeys.delete(key);
    const wasKept = await rename(join(this.#kept, key), copy.directory).then(
      () => true,
      () => false,
    );
    if (!wasKept) return { copy };
    const position = await copy.position().catch(() => undefined);
    if (position && (await isUseful(position).catch(() => false))) return { copy, position };
    await copy.drop();
    return { copy: await this.create() };
  }

  /** `copy` is closed, and is exactly as the workspace was at `position`. */
  async keep(key: string, copy: Copy, position: Position): Promise<void> {
    await sync(copy.file);
    await copy.notePosition(position);
    await mkdir(this.#kept, { recursive: true, mode: 0o700 });
    await rename(copy.directory, join(this.#kept, key)).catch(() => copy.drop());
    this.#keptKeys.add(key);
    const [oldest] = this.#keptKeys;
    if (oldest && this.#keptKeys.size > this.#maxKept) await this.forget(oldest);
  }

  /** It is moved first, so that nobody can take half of it. */
  async forget(key: string): Promise<void> {
    await (await this.take(key, async () => false)).copy.drop();
  }

  /** Deletes old copies, which may be of a workspace that is deleted, and what dead nodes have left. */
  async sweep(liveNodes: () => Promise<number[]>): Promise<void> {
    // A node that has only lost its session for a moment goes on with its copies, so each shows that it lives.
    await utimes(this.#open, new Date(), new Date()).catch(ignoring("ENOENT"));
    for (const key of await namesIn(this.#kept)) {
      if (await isOld(join(this.#kept, key))) await this.forget(key);
    }
    const names = await namesIn(this.#root);
    const live = await liveNodes();
    for (const name of names) {
      const [path, node] = [join(this.#root, name), OPEN.exec(name)?.[1]];
      if (node && path !== this.#open && !live.includes(Number(node)) && (await isOld(path)))
        await remove(path);
    }
  }

  close(): Promise<void> {
    return remove(this.#isTemporary ? this.#root : this.#open);
  }
}

const isOld = (path: string) =>
  stat(path).then(
    ({ mtimeMs }) => Date.now() - mtimeMs > KEPT_MS,
    () => false,
  );
