// The stores in force travel as V8's continuation value, which promises, timers and ticks all carry.

import { apply, defineProperty, intrinsic } from "../core/index.js";
import { leftOut } from "../shared/errors.js";
import { scopeOf } from "../shared/scope.js";
import { validateFunction, validateInteger, validateObject, validateString } from "../shared/validate.js";

/** Never changed once it is in force, since pending work may hold it. */
type Frame = ReadonlyMap<object, unknown>;
type Callback = (...args: never[]) => unknown;

const EMPTY: Frame = new Map();

const getContinuation = intrinsic("getContinuation");
const enter = intrinsic("setContinuation");
const currentFrame = () => (getContinuation() as Frame | undefined) ?? EMPTY;

// Node 20's V8 switches only for a reaction that has a value, so one with none would see another's stores.
enter(currentFrame());

function runIn(frame: Frame, callback: Callback, receiver: unknown, args: unknown[]): unknown {
  const previous = currentFrame();
  enter(frame);
  try {
    return apply(callback, receiver, args);
  } finally {
    enter(previous);
  }
}

let lastAsyncId = 1;

class AsyncResource {
  readonly #frame = currentFrame();
  readonly #asyncId = ++lastAsyncId;
  readonly #triggerAsyncId: number;

  constructor(type: string, options: number | { triggerAsyncId?: number } = {}) {
    validateString(type, "type");
    this.#triggerAsyncId = typeof options === "number" ? options : (options.triggerAsyncId ?? 0);
    validateInteger(this.#triggerAsyncId, "triggerAsyncId", -1);
  }

  static bind(fn: Callback, type?: string, thisArg?: unknown) {
    validateFunction(fn, "fn");
    return new AsyncResource(type || fn.name || "bound-anonymous-fn").bind(fn, thisArg);
  }

  runInAsyncScope(fn: Callback, thisArg?: unknown, ...args: unknown[]): unknown {
    return runIn(this.#frame, fn, thisArg, args);
  }

  bind(fn: Callback, thisArg?: unknown) {
    validateFunction(fn, "fn");
    const resource = this;
    function bound(this: unknown, ...args: unknown[]) {
      return resource.runInAsyncScope(fn, thisArg === undefined ? this : thisArg, ...args);
    }
    return defineProperty(bound, "length", { value: fn.length });
  }

  /** This tells the hooks, and without `createHook` there are none. */
  emitDestroy(): this {
    return this;
  }

  asyncId(): number {
    return this.#asyncId;
  }

  triggerAsyncId(): number {
    return this.#triggerAsyncId;
  }
}

class AsyncLocalStorage<Store = unknown> {
  /** Stands for this storage in frames. `disable` changes it, which puts every earlier store out of reach. */
  #key = {};
  readonly #defaultValue: Store | undefined;
  readonly #name: string;

  constructor(options: { defaultValue?: Store; name?: string } = {}) {
    validateObject(options, "options");
    this.#defaultValue = options.defaultValue;
    this.#name = options.name === undefined ? "" : `${options.name}`;
  }

  static bind(fn: Callback) {
    return AsyncResource.bind(fn);
  }

  static snapshot() {
    const frame = currentFrame();
    return (fn: Callback, ...args: unknown[]) => runIn(frame, fn, undefined, args);
  }

  get name(): string {
    return this.#name;
  }

  #frameWith(store: Store | undefined): Frame {
    return new Map(currentFrame()).set(this.#key, store);
  }

  getStore(): Store | undefined {
    const frame = currentFrame();
    return frame.has(this.#key) ? (frame.get(this.#key) as Store) : this.#defaultValue;
  }

  run(store: Store | undefined, callback: Callback, ...args: unknown[]): unknown {
    const previous = this.getStore();
    const outer = currentFrame();
    const inner = this.#frameWith(store);
    enter(inner);
    try {
      return apply(callback, null, args);
    } finally {
      // What the callback entered in other storages outlasts it.
      enter(getContinuation() === inner ? outer : this.#frameWith(previous));
    }
  }

  exit(callback: Callback, ...args: unknown[]): unknown {
    return this.run(undefined, callback, ...args);
  }

  enterWith(store: Store | undefined): void {
    enter(this.#frameWith(store));
  }

  withScope(store: Store) {
    const previous = this.getStore();
    this.enterWith(store);
    return scopeOf(() => this.enterWith(previous));
  }

  disable(): void {
    this.#key = {};
  }
}

export default {
  AsyncLocalStorage,
  AsyncResource,
  createHook: leftOut("async_hooks.createHook"),
  executionAsyncId: leftOut("async_hooks.executionAsyncId"),
  executionAsyncResource: leftOut("async_hooks.executionAsyncResource"),
  triggerAsyncId: leftOut("async_hooks.triggerAsyncId"),
};
