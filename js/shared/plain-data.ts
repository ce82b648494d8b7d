// The rules for values that cross between the application and a guest. Both sides run this file.

// Taken now, because a guest may replace them later.
const { create, getPrototypeOf, hasOwn, keys, prototype: objectPrototype } = Object;
const { isArray } = Array;
const { isView } = ArrayBuffer;
const { stringify } = JSON;
const { apply } = Reflect;
const objectToString = objectPrototype.toString;

export const MAX_DEPTH = 512;

/** How a byte array begins in JSON text: a string of base64, after an escape that `stringify` never writes. */
export const BYTES_MARK = '"\\/';

/** Where byte arrays may cross and `toJSON` is heeded, the function that makes base64. */
export type Richness = ((bytes: Uint8Array) => string) | undefined;

export interface Rules {
  /** What the value is called in errors. */
  subject: string;
  /** Whether `undefined` in an array becomes `null`, as it does in a host call. */
  isLenient: boolean;
  toBase64: Richness;
  /** Encoding stops past this many characters, since shared parts can make a small value endless. */
  maxLength: number;
  tooLong(): Error;
}

/** An error about a limit, worded as the gate words its own. */
export function limitError(code: string, message: string, option: string): Error {
  const error: Error & { code?: string } = new Error(`${message}. The ${option} option raises this limit.`);
  error.code = code;
  return error;
}

/** The rules for a run's input or its result. */
export function valueRules(what: "input" | "result", maxBytes: number, toBase64?: Richness): Rules {
  const code = what === "input" ? "ERR_INPUT_LIMIT" : "ERR_RESULT_LIMIT";
  const option = what === "input" ? "maxInputBytes" : "maxResultBytes";
  const tooLong = () => limitError(code, `The ${what} exceeds ${maxBytes} bytes`, option);
  return { subject: `The ${what}`, isLenient: false, toBase64, maxLength: maxBytes, tooLong };
}

/** The rules for a host call's arguments or answer, whose exact size the gate measures. */
export function callRules(
  subject: string,
  direction: "request" | "response",
  maxBytes: number,
  toBase64?: Richness,
): Rules {
  const tooLong = () =>
    limitError(
      "ERR_CALL_SIZE_LIMIT",
      `The call's ${direction} exceeds ${maxBytes} bytes`,
      "maxCapabilityBytes",
    );
  // No JSON text is this much longer than its value is large.
  return { subject, isLenient: true, toBase64, maxLength: 12 * maxBytes, tooLong };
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

/** An instance whose data is its fields. One with none, or that is a collection, keeps it where JSON cannot see. */
function isRecord(instance: object): instance is Record<string, unknown> {
  const isOrdinary = apply(objectToString, instance, []) === "[object Object]";
  return isOrdinary && !(Symbol.iterator in instance) && keys(instance).length > 0;
}

function isByteArray(value: unknown): value is Uint8Array {
  return isView(value) && (value as Uint8Array)[Symbol.toStringTag] === "Uint8Array";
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

/** How much text is gathered before it is made into one flat string. */
const PIECE_LENGTH = 4096;

const MAX_LABELS = 512;
const MAX_LABEL_LENGTH = 64;

/** The first short keys that were met, as they are written. Most values repeat a few. */
const labels: Record<string, string> = create(null);
let labelCount = 0;

/** JSON text that keeps what `JSON.stringify` loses (-0), and refuses what it would drop. */
export function encode(root: unknown, rules: Rules): string {
  let done = "";
  let piece = "";

  function put(text: string): void {
    piece += text;
    if (done.length + piece.length > rules.maxLength) throw rules.tooLong();
    // Reading a character has V8 flatten the piece, whose many parts each collection would otherwise move.
    if (piece.length > PIECE_LENGTH && piece[0]) {
      done += piece;
      piece = "";
    }
  }

  function quoted(text: string): string {
    if (text.length > rules.maxLength) throw rules.tooLong();
    return stringify(text);
  }

  function labelOf(name: string): string {
    let label = labels[name];
    if (label !== undefined) return label;
    label = `${quoted(name)}:`;
    if (labelCount < MAX_LABELS && name.length <= MAX_LABEL_LENGTH) {
      labels[name] = label;
      labelCount++;
    }
    return label;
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

  /** A `Buffer` has a `toJSON` too, which would make it a list of numbers. */
  function converted(value: unknown, key: string | number): unknown {
    const mayConvert = typeof value === "object" || typeof value === "function" || typeof value === "bigint";
    if (!mayConvert || !rules.toBase64 || isByteArray(value)) return value;
    const holder = value as { toJSON?: (key: string) => unknown } | null;
    return typeof holder?.toJSON === "function" ? holder.toJSON(`${key}`) : value;
  }

  function writeContainer(container: object, parent: Frame | undefined): void {
    for (let frame = parent; frame; frame = frame.parent) {
      if (frame.container === container)
        refuse(parent, "must be acyclic, with no cycles", "a value inside itself");
    }
    const frame: Frame = { parent, container, key: 0, depth: parent ? parent.depth + 1 : 1 };
    if (frame.depth > MAX_DEPTH) refuse(undefined, "is nested too deeply", `more than ${MAX_DEPTH} levels`);
    if (isArray(container) && isArray(getPrototypeOf(container))) writeItems(container, frame);
    else if (isPlainObject(container) || (rules.toBase64 && isRecord(container)))
      writeFields(container, frame);
    else if (rules.toBase64 && isByteArray(container)) {
      if (container.length > rules.maxLength) throw rules.tooLong();
      put(`${BYTES_MARK}${rules.toBase64(container)}"`);
    } else refuse(parent, "must be plain data, made of plain objects and arrays", describe(container));
  }

  function writeItems(items: unknown[], frame: Frame): void {
    put("[");
    for (let index = 0; index < items.length; index++) {
      frame.key = index;
      if (index > 0) put(",");
      write(converted(items[index], index), frame);
    }
    put("]");
  }

  function writeFields(fields: Record<string, unknown>, frame: Frame): void {
    const names = keys(fields);
    let opening = "{";
    for (let index = 0; index < names.length; index++) {
      const name = names[index] as string;
      const item = converted(fields[name], name);
      if (item === undefined) continue;
      frame.key = name;
      put(opening + labelOf(name));
      opening = ",";
      write(item, frame);
    }
    put(opening === "{" ? "{}" : "}");
  }

  function write(value: unknown, at: Frame | undefined): void {
    if (typeof value === "string") put(quoted(value));
    else if (typeof value === "object" && value !== null) writeContainer(value, at);
    else if (value === 0) put(1 / value < 0 ? "-0" : "0");
    else if (typeof value === "number" ? value - value === 0 : typeof value === "boolean" || value === null) {
      put(`${value}`);
    } else if (value === undefined && (rules.isLenient || !at)) put("null");
    else refuse(at, "must be JSON-compatible plain data", describe(value));
  }

  write(converted(root, ""), undefined);
  return done + piece;
}
