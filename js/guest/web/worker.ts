import { load, op, write } from "../core/index.js";
import { Hold } from "../shared/hold.js";
import { defineInterface, requireArguments } from "../shared/interface.js";
import { defineHandler, dispatchTrusted, EventTarget } from "./events.js";
import * as endpoint from "./worker/endpoint.js";
import { launch, stop } from "./worker/launch.js";
import { entryPath, readOptions, type WorkerOptions } from "./worker/options.js";

/** A workspace file running in an isolate and on a thread of its own. */
export class Worker extends EventTarget {
  readonly #port: number;
  /** The worker's end, by which the gate knows it too. */
  readonly #farPort: number;
  readonly #hold = new Hold("script");
  #hasEnded = false;

  constructor(...args: [url: unknown, options?: WorkerOptions]) {
    requireArguments(args, "url");
    const path = entryPath(args[0]);
    const options = readOptions(args[1]);
    super();
    [this.#port, this.#farPort] = op<[number, number]>("port.pair");
    endpoint.start(this.#port, this);
    this.#hold.open();
    this.#live(path, options);
  }

  get queued(): number {
    return endpoint.backlog(this.#port);
  }

  postMessage(...args: [value: unknown, transfer?: endpoint.Transfer]): void {
    requireArguments(args, "value");
    endpoint.post(this.#port, args[0], endpoint.transferOf(args[1]));
  }

  terminate(): void {
    if (this.#end()) stop(this.#farPort);
  }

  ref(): void {
    this.#hold.hasRef = true;
  }

  unref(): void {
    this.#hold.hasRef = false;
  }

  async #live(path: string | Error, options: ReturnType<typeof readOptions>): Promise<void> {
    // A worker that is terminated at once never starts.
    await undefined;
    if (this.#hasEnded) return;
    if (typeof path !== "string") await stop(this.#farPort);
    const ending = typeof path === "string" ? await launch([path, ...options], this.#farPort) : path;
    if (this.#end() && typeof ending !== "number") this.#report(ending, typeof path === "string" ? path : "");
  }

  /** False if it had ended already. */
  #end(): boolean {
    if (this.#hasEnded) return false;
    this.#hasEnded = true;
    this.#hold.close();
    endpoint.close(this.#port);
    // In case the worker never took its end.
    op("port.adopt", this.#farPort);
    endpoint.close(this.#farPort);
    return true;
  }

  #report(error: Error, path: string): void {
    const { errorEventFor } = load<typeof import("./worker/error-event.js")>("web/worker/error-event");
    if (dispatchTrusted(this, errorEventFor(error, path))) {
      const stack = error.stack ?? "";
      write(true, `Uncaught in worker ${path}: ${stack.includes(error.message) ? stack : error}\n`);
    }
  }
}

defineInterface(Worker, "Worker", []);
for (const type of ["message", "messageerror", "error"]) defineHandler(Worker.prototype, type);
