// Decides whether changes may be written to the host. It only reads.

import { readdirSync } from "node:fs";
import { posix } from "node:path";
import { type CodedError, codedError } from "../base/errors.js";
import { breathe } from "../base/pace.js";
import { remembered } from "../base/remembered.js";
import { isSafeName, parentsOf } from "../git/repo/paths.js";
import { areSame } from "./compare.js";
import type { HostSide } from "./host-side.js";
import type { Pending } from "./snapshot.js";
import type { Entry } from "./trees/tree.js";

/** A change that the host does not have yet. */
export interface Step extends Pending {
  /** What the checks found on the host. */
  found: Entry | undefined;
}

/** Other programs could not open, or remove, a longer one. */
const MAX_PATH_BYTES = 4095;
const MAX_LINKS = 40;
const MAX_NAMED = 20;

const isDirectory = (entry: Entry | undefined) => entry?.kind === "directory";

/** `problems` has a reason for each path, which reads on from it. */
export function applyError(code: string, problems: Map<string, string>): CodedError {
  const named = [...problems].slice(0, MAX_NAMED).map(([path, reason]) => `${path} ${reason}`);
  if (problems.size > MAX_NAMED) named.push(`and ${problems.size - MAX_NAMED} more`);
  const error = codedError(code, `Nothing was applied: ${named.join("; ")}.`);
  return Object.assign(error, { paths: [...problems.keys()] });
}

export const CHANGED_ON_HOST = "has changed on the host";

/** Throws if any of `changes`, which has parents first, is refused or in conflict. */
export function planSteps(host: HostSide, changes: readonly Pending[]): Promise<Step[]> {
  return new Planner(host, changes).plan();
}

class Planner {
  readonly #host: HostSide;
  readonly #changes: Map<string, Pending>;
  readonly #refusals = new Map<string, string>();
  readonly #conflicts = new Map<string, string>();
  readonly #names = new Map<string, Set<string>>();
  readonly #parents = new Map<string, Entry | undefined>();

  constructor(host: HostSide, changes: readonly Pending[]) {
    this.#host = host;
    this.#changes = new Map(changes.map((change) => [change.path, change]));
  }

  async plan(): Promise<Step[]> {
    const steps: Step[] = [];
    for (const change of this.#changes.values()) {
      await breathe();
      if (!change.path.split("/").every(isSafeName)) {
        this.#refusals.set(change.path, "belongs to .git");
        continue;
      }
      const step = { ...change, found: this.#host.describeNow(change.path) };
      const refusal = await this.#refusalOf(step);
      if (refusal) this.#refusals.set(step.path, refusal);
      const above = this.#conflictAbove(step);
      if (refusal || (!above && (await this.#isDone(step)))) continue;
      const conflict = above ?? (await this.#conflictOf(step));
      if (conflict) this.#conflicts.set(step.path, conflict);
      else steps.push(step);
    }
    if (this.#refusals.size > 0) throw applyError("ERR_APPLY_REFUSED", this.#refusals);
    if (this.#conflicts.size > 0) throw applyError("ECONFLICT", this.#conflicts);
    return steps;
  }

  async #refusalOf({ path, before, after, found }: Step): Promise<string | undefined> {
    if (Buffer.byteLength(`${this.#host.directory}/${path}`) > MAX_PATH_BYTES) return "is too long a path";
    if (found?.kind === "storage") return "belongs to the workspace's storage";
    if (found && !before.entry && this.#isIgnored(path, found))
      return "is ignored on the host, and was not copied in";
    if (after.entry?.kind === "link") return this.#refusalOfLink(path);
    return undefined;
  }

  #isIgnored(path: string, found: Entry): boolean {
    const { ignores } = this.#host;
    return (
      parentsOf(path).some((parent) => ignores.has(parent, true)) || ignores.has(path, isDirectory(found))
    );
  }

  /** Follows a new link through the directory as it will be. */
  async #refusalOfLink(path: string): Promise<string | undefined> {
    const outside = "is a link that points outside the directory";
    const own = ((await this.#targetAfterwards(path)) ?? "").split("/");
    const firstName = own.findIndex((name) => !["", ".", ".."].includes(name));
    // Where `name/..` leads depends on what `name` is, which a later apply could change.
    if (firstName >= 0 && own.includes("..", firstName)) {
      return 'is a link with ".." after a name, which could lead outside the directory';
    }
    const reached: string[] = [];
    const ahead = path.split("/");
    let links = 0;
    for (let name = ahead.shift(); name !== undefined; name = ahead.shift()) {
      if (name === "" || name === ".") continue;
      if (name === "..") {
        if (reached.pop() === undefined) return outside;
        continue;
      }
      const next = [...reached, name].join("/");
      if (!isSafeName(name) || this.#host.ignores.isGitDirectory(next)) return "is a link into .git";
      const target = await this.#targetAfterwards(next);
      if (target === undefined) reached.push(name);
      else if (target.startsWith("/")) return outside;
      else if (++links > MAX_LINKS) return "is a link that leads in a circle";
      else ahead.unshift(...target.split("/"));
    }
    return undefined;
  }

  async #targetAfterwards(path: string): Promise<string | undefined> {
    const { source, entry } = this.#changes.get(path)?.after ?? {
      source: this.#host,
      entry: this.#host.describeNow(path),
    };
    return entry?.kind === "link" ? (await source.readLink(path)).toString() : undefined;
  }

  /** Whether the host has the change already, as after an apply that was cut short. */
  async #isDone({ path, after, found }: Step): Promise<boolean> {
    // A file system that folds case finds the entry under another spelling, which may be about to go.
    if (found && !this.#namesIn(posix.dirname(path)).has(posix.basename(path))) return false;
    return areSame(path, { source: this.#host, entry: found }, after);
  }

  /** A parent that is among the changes is judged as one of them. */
  #conflictAbove({ path, after }: Step): string | undefined {
    for (const parent of parentsOf(path)) {
      const entry = remembered(this.#parents, parent, () => this.#host.describeNow(parent));
      if (isDirectory(entry) || this.#changes.has(parent) || !(entry || after.entry)) continue;
      return `is in ${parent}, which on the host is ${entry ? `now a ${entry.kind}` : "gone"}`;
    }
    return undefined;
  }

  async #conflictOf({ path, before, after, found }: Step): Promise<string | undefined> {
    if (!(await areSame(path, { source: this.#host, entry: found }, before))) {
      return before.entry ? CHANGED_ON_HOST : "is on the host, and was not copied in";
    }
    const kept = isDirectory(found) && after.entry && this.#firstKeptIn(path);
    return kept ? `would replace a directory that holds ${kept}, which was not copied in` : undefined;
  }

  #firstKeptIn(directory: string): string | undefined {
    for (const name of this.#namesIn(directory)) {
      const path = `${directory}/${name}`;
      if (!this.#changes.has(path)) return path;
      const kept = isDirectory(this.#host.describeNow(path)) && this.#firstKeptIn(path);
      if (kept) return kept;
    }
    return undefined;
  }

  #namesIn(directory: string): Set<string> {
    return remembered(this.#names, directory, () => {
      const opened = this.#host.open(directory);
      try {
        return new Set(readdirSync(opened.path));
      } finally {
        opened.close();
      }
    });
  }
}
