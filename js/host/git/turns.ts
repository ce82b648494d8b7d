/** Runs the calls on one repository one after another, in the order they are made. */
export class Turns {
  readonly #last = new Map<string, Promise<unknown>>();

  take<Result>(dir: string, work: () => Promise<Result>): Promise<Result> {
    // A git directory can also be opened by itself, as if it were bare.
    const key = dir.replace(/\/\.git$/, "") || "/";
    const result = (this.#last.get(key) ?? Promise.resolve()).then(work);
    const forget = () => this.#last.get(key) === settled && this.#last.delete(key);
    const settled: Promise<unknown> = result.then(forget, forget);
    this.#last.set(key, settled);
    return result;
  }
}
