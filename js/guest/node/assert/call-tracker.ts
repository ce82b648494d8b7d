import { errors, validateUint32 } from "../../shared/validate.js";
import { AssertionError } from "./assertion-error.js";

type Tracked = (...args: unknown[]) => unknown;

interface Tally {
  name: string;
  expected: number;
  calls: { thisArg: unknown; arguments: readonly unknown[] }[];
  stack: Error;
}

export class CallTracker {
  readonly #tallies = new Map<Tracked, Tally>();

  #tallyOf(tracked: Tracked): Tally {
    const tally = this.#tallies.get(tracked);
    if (!tally) throw errors().invalidArgValue("tracked", tracked, "is not a tracked function");
    return tally;
  }

  calls(first?: Tracked | number, exact = 1): Tracked {
    const fn = typeof first === "function" ? first : () => {};
    const expected = typeof first === "number" ? first : exact;
    validateUint32(expected, "expected", true);
    const name = (typeof first === "function" && first.name) || "calls";
    const tally: Tally = { name, expected, calls: [], stack: new Error() };
    const tracked = new Proxy(fn, {
      apply(target, thisArg, args) {
        tally.calls.push(Object.freeze({ thisArg, arguments: Object.freeze([...args]) }));
        return Reflect.apply(target, thisArg, args);
      },
    });
    this.#tallies.set(tracked, tally);
    return tracked;
  }

  getCalls(tracked: Tracked) {
    return Object.freeze([...this.#tallyOf(tracked).calls]);
  }

  reset(tracked?: Tracked): void {
    for (const tally of tracked === undefined ? this.#tallies.values() : [this.#tallyOf(tracked)]) {
      tally.calls = [];
    }
  }

  report() {
    return [...this.#tallies.values()]
      .filter(({ calls, expected }) => calls.length !== expected)
      .map(({ name, calls, expected, stack }) => ({
        message: `Expected the ${name} function to be executed ${expected} time(s) but was executed ${calls.length} time(s).`,
        actual: calls.length,
        expected,
        operator: name,
        stack,
      }));
  }

  verify(): void {
    const [first, second] = this.report();
    if (!first) return;
    const message = second ? "Functions were not called the expected number of times" : first.message;
    throw new AssertionError({ message });
  }
}
