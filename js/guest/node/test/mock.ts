// `mock` and `t.mock`: functions, methods and accessors that record their calls.

import { invalidArgValue, leftOut } from "../../shared/errors.js";
import { validateFunction, validateInteger, validateObject } from "../../shared/validate.js";
import { MockTimers } from "./mock-timers.js";

type Fn = (...args: unknown[]) => unknown;

interface Options {
  times?: number;
  getter?: boolean;
  setter?: boolean;
}

const RECORD = Symbol("record");

class MockFunctionContext {
  #calls: object[] = [];
  readonly #once = new Map<number, Fn>();
  readonly #original: Fn;
  readonly #times: number;
  readonly #putBack: (() => void) | undefined;
  #implementation: Fn;

  constructor(original: Fn, implementation: Fn, times: number, putBack?: () => void) {
    this.#original = original;
    this.#implementation = implementation;
    this.#times = times;
    this.#putBack = putBack;
  }

  get calls(): object[] {
    return [...this.#calls];
  }

  callCount(): number {
    return this.#calls.length;
  }

  mockImplementation(implementation: Fn): void {
    validateFunction(implementation, "implementation");
    this.#implementation = implementation;
  }

  mockImplementationOnce(implementation: Fn, onCall = this.#calls.length): void {
    validateFunction(implementation, "implementation");
    validateInteger(onCall, "onCall", this.#calls.length);
    this.#once.set(onCall, implementation);
  }

  resetCalls(): void {
    this.#calls = [];
  }

  restore(): void {
    if (this.#putBack) this.#putBack();
    else this.#implementation = this.#original;
  }

  /** `target` is the class, if this is a construction. */
  [RECORD](self: unknown, args: unknown[], target: Fn | undefined, act: (implementation: Fn) => unknown) {
    const index = this.#calls.length;
    const implementation = this.#once.get(index) ?? this.#implementation;
    this.#once.delete(index);
    if (index + 1 === this.#times) this.restore();
    let error: unknown;
    let result: unknown;
    try {
      result = act(implementation);
      return result;
    } catch (thrown) {
      error = thrown;
      throw thrown;
    } finally {
      const call = {
        arguments: args,
        error,
        result,
        stack: new Error(),
        target,
        this: target ? result : self,
      };
      this.#calls.push({ __proto__: null, ...call });
    }
  }
}

function descriptorOf(object: object | null, name: PropertyKey): PropertyDescriptor | undefined {
  if (object === null) return undefined;
  return Object.getOwnPropertyDescriptor(object, name) ?? descriptorOf(Object.getPrototypeOf(object), name);
}

/** The options come last, after as many of the functions as the caller wants to give. */
function splitOptions(args: unknown[]): [functions: unknown[], options: Options] {
  const at = args.findIndex((value) => typeof value === "object" && value !== null);
  return at === -1 ? [args, {}] : [args.slice(0, at), args[at] as Options];
}

export class MockTracker {
  #contexts: MockFunctionContext[] = [];
  readonly timers = new MockTimers();
  readonly module = leftOut("mock.module");
  readonly property = leftOut("mock.property");

  #spy(original: Fn, implementation: unknown, { times }: Options, putBack?: () => void): Fn {
    validateFunction(implementation, "implementation");
    if (times !== undefined && times !== Infinity) validateInteger(times, "options.times", 1);
    const context = new MockFunctionContext(original, implementation, times ?? Infinity, putBack);
    this.#contexts.push(context);
    return new Proxy(original, {
      apply: (_, self, args) => context[RECORD](self, args, undefined, (fn) => Reflect.apply(fn, self, args)),
      construct: (target, args, Class) =>
        context[RECORD](undefined, args, target, (fn) => Reflect.construct(fn, args, Class)) as object,
      get: (target, key, receiver) => (key === "mock" ? context : Reflect.get(target, key, receiver)),
    });
  }

  fn(...args: unknown[]): Fn {
    // biome-ignore lint/complexity/useArrowFunction: a mock can be called with `new`.
    const [[original = function () {}, implementation = original], options] = splitOptions(args);
    validateFunction(original, "original");
    return this.#spy(original, implementation, options);
  }

  method(object: object, name: PropertyKey, ...args: unknown[]): Fn {
    if (typeof object !== "function") validateObject(Array.isArray(object) ? {} : object, "object");
    const [[implementation], options] = splitOptions(args);
    const descriptor = descriptorOf(object, name);
    const accessor = options.getter ? "get" : "set";
    const part = options.getter || options.setter ? accessor : "value";
    const original = descriptor?.[part];
    if (!descriptor || typeof original !== "function") {
      throw invalidArgValue("methodName", original, "must be a method");
    }
    const isOwn = Object.hasOwn(object, name);
    const putBack = () =>
      isOwn ? Object.defineProperty(object, name, descriptor) : Reflect.deleteProperty(object, name);
    const spy = this.#spy(original, implementation ?? original, options, putBack);
    Object.defineProperty(object, name, { ...descriptor, [part]: spy });
    return spy;
  }

  getter(object: object, name: PropertyKey, ...args: unknown[]): Fn {
    const [[implementation], options] = splitOptions(args);
    return this.method(object, name, implementation, { ...options, getter: true });
  }

  setter(object: object, name: PropertyKey, ...args: unknown[]): Fn {
    const [[implementation], options] = splitOptions(args);
    return this.method(object, name, implementation, { ...options, setter: true });
  }

  restoreAll(): void {
    for (const context of this.#contexts.toReversed()) context.restore();
  }

  reset(): void {
    this.restoreAll();
    this.timers.reset();
    this.#contexts = [];
  }
}
