// The parts of `node:util` that make or read text.

import { load, write } from "../../core/index.js";
import { format, inspect } from "../../shared/inspect.js";
import { errors, validateBoolean, validateOneOf, validateString } from "../../shared/validate.js";

interface StyleOptions {
  validateStream?: boolean;
  stream?: { isTTY?: boolean; write?: unknown; pipe?: unknown; getWriter?: unknown; getReader?: unknown };
}

const currentProcess = () => load<typeof import("../process.js")>("node/process").process;

const environment = () => currentProcess().env as Record<string, string | undefined>;

function showsColours(stream: StyleOptions["stream"]): boolean {
  if (stream !== undefined && !(stream?.write || stream?.pipe || stream?.getWriter || stream?.getReader)) {
    throw errors().invalidArgType("stream", ["ReadableStream", "WritableStream", "Stream"], stream);
  }
  const { FORCE_COLOR, NO_COLOR } = environment();
  if (FORCE_COLOR !== undefined) return ["", "1", "2", "3", "true"].includes(FORCE_COLOR);
  return stream?.isTTY === true && NO_COLOR === undefined;
}

function codesOf(style: string): [open: string, close: string] {
  const hex = typeof style === "string" ? /^#([\da-f]{3}|[\da-f]{6})$/i.exec(style)?.[1] : undefined;
  if (hex) {
    const pairs = (hex.length === 3 ? hex.replace(/./g, "$&$&") : hex).match(/../g) as string[];
    return [`\u001b[38;2;${pairs.map((pair) => Number.parseInt(pair, 16)).join(";")}m`, "\u001b[39m"];
  }
  validateOneOf(style, "format", Object.getOwnPropertyNames(inspect.colors));
  const [open, close] = inspect.colors[style] as [number, number];
  return [`\u001b[${open}m`, `\u001b[${close}m`];
}

export function styleText(styles: string | string[], text: string, options: StyleOptions = {}): string {
  const { validateStream = true, stream } = options;
  validateString(text, "text");
  validateBoolean(validateStream, "options.validateStream");
  const isStyled = !validateStream || showsColours(stream);
  const codes = [styles]
    .flat()
    .filter((style) => style !== "none")
    .map(codesOf);
  return isStyled ? codes.reduceRight((inner, [open, close]) => open + inner + close, text) : text;
}

/** Writes to stderr if the run's `NODE_DEBUG` names the section. */
export function debuglog(section: string, onFirstUse?: (log: (...args: unknown[]) => void) => void) {
  const name = String(section).toUpperCase();
  const patterns = (environment().NODE_DEBUG ?? "")
    .replace(/[^\w,*]/g, "\\$&")
    .replaceAll("*", ".*")
    .replaceAll(",", "|");
  const enabled = patterns !== "" && new RegExp(`^(${patterns})$`, "i").test(name);
  let notify = typeof onFirstUse === "function" ? onFirstUse : undefined;
  function log(...args: unknown[]): void {
    const first = notify;
    notify = undefined;
    first?.(log);
    if (enabled) write(true, `${name} ${currentProcess().pid}: ${format(...args)}\n`);
  }
  return Object.defineProperty(log, "enabled", { value: enabled, enumerable: true });
}

/** A name, and a value that is quoted (and may then span lines) or runs to a comment or the line's end. */
const ASSIGNMENT = /^[ \t]*(?:export +)?([^#=\s][^=\n]*)=[ \t]*(?:"([^"]*)"|'([^']*)'|`([^`]*)`|([^#\n]*))/gm;

export function parseEnv(content: string): Record<string, string> {
  validateString(content, "content");
  const variables = new Map<string, string>();
  for (const [, name = "", double, single, backtick, bare = ""] of content
    .replaceAll("\r", "")
    .matchAll(ASSIGNMENT)) {
    variables.set(name.trim(), double?.replaceAll("\\n", "\n") ?? single ?? backtick ?? bare.trim());
  }
  return Object.fromEntries([...variables].sort(([a], [b]) => (a < b ? -1 : 1)));
}

function itemsOf(value: unknown, name: string): string[] {
  if (!Array.isArray(value)) {
    validateString(value, name);
    return value.split("");
  }
  for (const [index, item] of value.entries()) validateString(item, `${name}[${index}]`);
  return value;
}

export function diff(actual: string | string[], expected: string | string[]) {
  if (actual === expected) return [];
  const { editsBetween } = load<typeof import("../../shared/diff.js")>("shared/diff");
  return editsBetween(itemsOf(actual, "actual"), itemsOf(expected, "expected"));
}

export function toUSVString(input: unknown): string {
  return `${input}`.toWellFormed();
}
