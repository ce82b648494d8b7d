// A `worker_threads` worker from the outside.

import { define, op } from "../../core/index.js";
import { transferListOf } from "../../shared/clone.js";
import { notSupported } from "../../shared/errors.js";
import { Hold } from "../../shared/hold.js";
import { requirePermission } from "../../shared/permissions.js";
import { nextTick } from "../../shared/ticks.js";
import { EventTarget } from "../../web/events.js";
import { MessageChannel, type MessagePort, receiveOn } from "../../web/message-channel.js";
import { setImmediate } from "../../web/timers.js";
import * as endpoint from "../../web/worker/endpoint.js";
import { launch, stop } from "../../web/worker/launch.js";
import EventEmitter from "../events.js";
import { type Options, requestOf } from "./options.js";
import { type Briefing, type Report, self } from "./self.js";

export class Worker extends EventEmitter {
  /** Our end of the private channel. */
  readonly #control: number;
  /** The worker's end, by which the gate knows it too. */
  readonly #farPort: number;
  readonly #port: MessagePort;
  readonly #hold = new Hold("script");
  #threadId: number;
  #failure: { thrown: unknown } | undefined;
  #isTerminated = false;

  readonly threadName: string;
  readonly resourceLimits: object;
  readonly stdin = null;

  constructor(filename: unknown, options: Options = {}) {
    super();
    const request = requestOf(filename, options);
    requirePermission("workers", "new Worker");
    requirePermission("imports", "new Worker");
    const { port1, port2 } = new MessageChannel();
    this.#port = port1;
    this.#threadId = op<number>("run.nextThread");
    this.threadName = options.name ?? "";
    this.resourceLimits = { ...options.resourceLimits };
    [this.#control, this.#farPort] = op<[number, number]>("port.pair");
    const briefing: Briefing = {
      threadId: this.#threadId,
      threadName: this.threadName,
      workerData: options.workerData,
      parentPort: port2,
      argv: options.argv?.map(String) ?? [],
      environmentData: self.environmentData,
      resourceLimits: this.resourceLimits,
    };
    try {
      endpoint.post(this.#control, briefing, [port2, ...transferListOf(options.transferList)]);
    } catch (error) {
      port2.close();
      this.#closePorts();
      throw error;
    }
    this.#listen();
    this.#hold.open();
    // Out of the promise, so that a listener's throw is an exception.
    launch(request, this.#farPort).then((ending) => nextTick(() => this.#end(ending)));
  }

  get threadId(): number {
    return this.#threadId;
  }

  postMessage(value: unknown, transfer?: endpoint.Transfer): void {
    this.#port.postMessage(value, transfer);
  }

  terminate(): Promise<number | undefined> {
    if (this.#threadId < 0) return Promise.resolve(undefined);
    this.#isTerminated = true;
    this.ref();
    stop(this.#farPort);
    return new Promise((resolve) => this.once("exit", resolve));
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.terminate();
  }

  ref(): void {
    this.#hold.hasRef = true;
  }

  unref(): void {
    this.#hold.hasRef = false;
  }

  getHeapSnapshot(): never {
    throw notSupported("Worker.getHeapSnapshot");
  }

  readonly #relay = (event: endpoint.Received) => this.emit(event.type, event.data);

  /** As in Node, messages wait until something listens for them. */
  #listen(): void {
    const reports = new EventTarget();
    reports.addEventListener("message", (event: endpoint.Received) => this.#hear(event));
    endpoint.start(this.#control, reports);
    this.#port.addEventListener("messageerror", this.#relay);
    this.on("newListener", (name: unknown) => {
      if (name !== "message") return;
      this.#port.addEventListener("message", this.#relay);
      this.#port.unref();
    });
    this.on("removeListener", (name: unknown) => {
      if (name === "message" && this.listenerCount(name) === 0)
        this.#port.removeEventListener(name, this.#relay);
    });
  }

  #hear(event: endpoint.Received): void {
    const [kind, thrown, name, fields] = event.data as Report;
    if (kind === "online") return void this.emit("online");
    if (name !== undefined && (thrown as Error).name !== name) define(thrown as Error, "name", name, false);
    this.#failure = { thrown: fields ? Object.assign(thrown as Error, fields) : thrown };
  }

  #closePorts(): void {
    this.#port.close();
    endpoint.close(this.#control);
    // In case the worker never took its end.
    op("port.adopt", this.#farPort);
    endpoint.close(this.#farPort);
  }

  /** What the worker sent is heard before its end, each message in a turn of its own. */
  #end(ending: number | Error): void {
    const report = endpoint.receive(this.#control);
    const message = report ?? receiveOn(this.#port);
    if (message) {
      // After the promises that the listener settles, which may listen again.
      setImmediate(() => this.#end(ending));
      if (report) this.#hear(report);
      else this.#relay(message);
      return;
    }
    this.#closePorts();
    this.#hold.close();
    this.#threadId = -1;
    const failure = typeof ending === "number" ? this.#failure : { thrown: ending };
    try {
      if (failure) this.emit("error", failure.thrown);
    } finally {
      const code = typeof ending === "number" ? ending || Number(this.#isTerminated) : 1;
      setImmediate(() => this.emit("exit", code));
    }
  }
}
