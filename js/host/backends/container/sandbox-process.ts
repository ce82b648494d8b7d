import type { ChildProcess } from "node:child_process";
import { constants } from "node:os";
import type { Readable } from "node:stream";
import type { KillSignal, RunError } from "../../workspace/runs/types.js";
import { signalSandbox } from "./processes.js";
import { unavailable } from "./programs.js";

const GRACE_MS = 5000;
const MAX_REPORT_LENGTH = 4096;

/** Takes a chunk of output. A promise holds the command back until it resolves. */
type Sink = (name: "stdout" | "stderr", chunk: Uint8Array) => Promise<void> | undefined;

/** One run of bubblewrap. */
export class SandboxProcess {
  /** The exit code, once no process is left and all output is read. Never rejects. */
  readonly ended: Promise<number>;
  /** The limit that it was killed for passing. */
  excess: RunError | undefined;
  readonly #streams: { stdout: Readable; stderr: Readable };
  readonly #isRunning: Promise<boolean>;
  /** The host's pid of the sandbox's first process. */
  #init: number | undefined;
  /** Output that came before there was a sink. */
  readonly #early: Parameters<Sink>[] = [];
  #sink: Sink | undefined;
  #commandCode: number | undefined;
  #hasExited = false;
  #spawnFailure = "";
  #killTimer: NodeJS.Timeout | undefined;

  /** `live` holds the first process for as long as it runs. */
  constructor(child: ChildProcess, stdout: Readable, stderr: Readable, live: Set<number>) {
    this.#streams = { stdout, stderr };
    const exited = new Promise<number>((resolve) => {
      child.on("error", ({ message }) => (this.#spawnFailure = message));
      child.on("close", (code, signal) => {
        this.#hasExited = true;
        clearTimeout(this.#killTimer);
        if (this.#init) live.delete(this.#init);
        // What is left in the pipes is little, and must not wait for a reader that has stalled.
        for (const stream of [stdout, stderr]) stream.resume();
        resolve(this.#commandCode ?? code ?? 128 + constants.signals[signal ?? "SIGKILL"]);
      });
    });
    const drained = [stdout, stderr].map(
      (stream) => new Promise((resolve) => stream.on("error", resolve).on("close", resolve)),
    );
    this.ended = Promise.all(drained).then(() => exited);

    const [, , , report, info] = (child.stdio ?? []) as Readable[];
    const found = untilMatch(info, /"child-pid": *(\d+)\D/);
    const started = untilMatch(report, /^started\n/);
    this.#isRunning = Promise.all([found, started]).then(([pid, hasStarted]) => {
      if (!pid || !hasStarted) return false;
      this.#init = Number(pid[1]);
      if (!this.#hasExited) live.add(this.#init);
      return true;
    });
    untilMatch(report, /ended (\d{1,3})\n/).then((match) => {
      if (!match) return;
      this.#commandCode = Number(match[1]);
      this.#killAfterGrace();
    });
    for (const name of ["stdout", "stderr"] as const) {
      this.#streams[name].on("data", (chunk) => this.#deliver(name, chunk));
    }
  }

  /** Gives the host's pid of the sandbox's first process. */
  async untilRunning(): Promise<number> {
    if (await this.#isRunning) return this.#init as number;
    const said: Uint8Array[] = [];
    this.read((_, chunk) => void said.push(chunk));
    const code = await this.ended;
    const reason = this.#spawnFailure || Buffer.concat(said).toString().trim() || `it exited with ${code}`;
    throw unavailable(`bubblewrap could not make a sandbox: ${reason}`);
  }

  /** Gives `sink` all the output, from the start. */
  read(sink: Sink): void {
    this.#sink = sink;
    for (const [name, chunk] of this.#early.splice(0)) sink(name, chunk);
  }

  /** Signals every process, and kills those that are left five seconds later. */
  stop(signal: KillSignal): void {
    if (this.#hasExited || !this.#init) return;
    signalSandbox(this.#init, signal);
    this.#killAfterGrace();
  }

  killFor(excess: RunError): void {
    this.excess ??= excess;
    this.stop("SIGKILL");
  }

  #killAfterGrace(): void {
    if (!this.#hasExited) this.#killTimer ??= setTimeout(() => this.stop("SIGKILL"), GRACE_MS);
  }

  #deliver(name: "stdout" | "stderr", chunk: Uint8Array): void {
    if (!this.#sink) return void this.#early.push([name, chunk]);
    const backlog = this.#sink(name, chunk);
    if (!backlog || this.#hasExited) return;
    const stream = this.#streams[name].pause();
    backlog.then(() => stream.resume());
  }
}

/** The first match in the start of what `stream` says, or `undefined` if it closes without one. */
function untilMatch(stream: Readable | undefined, pattern: RegExp): Promise<RegExpExecArray | undefined> {
  return new Promise((resolve) => {
    if (!stream) return resolve(undefined);
    let text = "";
    const giveUp = () => resolve(undefined);
    stream.on("error", giveUp).on("close", giveUp);
    stream.on("data", (chunk) => {
      text = `${text}${chunk}`.slice(0, MAX_REPORT_LENGTH);
      const match = pattern.exec(text);
      if (match) resolve(match);
    });
  });
}
