// Declaring a test, and the `t` that its function gets.

import { load } from "../../core/index.js";
import { leftOut } from "../../shared/errors.js";
import { validateFunction, validateUint32 } from "../../shared/validate.js";
import { process } from "../process.js";
import { MockTracker } from "./mock.js";
import { type Body, type HookKind, type Options, Test } from "./tree.js";

const ONLY_IGNORED = "'only' and 'runOnly' require the --test-only command-line option.";
const NOT_ASSERTIONS = ["AssertionError", "Assert", "CallTracker", "strict"];

/** Where the guest's code is now. Stacks show none of the library's frames. */
const callerLocation = () =>
  /^ +at (?:.*\()?(?:file:\/\/)?(.*:\d+:\d+)\)?$/m.exec(`${new Error().stack}`)?.[1];

/** `args` are a name, options and a function, each of which may be missing. */
export function declare(kind: Test["kind"], parent: Test, args: unknown[], overrides?: Options): Test {
  const body = args.find((value) => typeof value === "function") as Body | undefined;
  const options: Options = { ...(args.find((value) => typeof value === "object") as Options), ...overrides };
  const name = (typeof args[0] === "string" && args[0]) || body?.name || "<anonymous>";
  const test = new Test(kind, name, parent, options);
  test.context = kind === "test" ? new TestContext(test) : new SuiteContext(test);
  test.location = callerLocation();
  if (options.only) test.diagnostics.push(ONLY_IGNORED);
  if (!parent.hasEnded) parent.add(test, body);
  else {
    test.stop("parentAlreadyFinished", "test could not be started because its parent finished");
    rootOf(parent).add(test, undefined);
  }
  return test;
}

const rootOf = (test: Test): Test => (test.parent ? rootOf(test.parent) : test);

export function addHook(test: Test, kind: HookKind, body: Body, options?: Options): void {
  validateFunction(body, "fn");
  test.addHook(kind, body, options?.timeout);
}

const fullNameOf = ({ name, parent }: Test): string =>
  parent?.parent ? `${fullNameOf(parent)} > ${name}` : name;

/** The functions of `node:assert`, counted for the test's plan. */
function assertionsOf(test: Test): object {
  const assert = load<typeof import("../assert.js")>("node/assert").default;
  const counted = Object.entries(assert)
    .filter(([name]) => !NOT_ASSERTIONS.includes(name))
    .map(([name, assertion]) => [
      name,
      (...args: unknown[]) => {
        test.assertions++;
        return Reflect.apply(assertion as () => unknown, assert, args);
      },
    ]);
  return {
    ...Object.fromEntries(counted),
    snapshot: leftOut("t.assert.snapshot"),
    fileSnapshot: leftOut("t.assert.fileSnapshot"),
  };
}

class SuiteContext {
  readonly #test: Test;

  constructor(test: Test) {
    this.#test = test;
  }

  get name(): string {
    return this.#test.name;
  }

  get fullName(): string {
    return fullNameOf(this.#test);
  }

  get filePath(): string | undefined {
    return process.argv[1];
  }

  get signal(): object {
    return this.#test.controller.signal;
  }
}

export class TestContext extends SuiteContext {
  readonly #test: Test;
  #assert: object | undefined;

  constructor(test: Test) {
    super(test);
    this.#test = test;
  }

  get assert(): object {
    this.#assert ??= assertionsOf(this.#test);
    return this.#assert;
  }

  get mock(): MockTracker {
    this.#test.mock ??= new MockTracker();
    return this.#test.mock;
  }

  get passed(): boolean {
    return !this.#test.failure;
  }

  diagnostic(message: unknown): void {
    this.#test.diagnostics.push(`${message}`);
  }

  plan(count: number): void {
    validateUint32(count, "count");
    if (this.#test.plan !== undefined) throw new Error("cannot set plan more than once");
    this.#test.plan = count;
  }

  runOnly(isOn: boolean): void {
    if (isOn) this.diagnostic(ONLY_IGNORED);
  }

  skip(reason?: string): void {
    this.#test.skip = reason || true;
  }

  todo(reason?: string): void {
    this.#test.todo = reason || true;
  }

  test(...args: unknown[]): Promise<void> {
    this.#test.assertions++;
    return declare("test", this.#test, args).ended;
  }

  before(body: Body, options?: Options): void {
    addHook(this.#test, "before", body, options);
  }

  after(body: Body, options?: Options): void {
    addHook(this.#test, "after", body, options);
  }

  beforeEach(body: Body, options?: Options): void {
    addHook(this.#test, "beforeEach", body, options);
  }

  afterEach(body: Body, options?: Options): void {
    addHook(this.#test, "afterEach", body, options);
  }

  waitFor(): never {
    return leftOut("t.waitFor")();
  }
}
