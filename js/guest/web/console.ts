// Most lines are primitives and plain data, so nothing heavy is loaded until a line needs it.

import {
  apply,
  define,
  getOwnPropertyDescriptor,
  indexOf,
  intrinsic,
  isLoaded,
  keys,
  load,
  op,
  settings,
  slice,
  table,
  write,
} from "../core/index.js";

type Print = (text: string) => void;

interface Sink {
  write(text: string): unknown;
}

interface Options {
  stdout: Sink;
  stderr?: Sink;
  inspectOptions?: object;
  groupIndentation?: number;
}

const NO_OPTIONS = {};

/** They go on the stack a second time. */
const MAX_QUICK_VALUES = 16;

const quickLog = intrinsic("quickLog");

const inspection = () => load<typeof import("../shared/inspect.js")>("shared/inspect");
const plain = () => load<typeof import("./console/inspect-plain.js")>("web/console/inspect-plain");
const processUnit = () => load<typeof import("../node/process.js")>("node/process");
const errors = () => load<typeof import("../shared/errors.js")>("shared/errors");

/** Each character is a byte or more, so what is kept still passes the budget, and the gate marks the cut. */
function clip(text: string): string {
  return text.length > settings.maxStdioBytes ? slice(text, 0, settings.maxStdioBytes + 1) : text;
}

/** Gives `undefined` if the line needs `inspect`, or has a `%` directive in it. */
function formatSimply(args: unknown[], hasDefaultOptions: boolean): string | undefined {
  const first = args[0];
  if (args.length > 1 && typeof first === "string" && indexOf(first, "%") !== -1) {
    if (/%[sdifjoOc%]/.test(first)) return undefined;
  }
  let line = "";
  for (let index = 0; index < args.length; index++) {
    const value = args[index];
    if (index > 0) line += " ";
    if (typeof value === "string") line += line.length > settings.maxStdioBytes ? "" : value;
    else if (typeof value === "bigint") line += `${value}n`;
    else if (value === 0 && 1 / value < 0) line += "-0";
    else if (typeof value === "function" || (typeof value === "object" && value !== null)) {
      const text = hasDefaultOptions ? plain().inspectPlain(value) : undefined;
      if (text === undefined) return undefined;
      line += text;
    } else line += String(value);
  }
  return line;
}

function formatDuration(ms: number): string {
  if (ms < 1000) return `${Number(ms.toFixed(3))}ms`;
  if (ms < 60_000) return `${(ms / 1000).toFixed(3)}s`;
  const clock = new Date(ms).toISOString();
  const hours = Math.floor(ms / 3_600_000);
  if (hours > 0) return `${hours}:${clock.slice(14, 23)} (h:mm:ss.mmm)`;
  return `${Math.floor(ms / 60_000)}:${clock.slice(17, 23)} (m:ss.mmm)`;
}

const warn = (message: string) => write(true, `Warning: ${clip(message)}\n`);

