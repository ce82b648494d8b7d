// What `command.spawn()` gives. Its streams are made when they are first asked for.

import type { ReadableStream, WritableStream } from "web-streams-polyfill";
import { defineInterface, type INTERNAL, requireInternal } from "../../shared/interface.js";
import { errors } from "../../shared/validate.js";
import { streams } from "../../web/fetch/lazy.js";
import type { Child, Status } from "./child.js";
import { type Plan, validateSignalName } from "./options.js";

/** How long disposal lets a child act on `killSignal`. */
const DISPOSAL_GRACE_MS = 2000;

function writableTo(child: Child): WritableStream {
  const close = () => child.close(0);
  async function write(chunk: unknown): Promise<void> {
    try {
      if (await child.write(chunk)) return;
      throw errors().codedError(Error, "EPIPE", "The child has exited or closed its stdin.");
    } catch (error) {
      // A stream that has failed can no longer be closed.
      await close();
      throw error;
    }
  }
  return new (streams().WritableStream)({ write, close, abort: close });
}

function readableFrom(child: Child, fd: 1 | 2): ReadableStream<Uint8Array> {
  let isCancelled = false;
  return new (streams().ReadableStream)<Uint8Array>(
    {
      async pull(controller) {
        const chunk = await child.read(fd);
        if (isCancelled) return;
        if (chunk) controller.enqueue(chunk);
        else controller.close();
      },
      cancel() {
        isCancelled = true;
        return child.close(fd);
      },
    },
    { highWaterMark: 0 },
  );
}

export class ChildProcess {
  readonly #child: Child;
  readonly #plan: Plan;
  #stdin: WritableStream | undefined;
  #stdout: ReadableStream<Uint8Array> | undefined;
  #stderr: ReadableStream<Uint8Array> | undefined;

  constructor(key: typeof INTERNAL, child: Child, plan: Plan) {
    requireInternal(key);
    this.#child = child;
    this.#plan = plan;
  }

  get pid(): number {
    return this.#child.pid;
  }

  get status(): Promise<Status> {
    return this.#child.status;
  }

  get stdin(): WritableStream | null {
    if (this.#plan.isPiped[0]) this.#stdin ??= writableTo(this.#child);
    return this.#stdin ?? null;
  }

  get stdout(): ReadableStream<Uint8Array> | null {
    if (this.#plan.isPiped[1]) this.#stdout ??= readableFrom(this.#child, 1);
    return this.#stdout ?? null;
  }

  get stderr(): ReadableStream<Uint8Array> | null {
    if (this.#plan.isPiped[2]) this.#stderr ??= readableFrom(this.#child, 2);
    return this.#stderr ?? null;
  }

  ref(): void {
    this.#child.hold.hasRef = true;
  }

  unref(): void {
    this.#child.hold.hasRef = false;
  }

  async kill(signal: unknown = this.#plan.killSignal): Promise<void> {
    validateSignalName(signal, "signal");
    await this.#child.kill(signal);
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.#child.kill(this.#plan.killSignal);
    if (!(await this.#child.exitsWithin(DISPOSAL_GRACE_MS))) await this.#child.kill("SIGKILL");
    await this.#child.status;
  }
}

defineInterface(ChildProcess, "ChildProcess", ["pid"]);
