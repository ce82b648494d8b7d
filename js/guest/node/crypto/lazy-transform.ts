// Hashes, ciphers and signers are streams, but few are used as one. So `node:stream` is loaded when
// something is first looked for in their ancestors, and an instance is set up when its state is first read.

import { apply, define, defineProperty, load } from "../../core/index.js";

export type Done = (error?: unknown) => void;

interface LazyStream {
  push(chunk: unknown): boolean;
}

type StreamClass = { prototype: object } & ((options: unknown) => void);

function lazyBase(name: "Transform" | "Writable"): new (options: unknown) => LazyStream {
  const streamClass = () => load<{ default: Record<typeof name, StreamClass> }>("node/stream").default[name];
  const states = name === "Transform" ? ["_readableState", "_writableState"] : ["_writableState"];

  class Base {
    readonly #options: unknown;

    constructor(options: unknown) {
      this.#options = options;
    }

    static {
      for (const state of states) {
        defineProperty(Base.prototype, state, {
          configurable: true,
          get(this: Base) {
            if (!(#options in this)) return undefined;
            for (const each of states) define(this, each, undefined);
            apply(streamClass(), this, [{ ...(this.#options as object), decodeStrings: false }]);
            return Reflect.get(this, state);
          },
        });
      }
    }
  }

  function link(): object {
    const { prototype } = streamClass();
    Reflect.setPrototypeOf(Base.prototype, prototype);
    return prototype;
  }

  const standIn = new Proxy(
    {},
    {
      // Awaiting a value looks for `then`, which no stream has.
      get: (_, key, receiver) => (key === "then" ? undefined : Reflect.get(link(), key, receiver)),
      has: (_, key) => key in link(),
      getPrototypeOf: link,
    },
  );
  Object.setPrototypeOf(Base.prototype, standIn);
  return Base as never;
}

export const LazyTransform = lazyBase("Transform");
export const LazyWritable = lazyBase("Writable");
