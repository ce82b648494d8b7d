// The attached directory itself. Paths are relative to it, and no link is ever followed.

import * as fs from "node:fs";
import { join, posix } from "node:path";
import { causeOf, codedError, hasCode } from "../base/errors.js";
import { breathe } from "../base/pace.js";
import { isSafeName } from "../git/repo/paths.js";
import { Ignores } from "./ignores.js";
import { HostTree, isTemporaryName } from "./trees/host-tree.js";
import { type Content, type Entry, type Source, textOf } from "./trees/tree.js";
import type { SkippedEntry } from "./types.js";

const { O_RDONLY, O_DIRECTORY, O_NOFOLLOW, R_OK, X_OK } = fs.constants;

/** Node has no `openat`. On Linux, a path through the descriptor of a directory does the same. */
const DESCRIPTORS =
  process.platform === "linux" && fs.existsSync("/proc/self/fd") ? "/proc/self/fd" : undefined;

/** How opening a directory fails when something else, or nothing, is there. */
const NO_DIRECTORY = ["ENOENT", "ENOTDIR", "ELOOP"];

/** `path` leads to the same directory until `close`, whatever is renamed or replaced meanwhile. */
interface OpenDirectory {
  path: string;
  close(): void;
}

export function openDirectory(path: string): OpenDirectory {
  const descriptor = fs.openSync(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW);
  return { path: DESCRIPTORS ? `${DESCRIPTORS}/${descriptor}` : path, close: () => fs.closeSync(descriptor) };
}

export class HostSide implements Source {
  readonly directory: string;
  readonly tree: HostTree;
  readonly ignores: Ignores;

  constructor(directory: string, storage: string | undefined) {
    this.directory = directory;
    this.tree = new HostTree(storage);
    this.ignores = Ignores.of(directory);
  }

  /** Opens one name at a time, each in the directory before it. */
  open(directory: string): OpenDirectory {
    let current = openDirectory(this.directory);
    try {
      if (fs.realpathSync.native(current.path) !== this.directory) {
        throw codedError("ELOOP", `The path ${this.directory} now leads through a symbolic link.`);
      }
      for (const name of directory === "." ? [] : directory.split("/")) {
        const parent = current;
        current = openDirectory(join(parent.path, name));
        parent.close();
      }
      return current;
    } catch (error) {
      current.close();
      throw error;
    }
  }

  /** Gives `use` a path of the entry, which holds until it returns. */
  reach<Result>(path: string, use: (reached: string) => Result): Result {
    const parent = this.open(posix.dirname(path));
    try {
      return use(join(parent.path, posix.basename(path)));
    } finally {
      parent.close();
    }
  }

  /** Nothing is under a link or a file. */
  describeNow(path: string): Entry | undefined {
    try {
      return this.reach(path, (reached) => this.tree.describeNow(reached, join(this.directory, path)));
    } catch (error) {
      if (hasCode(error, ...NO_DIRECTORY)) return undefined;
      throw error;
    }
  }

  async describe(path: string): Promise<Entry | undefined> {
    return this.describeNow(path);
  }

  async readFile(path: string, entry: Entry): Promise<Content> {
    return this.reach(path, (reached) => this.tree.readFile(reached, entry));
  }

  async readLink(path: string): Promise<Buffer> {
    return this.reach(path, (reached) => this.tree.readLink(reached));
  }

  /** All that is to be copied in. */
  async scan(): Promise<{ entries: Map<string, Entry>; skipped: SkippedEntry[] }> {
    const entries = new Map<string, Entry>();
    const skipped: SkippedEntry[] = [];
    const directories = ["."];
    for (const directory of directories) {
      const opened = this.open(directory);
      try {
        for (const bytes of await this.tree.names(opened.path)) {
          const name = bytes.toString();
          if (!isSafeName(name) || isTemporaryName(name)) continue;
          const path = posix.join(directory, name);
          const reached = join(opened.path, name);
          const entry = this.tree.describeNow(reached, join(this.directory, path));
          if (entry?.kind === "storage" || this.ignores.has(path, entry?.kind === "directory")) continue;
          const reason = obstacleTo(bytes, reached, entry);
          if (reason) skipped.push({ path, reason });
          else if (entry) entries.set(path, entry);
          if (!reason && entry?.kind === "directory") directories.push(path);
          await breathe();
        }
      } finally {
        opened.close();
      }
    }
    return { entries, skipped };
  }
}

/** Why an entry cannot be copied. */
function obstacleTo(name: Buffer, path: string, entry: Entry | undefined): string | undefined {
  try {
    textOf("its name", name);
    if (entry?.kind === "special") return "it is a pipe, a socket or a device";
    if (entry?.kind === "link") textOf("its target", fs.readlinkSync(path, "buffer"));
    else if (entry) fs.accessSync(path, entry.kind === "directory" ? R_OK | X_OK : R_OK);
    return undefined;
  } catch (error) {
    return causeOf(error);
  }
}
