import { op } from "../core/index.js";
import { Hold } from "../shared/hold.js";
import { defineInterface, requireArguments } from "../shared/interface.js";
import { DOMException } from "./dom-exception.js";
import { defineHandler, EventTarget } from "./events.js";
import * as endpoint from "./worker/endpoint.js";

/** Reaches the other channels of its name, among the agents of this run only. */
export class BroadcastChannel extends EventTarget {
  readonly #name: string;
  readonly #hold = new Hold("script");
  #port: number | undefined;

  constructor(...args: [name: string]) {
    requireArguments(args, "name");
    super();
    this.#name = `${args[0]}`;
    this.#port = op<number>("port.broadcast", this.#name);
    endpoint.start(this.#port, this);
    endpoint.holdWhileOpen(this.#port, this.#hold);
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

  ref(): this {
    this.#hold.hasRef = true;
    return this;
  }

  unref(): this {
    this.#hold.hasRef = false;
    return this;
  }
}

defineInterface(BroadcastChannel, "BroadcastChannel", ["name"]);
defineHandler(BroadcastChannel.prototype, "message");
defineHandler(BroadcastChannel.prototype, "messageerror");
