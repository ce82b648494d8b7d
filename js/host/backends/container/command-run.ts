import type { Envelope, SyncOutcome } from "../../workspace/runs/backend-types.js";
import { EventLog } from "../../workspace/runs/event-log.js";
import { envelopeOf } from "../../workspace/runs/feed.js";
import type { KillSignal, RunError, SyncStatus } from "../../workspace/runs/types.js";
import type { Pulled } from "./mirror.js";
import type { Command } from "./options.js";
import type { SandboxProcess } from "./sandbox-process.js";

/** The workspace saves long output whole, perhaps in memory, so an endless stream has to be stopped. */
const MAX_OUTPUT_BYTES = 256 * 1024 * 1024;

/** What a run needs from its connection. */
export interface Steps {
  push(): Promise<{ pushed: number }>;
  start(): Promise<SandboxProcess>;
  /** Never rejects. */
  pull(): Promise<Pulled>;
  /** Gives an error if the copy is over its limit. Never rejects. */
  checkDisk(): Promise<RunError | undefined>;
}

/** One command, from the copy in to the copy back. */
export class CommandRun {
  readonly log: EventLog;
  /** Rejects if the command never ran. */
  readonly started: Promise<NonNullable<Envelope["sync"]>>;
  /** Resolves once nothing is left to do, not even a deferred copy. Never rejects. */
  readonly settled: Promise<unknown>;
  #process: SandboxProcess | undefined;
  #earlySignal: KillSignal | undefined;
  #copyBack: Promise<SyncOutcome> | undefined;

  constructor(id: string, { timeoutMs }: Command, defersSync: boolean, steps: Steps) {
    this.log = new EventLog(id);
    this.started = steps.push().then(async ({ pushed }) => {
      this.#process = await steps.start();
      if (this.#earlySignal) this.#process.stop(this.#earlySignal);
      return { pushed, outcome: this.#follow(this.#process, timeoutMs, defersSync, steps) };
    });
    this.settled = this.started.then(
      ({ outcome }) => outcome.then(() => this.#copyBack),
      () => {},
    );
  }

  async envelope(after?: number | "tail"): Promise<Envelope> {
    const feed = this.log.subscribe(after);
    return Object.assign(envelopeOf(this.log.id, feed), { sync: await this.started });
  }

  kill(signal: KillSignal): void {
    if (this.#process) this.#process.stop(signal);
    else if (this.#earlySignal !== "SIGKILL") this.#earlySignal = signal;
  }

  async #follow(process: SandboxProcess, timeoutMs: number, defersSync: boolean, steps: Steps) {
    let error: RunError | undefined;
    const stopFor = (code: string, message: string) => {
      if (error) return;
      error = { name: "Error", message, code };
      process.stop("SIGTERM");
    };
    const timer = setTimeout(
      stopFor,
      timeoutMs,
      "ERR_TIMEOUT",
      `The command timed out after ${Math.round(timeoutMs)} ms.`,
    );
    let outputBytes = 0;
    process.read((name, chunk) => {
      outputBytes += chunk.length;
      if (outputBytes <= MAX_OUTPUT_BYTES) return this.log.write(name, chunk);
      stopFor("ERR_OUTPUT_LIMIT", "The command printed more than 256 MiB. Send its output to a file.");
      return undefined;
    });
    let code = await process.ended;
    clearTimeout(timer);
    const checkingDisk = steps.checkDisk();

    const pulling = steps.pull();
    this.#copyBack = pulling.then(({ error, applied, skipped }) =>
      outcomeOf(
        error ? { status: "pending", applied, skipped, error } : { status: "complete", applied, skipped },
      ),
    );
    // The exit event waits too, so that a reader of the stream finds the files when it comes.
    const outcome = defersSync
      ? outcomeOf({ status: "pending", applied: 0, skipped: [] })
      : await this.#copyBack;
    const pulled = defersSync ? undefined : await pulling;
    const noRoom = pulled?.noRoom && { name: "Error", message: String(pulled.error), code: pulled.noRoom };
    const excess = process.excess ?? (await checkingDisk) ?? noRoom;
    if (excess) {
      error ??= excess;
      code ||= 1;
    }
    const { changes = [], omittedChanges } = pulled ?? {};
    this.log.end({
      code,
      ...(error && { error }),
      ...(changes.length > 0 && { changes }),
      ...(omittedChanges && { omittedChanges }),
    });
    return outcome;
  }
}

function outcomeOf(sync: SyncStatus): SyncOutcome {
  return { applied: sync.applied, skipped: sync.skipped, sync };
}
