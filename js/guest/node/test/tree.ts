// Tests and suites: when each runs, with which hooks, and how it ends.

import { op } from "../../core/index.js";
import { type Signal, validateAbortSignal, validateNumber, validateUint32 } from "../../shared/validate.js";
import { AbortController } from "../../web/abort.js";
import { clearTimeout, setTimeout } from "../../web/timers.js";
import contexts from "../async_hooks.js";
import type { MockTracker } from "./mock.js";

export type Body = (context: object, done?: (error?: unknown) => void) => unknown;
export type HookKind = "before" | "after" | "beforeEach" | "afterEach";

export interface Options {
  concurrency?: number | boolean;
  only?: boolean;
  plan?: number;
  signal?: Signal;
  skip?: boolean | string;
  timeout?: number;
  todo?: boolean | string;
}

export interface Failure {
  type: string;
  /** What was thrown, or a message. */
  cause: unknown;
}

interface Hook {
  body: Body;
  timeout: number;
}

const UNFINISHED = "test did not finish before its parent and was cancelled";

const now = () => op<number>("loop.now");

/** The test that the running code belongs to, also after an `await` or a timer. */
export const running = new contexts.AsyncLocalStorage();

/** A body that takes a second parameter ends when it calls that. */
function call(body: Body, context: object): unknown {
  if (body.length < 2) return body.call(context, context);
  return new Promise((resolve, reject) => {
    const result = body.call(context, context, (error) => (error ? reject(error) : resolve(undefined)));
    if (result instanceof Promise) reject("passed a callback but also returned a Promise");
  });
}

/** Gives the failure, if there is one. */
function attempt(act: () => unknown, type: string, timeout: number, signal?: Signal) {
  let timer: unknown;
  return new Promise<Failure | undefined>((settle) => {
    const late = { type: "testTimeoutFailure", cause: `test timed out after ${timeout}ms` };
    if (timeout !== Infinity) timer = setTimeout(settle, timeout, late).unref();
    signal?.addEventListener("abort", () => settle(undefined));
    new Promise((resolve) => resolve(act())).then(
      () => settle(undefined),
      (cause) => settle({ type, cause }),
    );
  }).finally(() => clearTimeout(timer));
}

export class Test {
  readonly children: Test[] = [];
  readonly diagnostics: string[] = [];
  readonly controller = new AbortController();
  readonly ended: Promise<void>;
  context: object = {};
  location: string | undefined;
  skip: Options["skip"];
  todo: Options["todo"];
  failure: Failure | undefined;
  plan: number | undefined;
  assertions = 0;
  mock: MockTracker | undefined;
  duration = 0;
  hasEnded = false;
  readonly #hooks: Record<HookKind, Hook[]> = { before: [], after: [], beforeEach: [], afterEach: [] };
  readonly #timeout: number;
  readonly #concurrency: number;
  #body: Body | undefined;
  /** What must be over before a subtest starts: a suite's function, and the `before` hooks. */
  #preparation: Promise<unknown> | undefined;
  #startedAt: number | undefined;
  #isOpen = false;
  #startedChildren = 0;
  #activeChildren = 0;
  #onEnd = () => {};

