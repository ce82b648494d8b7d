// Web streams, with the members through which `node:stream` watches them. Those read the polyfill's fields.

import * as polyfill from "web-streams-polyfill";
import { define, defineProperty, load } from "../core/index.js";
import { declareKind, type Kind, kindNamed } from "../shared/cloneable.js";

export * from "web-streams-polyfill";

export const classes = polyfill;

interface Controller {
  error(reason: unknown): void;
}

interface Fields {
  locked: boolean;
  _state: "readable" | "writable" | "erroring" | "errored" | "closed";
  _storedError: unknown;
  _disturbed?: boolean;
  _readableStreamController?: Controller;
  _writableStreamController?: Controller;
}

/** Whether anything has read or cancelled the stream. */
export function isDisturbed(stream: polyfill.ReadableStream): boolean {
  return (stream as unknown as Fields)._disturbed === true;
}

const endings = new WeakMap<Fields, Promise<void>>();

/** Settles when the stream closes or errors. A reader's `closed` would do, but taking one locks the stream. */
function watchEnding(stream: Fields): Promise<void> {
  return new Promise<void>((resolve) => {
    let state: Fields["_state"];
    const set = (next: typeof state) => {
      state = next;
      if (state === "closed" || state === "errored") resolve();
    };
    set(stream._state);
    defineProperty(stream, "_state", { get: () => state, set });
  }).then(() => {
    if (stream._state === "errored") throw stream._storedError;
  });
}

const NODE_MEMBERS: Record<string, (stream: Fields) => unknown> = {
  "nodejs.stream.errored": (stream) => stream._state === "errored",
  "nodejs.webstream.isClosedPromise": (stream) => {
    if (!endings.has(stream)) endings.set(stream, watchEnding(stream));
    return { promise: endings.get(stream) };
  },
  "nodejs.webstream.controllerErrorFunction": (stream) => (reason: unknown) =>
    (stream._readableStreamController ?? stream._writableStreamController)?.error(reason),
};

function addNodeMembers(prototype: object, members: typeof NODE_MEMBERS): void {
  for (const [name, read] of Object.entries({ ...NODE_MEMBERS, ...members })) {
    defineProperty(prototype, Symbol.for(name), {
      configurable: true,
      get() {
        // A prototype has no state to report.
        return this._state === undefined ? undefined : read(this);
      },
    });
  }
}

/** Prints the public state of an instance in place of the polyfill's fields. */
function showAs<Instance>(Class: { prototype: Instance }, fieldsOf: (instance: Instance) => object): void {
  type Inspect = (value: unknown, options: object) => string;
  function inspect(this: Instance & object, depth: number, options: object, print: Inspect): string {
    const { name } = this.constructor;
    return depth < 0 ? `[${name}]` : `${name} ${print(fieldsOf(this), { ...options, depth })}`;
  }
  define(Class.prototype as object, Symbol.for("nodejs.util.inspect.custom"), inspect, false);
}

const stateOf = (stream: object) => ({ locked: (stream as Fields).locked, state: (stream as Fields)._state });

addNodeMembers(polyfill.ReadableStream.prototype, {
  "nodejs.stream.disturbed": (stream) => stream._disturbed,
  "nodejs.stream.readable": (stream) => stream._state === "readable",
});
addNodeMembers(polyfill.WritableStream.prototype, {
  "nodejs.stream.writable": (stream) => stream._state === "writable",
});
showAs(polyfill.ReadableStream, (stream) => ({
  ...stateOf(stream),
  supportsBYOB:
    (stream as unknown as Fields)._readableStreamController instanceof polyfill.ReadableByteStreamController,
}));
showAs(polyfill.WritableStream, stateOf);
showAs(polyfill.TransformStream, ({ readable, writable }) => ({ readable, writable }));

const crossing = () => load<typeof import("./worker/stream-transfer.js")>("web/worker/stream-transfer");
const ports = () => kindNamed("web/message-channel", "MessagePort") as Required<Kind>;
const send = (stream: polyfill.ReadableStream | polyfill.WritableStream) =>
  ports().transfer(crossing().connect(stream));
const readableAt = (port: unknown) => crossing().readableOver(ports().revive(port) as never);
const writableAt = (port: unknown) => crossing().writableOver(ports().revive(port) as never);

function declareTransferable<Stream extends object, Data>(
  Class: new () => Stream,
  kind: Pick<Kind<Stream, Data>, "name" | "canTransfer" | "transfer" | "revive">,
): void {
  declareKind({
    ...kind,
    unit: "web/streams",
    needsStandIn: true,
    is: (value): value is Stream => value instanceof Class,
  });
}

const isFree = (stream: { locked: boolean }) => !stream.locked;

declareTransferable(polyfill.ReadableStream, {
  name: "ReadableStream",
  canTransfer: isFree,
  transfer: send,
  revive: readableAt,
});
declareTransferable(polyfill.WritableStream, {
  name: "WritableStream",
  canTransfer: isFree,
  transfer: send,
  revive: writableAt,
});
declareTransferable(polyfill.TransformStream, {
  name: "TransformStream",
  canTransfer: ({ readable, writable }) => isFree(readable) && isFree(writable),
  transfer: ({ readable, writable }) => [send(readable), send(writable)],
  revive: ([readable, writable]) =>
    Object.create(polyfill.TransformStream.prototype, {
      readable: { value: readableAt(readable) },
      writable: { value: writableAt(writable) },
    }),
});
