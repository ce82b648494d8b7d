// `mock.timers`. A tick moves the clock to its end before it runs anything, which is Node's rule and not that
// of the libraries for this job.

import { load } from "../../core/index.js";
import { invalidArgValue, invalidState } from "../../shared/errors.js";
import { abortErrorOf, type Signal, validateArray, validateNumber } from "../../shared/validate.js";

type Callback = (...args: unknown[]) => unknown;
type Members = Record<string, unknown>;

const APIS = ["setTimeout", "setInterval", "setImmediate", "Date", "scheduler.wait"];
/** An immediate is due before any timeout. */
const AT_ONCE = -1;

let lastId = 0;

class Timeout {
  readonly id = ++lastId;

  constructor(
    readonly run: () => unknown,
    public runAt: number,
    readonly interval: number | undefined,
  ) {}

  hasRef(): boolean {
    return true;
  }

  ref(): this {
    return this;
  }

  unref(): this {
    return this;
  }

  refresh(): this {
    return this;
  }
}

function dateWith(now: () => number): DateConstructor {
  return new Proxy(Date, {
    apply: () => new Date(now()).toString(),
    construct: (_, args, Class) => Reflect.construct(Date, args.length > 0 ? args : [now()], Class),
    get: (_, key) => (key === "now" ? now : key === "isMock" || Reflect.get(Date, key)),
  });
}

export class MockTimers {
  readonly #timers = new Set<Timeout>();
  /** Present while timers are mocked. */
  #undo: (() => void)[] | undefined;
  #now = 0;

  enable({ apis = APIS, now = 0 }: { apis?: string[]; now?: number | Date } = {}): void {
    if (this.#undo) throw invalidState("MockTimers is already enabled!");
    validateArray(apis, "options.apis");
    for (const api of apis) {
      if (!APIS.includes(api)) throw invalidArgValue("options.apis", api, `option ${api} is not supported`);
    }
    const start = now instanceof Date ? now.getTime() : now;
    validateNumber(start, "initialTime", 0);
    this.#now = start;
    this.#undo = [];
    for (const api of apis) this.#mock(api);
  }

  #mock(api: string): void {
    const timers = load<typeof import("../timers.js")>("node/timers").default;
    const clear = (timer: Timeout) => void this.#timers.delete(timer);
    const replace = (members: Members, promised: Members) => {
      this.#replace(globalThis, members);
      this.#replace(timers, members);
      this.#replace(timers.promises, promised);
    };
    if (api === "Date") this.#replace(globalThis, { Date: dateWith(() => this.#now) });
    else if (api === "setTimeout") {
      const setTimeout = (callback: Callback, delay: number, ...args: unknown[]) =>
        this.#add(() => callback(...args), delay);
      replace({ setTimeout, clearTimeout: clear }, { setTimeout: this.#wait });
    } else if (api === "setInterval") {
      const setInterval = (callback: Callback, delay: number, ...args: unknown[]) =>
        this.#add(() => callback(...args), delay, Math.max(1, delay || 1));
      replace({ setInterval, clearInterval: clear }, { setInterval: this.#repeat.bind(this) });
    } else if (api === "setImmediate") {
      const setImmediate = (callback: Callback, ...args: unknown[]) =>
        this.#add(() => callback(...args), AT_ONCE);
      replace({ setImmediate, clearImmediate: clear }, { setImmediate: this.#wait.bind(this, AT_ONCE) });
    } else {
      const wait = (delay: number, options?: object) => this.#wait(delay, undefined, options);
      this.#replace(timers.promises.scheduler, { wait });
    }
  }

  #replace(owner: object, members: Members): void {
    const originals = Object.keys(members).map((name) => [name, (owner as Members)[name]]);
    this.#undo?.push(() => Object.assign(owner, Object.fromEntries(originals)));
    Object.assign(owner, members);
  }

  #add(run: () => unknown, delay: number, interval?: number): Timeout {
    const timer = new Timeout(run, this.#now + (+delay || 0), interval);
    this.#timers.add(timer);
    return timer;
  }

  readonly #wait = (delay: number, value?: unknown, { signal }: { signal?: Signal } = {}) =>
    new Promise((resolve, reject) => {
      if (signal?.aborted) throw abortErrorOf(signal);
      this.#add(() => resolve(value), delay);
      signal?.addEventListener("abort", () => reject(abortErrorOf(signal)), { once: true });
    });

  async *#repeat(delay: number, value?: unknown, options?: { signal?: Signal }): AsyncGenerator<unknown> {
    for (let due = this.#now + delay; ; due += delay) {
      yield due > this.#now ? await this.#wait(due - this.#now, value, options) : value;
    }
  }

  #requireEnabled(): void {
    if (!this.#undo) throw invalidState("You should enable MockTimers first by calling the .enable function");
  }

  #firstDue(): Timeout | undefined {
    let first: Timeout | undefined;
    for (const timer of this.#timers) {
      if (first ? timer.runAt < first.runAt : timer.runAt <= this.#now) first = timer;
    }
    return first;
  }

  tick(time = 1): void {
    this.#requireEnabled();
    if (time < 0) throw invalidArgValue("time", time, "must be a positive integer");
    this.#now += time;
    for (let timer = this.#firstDue(); timer; timer = this.#firstDue()) {
      if (timer.interval === undefined) this.#timers.delete(timer);
      else timer.runAt += timer.interval;
      timer.run();
    }
  }

  runAll(): void {
    this.tick([...this.#timers].reduce((last, { runAt }) => Math.max(last, runAt), this.#now) - this.#now);
  }

  setTime(time = 0): void {
    validateNumber(time, "time", 0);
    this.#requireEnabled();
    this.#now = time;
  }

  reset(): void {
    for (const undo of this.#undo?.reverse() ?? []) undo();
    this.#undo = undefined;
    this.#timers.clear();
  }

  [Symbol.dispose](): void {
    this.reset();
  }
}
