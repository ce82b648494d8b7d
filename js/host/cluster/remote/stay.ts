// What the owner remembers between calls, for as long as it has the workspace.

import { fsError } from "../../workspace/fs/arguments.js";
import type { Envelope } from "../../workspace/runs/backend-types.js";
import type { EventFeed } from "../../workspace/runs/feed.js";
import type { Workspace } from "../../workspace/workspace.js";
import type { Visit } from "../calls.js";
import type { Tenancy } from "../tenancy.js";
import type { ForkRef, Request } from "./requests.js";

export interface Context extends Visit {
  request: Request;
  stay: Stay;
  /** Or the fork that the request is for. */
  workspace: Workspace;
}

/** A subscription that waits for its reader. */
export interface Kept {
  feed: EventFeed;
  sync: Envelope["sync"];
  timer: NodeJS.Timeout;
  drop(): void;
}

export function onAbort(signal: AbortSignal, listener: () => unknown): void {
  if (signal.aborted) listener();
  else signal.addEventListener("abort", () => void listener(), { once: true });
}

const STAYS = new WeakMap<Tenancy, Stay>();

const keyOf = (way: readonly ForkRef[]) => way.map((ref) => `${JSON.stringify(ref)}/`).join("");

export class Stay {
  /** These three are by token. */
  readonly locks = new Set<string>();
  readonly subscriptions = new Map<string, Kept>();
  readonly cancellers = new Map<string, AbortController>();
  readonly #trees = new Map<string, Workspace>();
  /** While a fork is being opened, later calls wait behind it, so that they keep their order. */
  #lastSearch: Promise<unknown> | undefined;

  static of(tenancy: Tenancy): Stay {
    const stay = STAYS.get(tenancy) ?? new Stay(tenancy);
    STAYS.set(tenancy, stay);
    return stay;
  }

  private constructor({ workspace, leaving }: Tenancy) {
    this.#trees.set(keyOf([]), workspace);
    onAbort(leaving, () => {
      for (const { drop } of this.subscriptions.values()) drop();
    });
  }

  find(way: readonly ForkRef[]): Workspace | Promise<Workspace> {
    const known = this.#trees.get(keyOf(way));
    if (known && !this.#lastSearch) return known;
    const search = Promise.resolve(this.#lastSearch).then(() => this.#open(way));
    const last: Promise<unknown> = Promise.allSettled([search]).then(() => {
      if (this.#lastSearch === last) this.#lastSearch = undefined;
    });
    this.#lastSearch = last;
    return search;
  }

  async remember(way: readonly ForkRef[], parent: Workspace, fork: Workspace): Promise<ForkRef> {
    const info = (await parent.forks()).find(({ name }) => name === fork.name);
    if (!info) throw ended();
    const ref = { name: info.name, createdAt: info.createdAt };
    this.#trees.set(keyOf([...way, ref]), fork);
    return ref;
  }

  /** Its own forks have ended with it. */
  forget(way: readonly ForkRef[]): void {
    const start = keyOf(way);
    for (const key of this.#trees.keys()) if (key.startsWith(start)) this.#trees.delete(key);
  }

  async #open(way: readonly ForkRef[]): Promise<Workspace> {
    const known = this.#trees.get(keyOf(way));
    if (known) return known;
    const parent = await this.#open(way.slice(0, -1));
    const { name, createdAt } = way.at(-1) as ForkRef;
    // `fork` would make one that is missing.
    if (!(await parent.forks()).some((fork) => fork.name === name && fork.createdAt === createdAt))
      throw ended();
    const fork = await parent.fork({ name });
    this.#trees.set(keyOf(way), fork);
    return fork;
  }
}

const ended = () => fsError("ENOENT", "ENOENT: the fork has been merged or discarded", "");