  constructor(
    readonly kind: "test" | "suite",
    readonly name: string,
    readonly parent: Test | undefined,
    options: Options,
  ) {
    const { concurrency, signal, timeout } = options;
    if (timeout !== undefined && timeout !== Infinity)
      validateNumber(timeout, "options.timeout", 0, 2 ** 31 - 1);
    if (typeof concurrency === "number") validateUint32(concurrency, "options.concurrency", true);
    validateAbortSignal(signal, "options.signal");
    this.#timeout = timeout ?? (parent ? parent.#timeout : Infinity);
    this.#concurrency =
      concurrency === true ? Infinity : Number(concurrency ?? (parent ? parent.#concurrency : 1)) || 1;
    this.skip = options.skip;
    this.todo = options.todo;
    this.plan = options.plan;
    this.ended = new Promise((resolve) => {
      this.#onEnd = resolve;
    });
    const abort = () => this.stop("testAborted", signal?.reason);
    if (signal?.aborted) abort();
    else signal?.addEventListener("abort", abort);
  }

  get isFailed(): boolean {
    return this.failure !== undefined && !this.todo;
  }

  /** A suite's function runs at once, to declare its tests. A test's waits for its turn. */
  add(child: Test, body: Body | undefined): void {
    this.children.push(child);
    if (child.kind === "test") child.#body = body;
    else if (body && !child.skip) {
      const declare = () => running.run(child, () => body.call(child.context, child.context));
      child.#preparation = attempt(declare, "testCodeFailure", Infinity).then((failure) =>
        child.#note(failure),
      );
    }
    this.#startChildren();
  }

  addHook(kind: HookKind, body: Body, timeout = Infinity): void {
    const hook = { body, timeout };
    if (kind !== "before" || !this.#isOpen) {
      this.#hooks[kind].push(hook);
      return;
    }
    const run = () => this.#runHooks([hook]);
    this.#preparation = this.#preparation ? this.#preparation.then(run) : run();
  }

  /** Lets subtests start. */
  open(): void {
    this.#startedAt ??= now();
    this.#isOpen = true;
    this.#startChildren();
  }

  /** Fails the test without waiting for its function. */
  stop(type: string, cause: unknown): void {
    this.#note({ type, cause });
    this.controller.abort();
  }

  /** Ends the test where it stands, with all that is below it. */
  cancel(cause: string): void {
    if (this.hasEnded) return;
    this.#note({ type: "cancelledByParent", cause });
    this.end(cause);
  }

  end(cause = UNFINISHED): void {
    if (this.hasEnded) return;
    if (this.#startedAt !== undefined) this.duration = now() - this.#startedAt;
    for (const child of this.children) child.cancel(cause);
    const failed = this.children.filter((child) => child.isFailed).length;
    if (failed)
      this.#note({ type: "subtestsFailed", cause: `${failed} subtest${failed > 1 ? "s" : ""} failed` });
    this.hasEnded = true;
    this.controller.abort();
    this.mock?.reset();
    this.#onEnd();
  }

  runAfterHooks(): Promise<void> {
    return this.#runHooks(this.#hooks.after.splice(0));
  }

  #note(failure: Failure | undefined): void {
    if (!this.hasEnded) this.failure ??= failure;
  }

  #startChildren(): void {
    while (this.#isOpen && !this.hasEnded && this.#activeChildren < this.#concurrency) {
      const child = this.children[this.#startedChildren];
      if (!child) return;
      this.#startedChildren++;
      this.#activeChildren++;
      child.ended.then(() => {
        this.#activeChildren--;
        this.#startChildren();
      });
      running.run(child, () => child.#run(this).then(() => child.end()));
    }
  }

  async #runHooks(hooks: Hook[]): Promise<void> {
    for (const { body, timeout } of hooks) {
      const failure = await attempt(() => call(body, this.context), "hookFailed", timeout);
      if (failure) return this.#note({ ...failure, type: "hookFailed" });
    }
  }

  /** The hooks of one kind that surround this test's subtests, from the outermost. */
  #inherited(kind: HookKind): Hook[][] {
    return [...(this.parent ? this.parent.#inherited(kind) : []), this.#hooks[kind]];
  }

  async #run(parent: Test): Promise<void> {
    // A subtest starts at once, and a test at the top only after the code that declares it.
    if (parent.#preparation || !parent.parent) await parent.#preparation;
    if (parent.failure?.type === "hookFailed") this.#note(parent.failure);
    if (this.#preparation) await this.#preparation;
    this.#startedAt = now();
    if (this.skip || this.failure || this.hasEnded) return;
    const isTest = this.kind === "test";
    const setUp = isTest ? parent.#inherited("beforeEach").flat() : this.#hooks.before;
    if (setUp.length > 0) await this.#runHooks(setUp);
    if (!this.failure) await this.#runBody();
    if (isTest) await this.#runHooks(parent.#inherited("afterEach").reverse().flat());
    await this.runAfterHooks();
  }

  async #runBody(): Promise<void> {
    this.open();
    const act = async () => {
      if (this.#body) await call(this.#body, this.context);
      if (this.kind === "suite") for (const child of this.children) await child.ended;
    };
    // A suite's timeout is for each of its tests.
    const timeout = this.kind === "test" ? this.#timeout : Infinity;
    this.#note(await attempt(act, "testCodeFailure", timeout, this.controller.signal as Signal));
    if (this.plan === undefined || this.plan === this.assertions) return;
    const cause = `plan expected ${this.plan} assertions but received ${this.assertions}`;
    this.#note({ type: "testCodeFailure", cause });
  }
}
