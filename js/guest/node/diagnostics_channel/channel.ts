// The named channels of `node:diagnostics_channel`.

import { runInScope, scopeOf } from "../../shared/scope.js";
import { nextTick } from "../../shared/ticks.js";
import { errors, validateFunction } from "../../shared/validate.js";

export type Name = string | symbol;
export type Subscriber = (message: unknown, name: Name) => void;
export type Callback = (...args: never[]) => unknown;

interface Storage {
  withScope(store: unknown): { dispose(): void };
}

/** A subscriber's failure is an uncaught exception, and never the publisher's. */
function throwLater(error: unknown): void {
  nextTick(() => {
    throw error;
  });
}

export const channels = new Map<Name, Channel>();

export class Channel {
  readonly name: Name;
  /** Replaced and never changed, so that a message goes to those who were there when it was published. */
  #subscribers: readonly Subscriber[] = [];
  readonly #stores = new Map<Storage, ((message: unknown) => unknown) | undefined>();

  constructor(name: Name) {
    this.name = name;
    channels.set(name, this);
  }

  get hasSubscribers(): boolean {
    return this.#subscribers.length > 0 || this.#stores.size > 0;
  }

  subscribe(subscription: Subscriber): void {
    validateFunction(subscription, "subscription");
    this.#subscribers = [...this.#subscribers, subscription];
  }

  unsubscribe(subscription: Subscriber): boolean {
    const index = this.#subscribers.indexOf(subscription);
    if (index !== -1) this.#subscribers = this.#subscribers.toSpliced(index, 1);
    return index !== -1;
  }

  bindStore(store: Storage, transform?: (message: unknown) => unknown): void {
    this.#stores.set(store, transform);
  }

  unbindStore(store: Storage): boolean {
    return this.#stores.delete(store);
  }

  publish(message: unknown): void {
    for (const subscriber of this.#subscribers) {
      try {
        subscriber(message, this.name);
      } catch (error) {
        throwLater(error);
      }
    }
  }

  withStoreScope(message: unknown) {
    const scopes: { dispose(): void }[] = [];
    for (const [store, transform] of this.#stores) {
      try {
        scopes.unshift(store.withScope(transform ? transform(message) : message));
      } catch (error) {
        throwLater(error);
      }
    }
    this.publish(message);
    return scopeOf(() => {
      for (const scope of scopes) scope.dispose();
    });
  }

  runStores(message: unknown, fn: Callback, thisArg?: unknown, ...args: unknown[]): unknown {
    return runInScope(this.withStoreScope(message), fn, thisArg, args);
  }
}

export function channel(name: Name): Channel {
  if (typeof name !== "string" && typeof name !== "symbol") {
    throw errors().invalidArgType("channel", ["string", "symbol"], name);
  }
  return channels.get(name) ?? new Channel(name);
}
