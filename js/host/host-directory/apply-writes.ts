// Writes checked changes to the host: all content under temporary names first, and then the names.

import * as fs from "node:fs";
import { join, posix } from "node:path";
import { causeOf, codedError, codeOf, hasCode } from "../base/errors.js";
import { breathe } from "../base/pace.js";
import { remembered } from "../base/remembered.js";
import { parentsOf } from "../git/repo/paths.js";
import { applyError, CHANGED_ON_HOST, type Step } from "./apply-checks.js";
import { isExecutable } from "./compare.js";
import type { HostSide } from "./host-side.js";
import { temporaryName } from "./trees/host-tree.js";
import { copyLeaf, type Entry } from "./trees/tree.js";

/** `steps` has parents first. */
export async function writeSteps(host: HostSide, steps: readonly Step[]): Promise<void> {
  const writer = new Writer(host);
  try {
    for (const step of steps) {
      await breathe();
      await writer.stage(step).catch((error: unknown) => {
        throw failure(error, `Nothing was applied: cannot write ${step.path}: ${causeOf(error)}.`);
      });
    }
    // Nothing is awaited from here on, so that the last check and the writes lie close together.
    const changed = steps.filter(({ path, found }) => !isStill(found, host.describeNow(path)));
    if (changed.length > 0)
      throw applyError("ECONFLICT", new Map(changed.map(({ path }) => [path, CHANGED_ON_HOST])));
    writer.commit(steps);
  } finally {
    writer.clean();
  }
}

/** Our own temporary files change the stamp of a directory. */
function isStill(found: Entry | undefined, now: Entry | undefined): boolean {
  return found?.kind === now?.kind && (found?.kind === "directory" || found?.stamp === now?.stamp);
}

function failure(cause: unknown, message: string): Error {
  return Object.assign(codedError(String(codeOf(cause) ?? "EIO"), message), { cause });
}

/** The host's file keeps its mode, but for whether it is executable. A new one is never writable by others. */
function modeFor(entry: Entry, found: Entry | undefined): number {
  if (found?.kind !== "file") return (entry.mode & 0o755) | 0o600;
  if (isExecutable(entry) === isExecutable(found)) return found.mode;
  return isExecutable(entry) ? found.mode | 0o100 | ((found.mode & 0o044) >> 2) : found.mode & ~0o111;
}

class Writer {
  readonly #host: HostSide;
  /** The temporary path of each new file or link. */
  readonly #staged = new Map<string, string>();
  readonly #isDirectory = new Map<string, boolean>();

  constructor(host: HostSide) {
    this.#host = host;
  }

  /** Works in the nearest directory that exists, which is on the file system that the entry will be on. */
  async stage({ path, after: { source, entry }, found }: Step): Promise<void> {
    const exists = (parent: string) =>
      remembered(this.#isDirectory, parent, () => this.#host.describeNow(parent)?.kind === "directory");
    const nearest = parentsOf(path).filter(exists).at(-1) ?? ".";
    const directory = this.#host.open(nearest);
    try {
      fs.accessSync(directory.path, fs.constants.W_OK);
      // The file system refuses a name that is too long for it.
      fs.lstatSync(join(directory.path, posix.basename(path)), { throwIfNoEntry: false });
      if (!entry || entry.kind === "directory") return;
      const name = temporaryName();
      const item = { from: path, to: join(directory.path, name), old: undefined };
      await copyLeaf(source, this.#host.tree, { ...item, entry: { ...entry, mode: modeFor(entry, found) } });
      this.#staged.set(path, posix.join(nearest, name));
    } finally {
      directory.close();
    }
  }

  commit(steps: readonly Step[]): void {
    const attempt = (step: Step, action: (reached: string) => void) => {
      try {
        this.#host.reach(step.path, action);
      } catch (error) {
        throw failure(
          error,
          `The changes are applied in part: cannot write ${step.path}: ${causeOf(error)}.`,
        );
      }
    };
    for (const step of [...steps].reverse()) {
      const kind = step.after.entry?.kind;
      if (step.found?.kind === "directory") attempt(step, removeIfEmpty);
      else if (step.found && (!kind || kind === "directory")) attempt(step, fs.unlinkSync);
    }
    for (const step of steps) {
      if (step.after.entry?.kind === "directory") attempt(step, (reached) => fs.mkdirSync(reached));
      else if (step.after.entry) attempt(step, (reached) => this.#place(step, reached));
    }
  }

  /** A rename replaces a link itself, and never what it leads to. */
  #place({ path, found }: Step, reached: string): void {
    // Where the file system folds case, two new names can be one.
    if (!found && fs.lstatSync(reached, { throwIfNoEntry: false })) throw codedError("EEXIST", "it exists");
    this.#host.reach(this.#staged.get(path) as string, (staged) => fs.renameSync(staged, reached));
    this.#staged.delete(path);
  }

  clean(): void {
    for (const path of this.#staged.values()) {
      try {
        this.#host.reach(path, fs.unlinkSync);
      } catch {
        // Its directory has been moved. The failure that led here is the one to report.
      }
    }
  }
}

/** What is left in it was never copied in, so it stays. */
function removeIfEmpty(directory: string): void {
  try {
    fs.rmdirSync(directory);
  } catch (error) {
    if (!hasCode(error, "ENOTEMPTY", "EEXIST")) throw error;
  }
}
