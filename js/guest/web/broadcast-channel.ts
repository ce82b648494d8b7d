import { op } from "../core/index.js";
import { defineInterface, requireArguments } from "../shared/interface.js";
import { DOMException } from "./dom-exception.js";
import { defineHandler, EventTarget } from "./events.js";
import * as endpoint from "./worker/endpoint.js";

/** Reaches the other channels of its name, among the agents of this run only. */
export class BroadcastChannel extends EventTarget {
  readonly #name: string;
  #port: number | undefined;

  constructor(...args: [name: string]) {
    requireArguments(args, "name");
    super();
    this.#name = `${args[0]}`;
    this.#port = op<number>("port.broadcast", this.#name);
    endpoint.start(this.#port, this);
    op("memory.check");
  }

  get name(): string {
    return this.#name;
  }

  postMessage(...args: [message: unknown]): void {
    requireArguments(args, "message");
    if (this.#port === undefined) throw new DOMException("BroadcastChannel is closed.", "InvalidStateError");
    endpoint.post(this.#port, args[0], []);
  }

  close(): void {
    if (this.#port !== undefined) endpoint.close(this.#port);
    this.#port = undefined;
  }

  /** A run ends when its value settles, so this and `unref` change nothing. */
  ref(): this {
    return this;
  }

  unref(): this {
    return this;
  }
}

defineInterface(BroadcastChannel, "BroadcastChannel", ["name"]);
defineHandler(BroadcastChannel.prototype, "message");
defineHandler(BroadcastChannel.prototype, "messageerror");
