import { define, load } from "../core/index.js";
import { isDeepEqual, isLooselyEqual, type Mode } from "../shared/deep-equal.js";
import { types } from "../shared/types.js";
import { errors, validateOneOf } from "../shared/validate.js";
import { AssertionError, fail as failWith, inspect } from "./assert/assertion-error.js";
import { CallTracker } from "./assert/call-tracker.js";
import { doesNotReject, doesNotThrow, ifError, rejects, throws } from "./assert/throwing.js";

type Test = (actual: unknown, expected: unknown) => boolean;

interface Options {
  diff?: string;
  strict?: boolean;
  skipPrototype?: boolean;
}

function quoteCall(): string | undefined {
  const text = load<typeof import("./assert/call-text.js")>("node/assert/call-text").currentCallText();
  return text && `The expression evaluated to a falsy value:\n\n  ${text}\n`;
}

/** Makes a new function each time, since `assert` and `assert.strict` carry different methods. */
function createOk() {
  return function ok(...args: unknown[]): void {
    const [actual, ...message] = args;
    if (actual) return;
    const fallback = args.length === 0 ? () => "No value argument passed to `assert.ok()`" : quoteCall;
    failWith({ actual, expected: true, operator: "==", stackStartFn: ok }, message, fallback);
  };
}

function fail(...args: unknown[]): never {
  if (args.length < 2) failWith({ operator: "fail", stackStartFn: fail }, args, () => "Failed");
  const [actual, expected, message, operator = args.length === 2 ? "!=" : "fail"] = args;
  failWith({ actual, expected, operator: operator as string, stackStartFn: fail }, [message]);
}

function matcher(operator: string, shouldMatch: boolean, complaint: string) {
  return function assertion(actual: unknown, expected: unknown, ...message: unknown[]): void {
    if (!types.isRegExp(expected)) throw errors().invalidArgType("regexp", "RegExp", expected);
    if (typeof actual === "string" && expected.test(actual) === shouldMatch) return;
    failWith({ actual, expected, operator, stackStartFn: assertion }, message, () =>
      typeof actual === "string"
        ? `The input ${complaint} the regular expression ${inspect(expected)}. Input:\n\n${inspect(actual)}\n`
        : `The "string" argument must be of type string. Received type ${typeof actual} (${inspect(actual)})`,
    );
  };
}

const ok = createOk();
const common = {
  fail,
  ok,
  throws,
  rejects,
  doesNotThrow,
  doesNotReject,
  ifError,
  match: matcher("match", true, "did not match"),
  doesNotMatch: matcher("doesNotMatch", false, "was expected to not match"),
  AssertionError,
};

function comparisons({ diff, skipPrototype }: Options) {
  function comparison(operator: string, test: Test, wanted: boolean) {
    function assertion(...args: unknown[]): void {
      if (args.length < 2) throw errors().missingArgs("actual", "expected");
      const [actual, expected, ...message] = args;
      if (test(actual, expected) === wanted) return;
      failWith({ actual, expected, operator, diff, stackStartFn: assertion }, message);
    }
    return assertion;
  }
  const deeply =
    (mode: Mode): Test =>
    (actual, expected) =>
      isDeepEqual(actual, expected, mode);
  const strictly = deeply(skipPrototype ? "strict-but-for-prototypes" : "strict");
  return {
    equal: comparison("==", isLooselyEqual, true),
    notEqual: comparison("!=", isLooselyEqual, false),
    strictEqual: comparison("strictEqual", Object.is, true),
    notStrictEqual: comparison("notStrictEqual", Object.is, false),
    deepEqual: comparison("deepEqual", deeply("loose"), true),
    notDeepEqual: comparison("notDeepEqual", deeply("loose"), false),
    deepStrictEqual: comparison("deepStrictEqual", strictly, true),
    notDeepStrictEqual: comparison("notDeepStrictEqual", strictly, false),
    partialDeepStrictEqual: comparison("partialDeepStrictEqual", deeply("partial"), true),
  };
}

function strictForms(methods: ReturnType<typeof comparisons>) {
  return {
    equal: methods.strictEqual,
    notEqual: methods.notStrictEqual,
    deepEqual: methods.deepStrictEqual,
    notDeepEqual: methods.notDeepStrictEqual,
  };
}

class Assert {
  constructor(options: Options = {}) {
    if (options.diff !== undefined) validateOneOf(options.diff, "options.diff", ["simple", "full"]);
    const methods = comparisons(options);
    Object.assign(this, common, methods, options.strict === false ? {} : strictForms(methods));
  }
}

const methods = comparisons({});
for (const [name, method] of Object.entries({ ...common, ...methods })) define(method, "name", name, false);

const strict = createOk();
const assert = Object.assign(ok, common, methods, { Assert, CallTracker, strict });
Object.assign(strict, assert, strictForms(methods));

export default assert;
