// The rules for values that cross between the application and a guest. Both sides run this file.

// Taken now, because a guest may replace them later.
const { getPrototypeOf, hasOwn, keys, prototype: objectPrototype } = Object;
const { isArray } = Array;
const { stringify } = JSON;

const MAX_DEPTH = 512;

export interface Rules {
  /** What the value is called in errors. */
  subject: string;
  /** Whether `undefined` in an array becomes `null`, as it does in a host call. */
  isLenient: boolean;
  /** Encoding stops past this many characters, since shared parts can make a small value endless. */
  maxLength: number;
  tooLong(): Error;
}

/** An error about a limit, worded as the gate words its own. */
function limitError(code: string, message: string, option: string): Error {
  const error: Error & { code?: string } = new Error(`${message}. The ${option} option raises this limit.`);
  error.code = code;
  return error;
}

/** The rules for a run's input or its result. */
export function valueRules(what: "input" | "result", maxBytes: number): Rules {
  const code = what === "input" ? "ERR_INPUT_LIMIT" : "ERR_RESULT_LIMIT";
  const option = what === "input" ? "maxInputBytes" : "maxResultBytes";
  const tooLong = () => limitError(code, `The ${what} exceeds ${maxBytes} bytes`, option);
  return { subject: `The ${what}`, isLenient: false, maxLength: maxBytes, tooLong };
}

/** The rules for a host call's arguments or answer, whose exact size the gate measures. */
export function callRules(subject: string, direction: "request" | "response", maxBytes: number): Rules {
  const tooLong = () =>
    limitError(
      "ERR_CALL_SIZE_LIMIT",
      `The call's ${direction} exceeds ${maxBytes} bytes`,
      "maxCapabilityBytes",
    );
  // No JSON text is this much longer than its value is large.
  return { subject, isLenient: true, maxLength: 12 * maxBytes, tooLong };
}

/** Whether this is `Object.prototype`, of any realm. */
function isObjectPrototype(prototype: object): boolean {
  return (
    prototype === objectPrototype ||
    (getPrototypeOf(prototype) === null && hasOwn(prototype, "propertyIsEnumerable"))
  );
}

export function isPlainObject(value: unknown): value is Record<string, unknown> {
  if (typeof value !== "object" || value === null) return false;
  const prototype: object | null = getPrototypeOf(value);
  return prototype === null || isObjectPrototype(prototype);
}

/** A value in a few words, for an error. */
export function describe(value: unknown): string {
  if (typeof value === "number" || typeof value === "boolean" || value == null) return `${value}`;
  if (typeof value !== "object") return `a ${typeof value}`;
  const name: unknown = getPrototypeOf(value)?.constructor?.name;
  return typeof name === "string" && name !== "" ? `an instance of ${name}` : "an object";
}

/** A container that is being written. */
interface Frame {
  parent: Frame | undefined;
  container: object;
  key: string | number;
  depth: number;
}

/** JSON text that keeps what `JSON.stringify` loses (-0), and never consults `toJSON`. */
export function encode(root: unknown, rules: Rules): string {
  let length = 0;

  function counted(text: string): string {
    length += text.length;
    if (length > rules.maxLength) throw rules.tooLong();
    return text;
  }

  function quoted(text: string): string {
    if (text.length > rules.maxLength) throw rules.tooLong();
    return counted(stringify(text));
  }

  function refuse(at: Frame | undefined, rule: string, found: string): never {
    let path = "";
    for (let frame = at; frame; frame = frame.parent) {
      path = typeof frame.key === "number" ? `[${frame.key}]${path}` : `.${frame.key}${path}`;
    }
    const place = path === "" || path.length > 200 ? "" : ` at ${path}`;
    const error: Error & { code?: string } = new TypeError(
      `${rules.subject} ${rule}: found ${found}${place}.`,
    );
    error.code = "ERR_INVALID_VALUE";
    throw error;
  }

  function writeContainer(container: object, parent: Frame | undefined): string {
    for (let frame = parent; frame; frame = frame.parent) {
      if (frame.container === container)
        refuse(parent, "must be acyclic, with no cycles", "a value inside itself");
    }
    const frame: Frame = { parent, container, key: 0, depth: parent ? parent.depth + 1 : 1 };
    if (frame.depth > MAX_DEPTH) refuse(undefined, "is nested too deeply", `more than ${MAX_DEPTH} levels`);
    let text = "";
    if (isArray(container) && isArray(getPrototypeOf(container))) {
      for (let index = 0; index < container.length; index++) {
        frame.key = index;
        text += index === 0 ? write(container[index], frame) : counted(",") + write(container[index], frame);
      }
      return counted("[") + text + counted("]");
    }
    if (!isPlainObject(container)) {
      refuse(parent, "must be plain data, made of plain objects and arrays", describe(container));
    }
    const names = keys(container);
    for (let index = 0; index < names.length; index++) {
      const name = names[index] as string;
      const item = container[name];
      if (item === undefined) continue;
      frame.key = name;
      text += (text === "" ? "" : counted(",")) + quoted(name) + counted(":") + write(item, frame);
    }
    return counted("{") + text + counted("}");
  }

  function write(value: unknown, at: Frame | undefined): string {
    if (typeof value === "string") return quoted(value);
    if (typeof value === "object" && value !== null) return writeContainer(value, at);
    if (value === 0) return counted(1 / value < 0 ? "-0" : "0");
    if (typeof value === "number" ? value - value === 0 : typeof value === "boolean" || value === null) {
      return counted(`${value}`);
    }
    if (value === undefined && (rules.isLenient || !at)) return counted("null");
    return refuse(at, "must be JSON-compatible plain data", describe(value));
  }

  return write(root, undefined);
}
