// The caller's way to one workspace or fork.

import { AsyncLocalStorage } from "node:async_hooks";
import { randomUUID } from "node:crypto";
import { guestCallOf } from "../../base/guest-call.js";
import { isObject } from "../../base/validate.js";
import { type ActingTree, currentTree } from "../../workspace/acting.js";
import type { LockScope } from "../../workspace/locks.js";
import { watch } from "../../workspace/runs/abort.js";
import type { CallTraits } from "../calls.js";
import { encode } from "../codec.js";
import type { Router } from "../router.js";
import type { Lender } from "./loans.js";
import type { Answer, ForkRef, Request } from "./requests.js";

/** The trees of the runs for which calls are under way. A run executes on its owner, so they need not travel. */
export const ACTING_TREES = new Map<string, ActingTree>();

const heldLock = new AsyncLocalStorage<{ id: string; send: unknown; token: string; tenure: string }>();
let locksHeld = 0;

export interface Manner extends CallTraits {
  signal?: AbortSignal | undefined;
  lender?: Lender | undefined;
}

/** For what a handle or a tool does about a run that has begun. It must not bring back a deleted workspace. */
export const AFTERCARE = { continuesWork: true, follows: true };

export interface Answers<First> {
  first: First;
  next(): Promise<{ value: unknown } | undefined>;
  /** It must be called, or the workspace stays open. It also ends a `next` that is pending. */
  end(): void;
}

export class Link {
  constructor(
    readonly id: string,
    readonly send: Router["call"],
    readonly forks: readonly ForkRef[] = [],
  ) {}

  /** The call's only answer. */
  async ask<Value>(request: Request, manner?: Manner): Promise<Value> {
    const { first, end } = await this.open<Value>(request, manner);
    end();
    return first;
  }

  /** Takes its turn at once. */
  async open<First>(request: Request, { signal, lender, ...traits }: Manner = {}): Promise<Answers<First>> {
    const { id, forks } = this;
    const held = heldLock.getStore();
    const lock = held?.id === id && held.send === this.send ? held : undefined;
    const tree = currentTree();
    const acting = tree && randomUUID();
    const over = new AbortController();
    const unwatch = signal && watch(signal, () => over.abort(signal.reason));
    if (signal?.aborted) over.abort(signal.reason);
    let rest: AsyncGenerator<unknown> | undefined;
    const end = () => {
      unwatch?.();
      lender?.end();
      over.abort(ENDED);
      rest?.return(undefined).catch(() => {});
    };
    const valueFrom = async (answer: Answer | undefined) => {
      for (; answer && "wants" in answer; answer = (await rest?.next())?.value) lender?.hear(answer);
      return answer;
    };
    try {
      if (acting) ACTING_TREES.set(acting, tree);
      const whole = { ...request, forks, guest: guestMarkOf(request), lock: lock?.token, acting };
      const answers = await this.send({
        ...traits,
        ...(lock && { tenure: lock.tenure }),
        ...((lock || tree) && { continuesWork: true }),
        id,
        request: encode(whole, lentIn(request)),
        upload: lender?.upload,
        signal: over.signal,
      });
      rest = answers.rest;
      const first = (await valueFrom(answers.first as Answer))?.value as First;
      unwatch?.();
      return { first, next: async () => valueFrom((await answers.rest.next()).value), end };
    } catch (error) {
      end();
      throw error;
    } finally {
      if (acting) ACTING_TREES.delete(acting);
    }
  }

  /** The lock lasts as long as its call. What `work` asks of the workspace fails once it has been lost. */
  async withLock<Result>(path: string, scope: LockScope, work: () => Promise<Result>): Promise<Result> {
    const { first, end } = await this.open<{ token: string; tenure: string }>(
      { member: "cluster", method: "lock", args: [path, scope] },
      { startsWork: true, onlyReads: true },
    );
    locksHeld++;
    try {
      return await heldLock.run({ ...first, id: this.id, send: this.send }, work);
    } finally {
      end();
      // Before Node 24, a storage that is in use slows every promise of the application.
      if (--locksHeld === 0) heldLock.disable();
    }
  }
}

/** Made once, since the default reason costs a stack trace for each call. */
const ENDED = new Error("The call has ended.");

function lentIn({ args, loans = [] }: Request): unknown[] {
  return loans.map(({ at, name }) => (name === undefined ? args[at] : Reflect.get(args[at] as object, name)));
}

function guestMarkOf({ args }: Request): Request["guest"] {
  const at = args.findIndex((arg) => isObject(arg) && guestCallOf(arg));
  return at < 0 ? undefined : { at, root: guestCallOf(args[at] as object)?.root };
}

/** One that is no signal travels as it is, for the owner to refuse. */
export function signalIn(options: unknown): AbortSignal | undefined {
  const signal = (options as { signal?: AbortSignal } | undefined)?.signal;
  return typeof signal?.addEventListener === "function" ? signal : undefined;
}

/** An object with a method for each of the names, which are separated by spaces. */
export function methods<Result>(names: string, call: (method: string, args: unknown[]) => Result) {
  return Object.fromEntries(names.split(" ").map((name) => [name, (...args: unknown[]) => call(name, args)]));
}
