// Holds back the runs for which the process has no slot. Until its turn, a run costs the addon nothing.

import { limitError } from "../../../shared/plain-data.js";
import type { Arrival, Connection, Slot } from "../../native/generated.js";
import type { Settings } from "./options.js";

/** How many runs that were cancelled in the queue have their records made at a time. */
const MAX_RECORDING = 8;

export interface Applicant {
  readonly depth: number;
  /** Hands the run to the gate. It calls `release` once it has gone. */
  begin(arrival: Arrival, release: () => void): void;
}

/** First in, first out, and any can leave early, all in constant time. */
class Queue extends Set<Applicant> {
  // A new iterator would step over the places of all that have left.
  readonly #cursor = this.values();

  shift(): Applicant | undefined {
    const first = this.size > 0 ? this.#cursor.next().value : undefined;
    if (first) this.delete(first);
    return first;
  }
}

interface Line {
  runs: Queue;
  /** For whichever run is first when it is granted. */
  claim: Slot;
}

export class Admission {
  readonly #connection: Connection;
  readonly #settings: Settings;
  /** By depth. None is empty. */
  readonly #lines = new Map<number, Line>();
  readonly #cancelled = new Queue();
  #recording = 0;

  constructor(connection: Connection, settings: Settings) {
    this.#connection = connection;
    this.#settings = settings;
  }

  /** Begins the run now, or else queues it and gives false. One that resumes is never refused. */
  admit(run: Applicant, isResuming = false): boolean {
    const line = this.#lines.get(run.depth);
    if (line) {
      const max = this.#settings.maxQueuedRuns;
      if (line.runs.size >= max && !isResuming)
        throw limitError("ERR_QUEUE_LIMIT", `${max} runs are already waiting to start`, "maxQueuedRuns");
      line.runs.add(run);
      return false;
    }
    const claim = this.#claim(run.depth);
    if (claim.isHeld()) {
      run.begin("direct", () => claim.release());
      return true;
    }
    this.#lines.set(run.depth, { runs: new Queue().add(run), claim });
    claim.whenHeld(() => this.#advance(run.depth, claim));
    return false;
  }

  /** False if the run is not waiting for a slot. */
  remove(run: Applicant): boolean {
    const line = this.#lines.get(run.depth);
    if (!line?.runs.delete(run)) return false;
    if (line.runs.size === 0) {
      this.#lines.delete(run.depth);
      line.claim.release();
    }
    return true;
  }

  /** Has a run that is waiting end as cancelled, without a slot. */
  cancel(run: Applicant): void {
    if (!this.remove(run)) return;
    this.#cancelled.add(run);
    this.#recordCancelled();
  }

  #claim(depth: number): Slot {
    return this.#connection.claimSlot(this.#settings.maxConcurrentRuns, depth);
  }

  #advance(depth: number, granted: Slot): void {
    const line = this.#lines.get(depth);
    if (line?.claim !== granted) return;
    const run = line.runs.shift();
    if (line.runs.size === 0) this.#lines.delete(depth);
    else {
      const claim = this.#claim(depth);
      line.claim = claim;
      claim.whenHeld(() => this.#advance(depth, claim));
    }
    run?.begin("queued", () => granted.release());
  }

  #recordCancelled(): void {
    while (this.#recording < MAX_RECORDING && this.#cancelled.size > 0) {
      this.#recording++;
      this.#cancelled.shift()?.begin("cancelledInQueue", () => {
        this.#recording--;
        queueMicrotask(() => this.#recordCancelled());
      });
    }
  }
}
