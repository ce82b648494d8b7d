// A child that runs beside its parent.

import { write } from "../../core/index.js";
import { Hold } from "../../shared/hold.js";
import { STDIN_CHUNK_BYTES, stdinReady, tryStdin } from "../../shared/stdin.js";
import { nextTick } from "../../shared/ticks.js";
import { abortErrorOf } from "../../shared/validate.js";
import { clearTimeout, setTimeout } from "../../web/timers.js";
import { adopt } from "../buffer.js";
import EventEmitter from "../events.js";
import type { Callback, Readable, Writable } from "../stream/library.js";
import Stream from "../stream.js";
import { call, type News, newPid, outputOf, piecesOf } from "./link.js";
import { type Options, type Plan, planOf, signalName } from "./plan.js";
import { findProgram, refusal, startOf } from "./program.js";

/** What a pipe and Node's stream would hold of output that nobody reads. */
const UNREAD_BYTES = 256 * 1024;

type Output = Readable & { readableLength: number };

/** Starts a child, or has it fail with this error. */
export let start: (child: ChildProcess, plan: Plan, options: Options, error?: Error) => ChildProcess;

export class ChildProcess extends EventEmitter {
  pid: number | undefined;
  connected = false;
  killed = false;
  exitCode: number | null = null;
  signalCode: string | null = null;
  spawnfile: string | null = null;
  spawnargs: string[] = [];
  stdin: Writable | null = null;
  stdout: Output | null = null;
  stderr: Output | null = null;
  stdio: unknown[] = [];
  readonly #hold = new Hold("work");
  #isRunning = false;
  #stopping: { signal: string; stopped: Promise<unknown> } | undefined;
  #onRoom: (() => void) | undefined;
  readonly #cleanUps: (() => void)[] = [];

  static {
    start = (child, plan, options, error) => child.#start(plan, options, error);
  }

  spawn({ file, args = [], ...options }: Options & { args?: string[] }): void {
    this.#start(planOf(file, args.slice(1), options), options);
  }

  kill(given: unknown = "SIGTERM"): boolean {
    const signal = given === 0 ? undefined : signalName(given);
    if (!this.#isRunning) return false;
    this.killed = true;
    if (signal) this.#stopping ??= { signal, stopped: call("stop", this.pid).catch(() => {}) };
    this.#onRoom?.();
    return true;
  }

  ref(): void {
    this.#hold.hasRef = true;
  }

  unref(): void {
    this.#hold.hasRef = false;
  }

  [Symbol.dispose](): void {
    this.kill();
  }

  #start(plan: Plan, { timeout, signal }: Options, error?: Error): this {
    const program = error ?? findProgram("spawn", plan);
    this.spawnfile = plan.file;
    this.spawnargs = [plan.file, ...plan.args];
    this.#openPipes(plan);
    if (typeof program !== "string") {
      nextTick(() => this.#fail(program));
      return this;
    }
    this.pid = newPid();
    this.#isRunning = true;
    // Out of the promise, so that a listener's throw is an exception.
    this.#hold.during(this.#relay(program, plan)).then(
      (code) => nextTick(() => this.#exit(code)),
      (thrown) => nextTick(() => this.#fail(refusal("spawn", plan, thrown))),
    );
    nextTick(() => this.emit("spawn"));
    if (timeout) {
      const timer = setTimeout(() => this.kill(plan.killSignal), timeout);
      this.#cleanUps.push(() => clearTimeout(timer));
    }
    if (signal) {
      const abort = () => this.kill(plan.killSignal) && this.emit("error", abortErrorOf(signal));
      if (signal.aborted) nextTick(abort);
      else signal.addEventListener("abort", abort, { once: true });
      this.#cleanUps.push(() => signal.removeEventListener("abort", abort));
    }
    return this;
  }

  #openPipes({ stdio }: Plan): void {
    const send = (sending: Promise<unknown>, done: Callback) => void sending.then(() => done(), done);
    const output = () =>
      new Stream.Readable({ read: () => this.#onRoom?.() }).on("close", () => this.#onRoom?.()) as Output;
    if (stdio[0] === "pipe") {
      this.stdin = new Stream.Writable({
        write: (chunk: Uint8Array, _encoding, done) => send(this.#feed(chunk), done),
        final: (done) => send(this.#feed(null), done),
        destroy: (error, done) => {
          void this.#feed(null).catch(() => {});
          done(error);
        },
      });
    }
    if (stdio[1] === "pipe") this.stdout = output();
    if (stdio[2] === "pipe") this.stderr = output();
    this.stdio = [this.stdin, this.stdout, this.stderr];
  }

  /** `null` is the end. Gives whether the child wants more. */
  async #feed(bytes: Uint8Array | null): Promise<boolean> {
    for (const piece of bytes ? piecesOf(bytes) : [null]) {
      if (!this.#isRunning || !(await call("feed", this.pid, piece))) return false;
    }
    return true;
  }

  /** It takes nothing once the child has gone, and keeps nothing alive. */
  async #passStdinOn(): Promise<void> {
    for (await stdinReady(); this.#isRunning; await stdinReady()) {
      const bytes = tryStdin(STDIN_CHUNK_BYTES);
      if (bytes && !(await this.#feed(bytes.length > 0 ? bytes : null))) return;
    }
  }

  async #relay(program: string, plan: Plan): Promise<number> {
    let news = await call<News>("start", ...startOf(this.pid as number, program, plan));
    for (; news.exit === undefined; news = await call("next", this.pid)) {
      const output = outputOf(news);
      if (output) await this.#deliver(plan, ...output);
      else if (plan.stdio[0] !== "pipe")
        (plan.stdio[0] === 0 ? this.#passStdinOn() : this.#feed(null)).catch(() => {});
    }
    await this.#stopping?.stopped;
    return news.exit;
  }

  async #deliver({ stdio }: Plan, fd: 1 | 2, bytes: Uint8Array): Promise<void> {
    if (typeof stdio[fd] === "number") return write(stdio[fd] === 2, bytes);
    const stream = fd === 1 ? this.stdout : this.stderr;
    if (!stream) return;
    if (stream.destroyed) return void (this.#stopping ?? this.kill("SIGPIPE"));
    await new Promise((pushed) => nextTick(() => [pushed(undefined), stream.push(adopt(bytes))]));
    const isFull = stream.readableLength >= Math.max(UNREAD_BYTES, stream.readableHighWaterMark);
    if (!isFull || stream.destroyed || this.#stopping) return;
    await new Promise<void>((resolve) => {
      this.#onRoom = resolve;
    });
  }

  #exit(code: number): void {
    this.signalCode = this.#stopping?.signal ?? null;
    this.exitCode = this.#stopping ? null : code;
    this.#close();
    this.emit("exit", this.exitCode, this.signalCode);
  }

  #fail(error: Error): void {
    this.exitCode = (error as Error & { errno: number }).errno;
    this.#close();
    this.emit("error", error);
  }

  #close(): void {
    this.#isRunning = false;
    for (const cleanUp of this.#cleanUps) cleanUp();
    this.stdin?.destroy();
    const open = [this.stdout, this.stderr].filter((stream): stream is Output => stream?.destroyed === false);
    let left = open.length + 1;
    const closed = () => --left === 0 && this.emit("close", this.exitCode, this.signalCode);
    for (const stream of open) stream.once("close", closed);
    nextTick(() => {
      for (const stream of open) {
        stream.push(null);
        // As in Node, output that nobody has begun to read is let go of.
        if (stream.listenerCount("readable") === 0) stream.resume();
      }
      closed();
    });
  }
}