/** The methods use no `this`, so each works when it is passed around alone. */
function methodsOf(out: Print, err: Print, inspectOptions: object = NO_OPTIONS, groupIndentation = 2) {
  const counts = table<number>();
  const starts = table<number>();
  let indent = "";

  function format(args: unknown[]): string {
    for (let index = 0; index < args.length; index++) {
      if (typeof args[index] === "string") args[index] = clip(args[index] as string);
    }
    // Once `inspect` is loaded, a guest may have changed its defaults.
    const hasDefaultOptions = inspectOptions === NO_OPTIONS && !isLoaded("shared/inspect");
    return formatSimply(args, hasDefaultOptions) ?? inspection().formatWithOptions(inspectOptions, ...args);
  }

  function print(to: Print, text: string): void {
    to(`${indent ? indent + clip(text).replaceAll("\n", `\n${indent}`) : text}\n`);
  }

  function printLine(to: Print, args: unknown[]): void {
    if (indent || !printQuickly(to, args)) print(to, format(args));
  }

  function printElapsed(method: string, label: string, data: unknown[]): void {
    const start = starts[label];
    if (start === undefined) warn(`No such label '${label}' for console.${method}()`);
    else print(out, format(["%s", `${label}: ${formatDuration(op<number>("loop.now") - start)}`, ...data]));
  }

  function group(...label: unknown[]): void {
    if (label.length > 0) print(out, format(label));
    indent += " ".repeat(groupIndentation);
  }

  function trace(...args: unknown[]): void {
    const site = { name: "Trace", message: format(args), stack: "" };
    Error.captureStackTrace(site, trace);
    print(err, `${site.stack}`);
  }

  return {
    log: (...args: unknown[]) => printLine(out, args),
    info: (...args: unknown[]) => printLine(out, args),
    debug: (...args: unknown[]) => printLine(out, args),
    dirxml: (...args: unknown[]) => printLine(out, args),
    warn: (...args: unknown[]) => printLine(err, args),
    error: (...args: unknown[]) => printLine(err, args),
    trace,
    group,
    groupCollapsed: group,

    groupEnd(): void {
      indent = slice(indent, groupIndentation);
    },

    dir(value: unknown, options?: object): void {
      print(out, inspection().inspect(value, { customInspect: false, ...inspectOptions, ...options }));
    },

    table(data: unknown, columns?: unknown): void {
      if (columns !== undefined && !Array.isArray(columns)) {
        throw errors().invalidArgType("properties", "Array", columns);
      }
      if (typeof data !== "object" || data === null) print(out, format([data]));
      else {
        const { drawTable } = load<typeof import("./console/table.js")>("web/console/table");
        print(out, drawTable(data, columns, inspectOptions));
      }
    },

    assert(condition?: unknown, ...args: unknown[]): void {
      if (condition) return;
      if (typeof args[0] === "string") args[0] = `Assertion failed: ${args[0]}`;
      else args.unshift("Assertion failed");
      print(err, format(args));
    },

    count(label: unknown = "default"): void {
      const name = `${label}`;
      counts[name] = (counts[name] ?? 0) + 1;
      print(out, `${name}: ${counts[name]}`);
    },

    countReset(label: unknown = "default"): void {
      if (counts[`${label}`] === undefined) warn(`Count for '${label}' does not exist`);
      delete counts[`${label}`];
    },

    time(label: unknown = "default"): void {
      if (starts[`${label}`] === undefined) starts[`${label}`] = op<number>("loop.now");
      else warn(`Label '${label}' already exists for console.time()`);
    },

    timeLog(label: unknown = "default", ...data: unknown[]): void {
      printElapsed("timeLog", `${label}`, data);
    },

    timeEnd(label: unknown = "default"): void {
      printElapsed("timeEnd", `${label}`, []);
      delete starts[`${label}`];
    },

    // In Node too, these act only on a terminal or under a debugger.
    clear(): void {},
    profile(): void {},
    profileEnd(): void {},
    timeStamp(): void {},
  };
}

function printerOf(sink: Sink | undefined, name: string): Print {
  if (typeof sink?.write === "function") return (text) => sink.write(text);
  const message = `Console expects a writable stream instance for ${name}`;
  throw errors().codedError(TypeError, "ERR_CONSOLE_WRITABLE_STREAM", message);
}

/** A console that writes to streams of the guest's own. */
class Console {
  constructor(first?: Sink | Options, second?: Sink) {
    const options = (first && !("write" in first) ? first : { stdout: first, stderr: second }) as Options;
    const { stdout, stderr = stdout, inspectOptions, groupIndentation } = options;
    const methods = methodsOf(
      printerOf(stdout, "stdout"),
      printerOf(stderr, "stderr"),
      inspectOptions,
      groupIndentation,
    );
    // A subclass's own methods stay in force.
    for (const name of keys(methods)) if (!(name in this)) define(this, name, methods[name as "log"]);
  }
}

function isConsole(this: object, value: unknown): boolean {
  return value === console ? this === Console : Function.prototype[Symbol.hasInstance].call(this, value);
}

/** The stream, if the guest has replaced its `write` or corked it. Otherwise text goes straight to the run's output. */
function detourOf(name: "stdout" | "stderr"): Sink | undefined {
  if (!isLoaded("node/process/stdio")) return undefined;
  const stream = processUnit().process[name];
  const own = (key: string) => stream && getOwnPropertyDescriptor(stream, key)?.value;
  return stream && (own("write") || own("_writableState")?.corked) ? stream : undefined;
}

function printStandard(name: "stdout" | "stderr", text: string): void {
  const stream = detourOf(name);
  if (stream) stream.write(text);
  else write(name === "stderr", clip(text));
}

const printOut: Print = (text) => printStandard("stdout", text);
const printErr: Print = (text) => printStandard("stderr", text);

/** Gives true if the line needed no formatting here, and has gone straight to the run's output. */
function printQuickly(to: Print, args: unknown[]): boolean | undefined {
  const isStderr = to === printErr;
  if (!(isStderr || to === printOut) || args.length > MAX_QUICK_VALUES) return false;
  return (
    !detourOf(isStderr ? "stderr" : "stdout") &&
    apply(isStderr ? intrinsic("quickError") : quickLog, undefined, args)
  );
}

export const console = methodsOf(printOut, printErr);
define(console, "Console", Console);
define(Console, Symbol.hasInstance, isConsole, false);
define(console, "context", () => errors().leftOut("console.context")());
// With no debugger, a task only runs its function.
define(console, "createTask", () => ({ run: (work: () => unknown) => work() }));
define(console, Symbol.toStringTag, "console", false);
