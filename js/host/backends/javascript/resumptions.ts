import type { Admission, Applicant } from "./admission.js";

/** After a restart, the runs that resume must leave room for new ones. */
const MAX_AT_ONCE = 4;

/** The runs of one backend that are to have another attempt. */
export class Resumptions {
  readonly #admission: Admission;
  readonly #queued = new Set<Applicant>();
  readonly #active = new Set<Applicant>();

  constructor(admission: Admission) {
    this.#admission = admission;
  }

  add(run: Applicant): void {
    this.#queued.add(run);
    this.#advance();
  }

  /** For a run that has ended, been put aside, or is not to begin after all. */
  remove(run: Applicant): void {
    if (this.#active.delete(run)) queueMicrotask(() => this.#advance());
    this.#queued.delete(run);
  }

  isQueued(run: Applicant): boolean {
    return this.#queued.has(run);
  }

  #advance(): void {
    for (const run of this.#queued) {
      if (this.#active.size >= MAX_AT_ONCE) return;
      this.#queued.delete(run);
      this.#active.add(run);
      this.#admission.admit(run, true);
    }
  }
}
