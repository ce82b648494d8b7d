// Opening, reading and writing descriptors, among them the standard streams and /dev/null.

import { load, write as writeOutput } from "../../core/index.js";
import { errors, validateBufferView, validateInt32, validateInteger } from "../../shared/validate.js";
import {
  binary,
  codecs,
  creationModeOf,
  dataOf,
  fdOf,
  isDevice,
  NULL_FD,
  type Options,
  pathOf,
  targetOf,
} from "./arguments.js";
import { constants } from "./constants.js";
import { call, failures, type Step, type Task } from "./tasks.js";

const { O_RDONLY, O_WRONLY, O_RDWR, O_CREAT, O_EXCL, O_TRUNC, O_APPEND } = constants;

const stdin = () => load<typeof import("../../shared/stdin.js")>("shared/stdin");

/** An "s" asks for what every write already gets: it is committed before it returns. */
const FLAG_NAMES = /^(?:rs?|sr|[wa]x?|x[wa]|as|sa)\+?$/;

function flagsOf(given: unknown): number {
  if (given == null) return O_RDONLY;
  if (typeof given === "number") {
    validateInt32(given, "flags");
    return given;
  }
  if (typeof given !== "string" || !FLAG_NAMES.test(given)) throw errors().invalidArgValue("flags", given);
  const isBoth = given.includes("+");
  if (given.includes("r")) return isBoth ? O_RDWR : O_RDONLY;
  const start = given.includes("a") ? O_APPEND : O_TRUNC;
  return O_CREAT | start | (isBoth ? O_RDWR : O_WRONLY) | (given.includes("x") ? O_EXCL : 0);
}

export function* open(given: unknown, flagsGiven?: unknown, modeGiven?: unknown): Task<number> {
  const [path, flags, mode] = [pathOf(given), flagsOf(flagsGiven), creationModeOf(modeGiven, 0o666)];
  const target = targetOf(path);
  if (typeof target === "number") return target;
  const name = flags & (O_WRONLY | O_RDWR | O_CREAT | O_TRUNC) ? "openForWriting" : "open";
  return yield* call<number>(name, [target, flags, mode], ["open", path]);
}

export function* close(fd: unknown): Task {
  if (!isDevice(fdOf(fd))) yield* call("close", [fd as number], ["close"]);
}

/** Closes the descriptor however `use` ends. */
export function* withFile<Result>(opening: Task<number>, use: (fd: number) => Task<Result>): Task<Result> {
  const fd = yield* opening;
  try {
    return yield* use(fd);
  } finally {
    yield* close(fd);
  }
}

export function* readBytes(fd: number, length: number, position?: number): Task<Uint8Array> {
  if (fd === NULL_FD) return new Uint8Array(0);
  if (fd === 0) {
    const step: Step = { now: () => stdin().readStdinSync(length), later: () => stdin().readStdin(length) };
    return (yield step) as Uint8Array;
  }
  if (isDevice(fd)) throw failures().errnoError("EBADF", ["read"]);
  return yield* call<Uint8Array>("read", [fd, length, position], ["read"], length);
}

/** Gives the number of bytes, which is always all of them. */
export function* writeData(fd: number, data: string | Uint8Array, position?: number): Task<number> {
  if (!isDevice(fd)) return yield* call<number>("write", [fd, data, position], ["write"], data.length);
  if (fd === 0) throw failures().errnoError("EBADF", ["write"]);
  if (fd !== NULL_FD) writeOutput(fd === 2, data);
  return typeof data === "string" ? codecs().utf8.byteLength(data) : data.length;
}

/** `undefined` for the descriptor's own position. */
function positionOf(given: unknown): number | undefined {
  const position = typeof given === "bigint" ? Number(given) : given;
  return Number.isSafeInteger(position) && (position as number) >= 0 ? (position as number) : undefined;
}

function partOf(buffer: ArrayBufferView, offset: unknown, length: unknown): Uint8Array {
  validateInteger(offset, "offset", 0);
  const room = buffer.byteLength - offset;
  if (room < 0) throw errors().outOfRange("offset", `<= ${buffer.byteLength}`, offset);
  const size = typeof length === "number" ? length : room;
  if (size < 0) throw errors().outOfRange("length", ">= 0", size);
  if (size > room) throw errors().outOfRange("length", `<= ${room}`, size);
  return new Uint8Array(buffer.buffer, buffer.byteOffset + offset, size);
}

/** The offset, length and position, which may come one by one or in an object. */
function rangeOf(range: unknown[]): unknown[] {
  if (typeof range[0] !== "object" || range[0] === null) return range;
  const { offset, length, position } = range[0] as Options;
  return [offset, length, position];
}

export function* read(fd: unknown, buffer: unknown, ...range: unknown[]): Task<number> {
  fdOf(fd);
  validateBufferView(buffer);
  const [offset, length, position] = rangeOf(range);
  const part = partOf(buffer, offset ?? 0, length);
  if (position != null && typeof position !== "bigint") validateInteger(position, "position", -1);
  if (part.length === 0) return 0;
  const bytes = yield* readBytes(fd as number, part.length, positionOf(position));
  part.set(bytes);
  return bytes.length;
}

/** As `read`, where the buffer may be among the options or left out. Gives the buffer too. */
export function* readInto(fd: unknown, given?: unknown, ...range: unknown[]): Task<[number, unknown]> {
  if (range.length > 0 || ArrayBuffer.isView(given)) return [yield* read(fd, given, ...range), given];
  const { Buffer } = load<typeof import("../buffer.js")>("node/buffer");
  const buffer = (given as Options | undefined)?.buffer ?? Buffer.alloc(16384);
  return [yield* read(fd, buffer, given), buffer];
}

export function* write(fd: unknown, data: unknown, ...rest: unknown[]): Task<number> {
  if (!ArrayBuffer.isView(data)) {
    return yield* writeData(fdOf(fd), dataOf(data, rest[1], "buffer"), positionOf(rest[0]));
  }
  const [offset, length, position] = rangeOf(rest);
  return yield* writeData(fdOf(fd), partOf(data, offset ?? 0, length), positionOf(position));
}

function partsOf(buffers: unknown): Uint8Array[] {
  if (!Array.isArray(buffers) || !buffers.every(ArrayBuffer.isView)) {
    throw errors().invalidArgType("buffers", "ArrayBufferView[]", buffers);
  }
  return buffers.map((buffer) => binary().bytesOf(buffer) as Uint8Array);
}

export function* readv(fd: unknown, buffers: unknown, position?: unknown): Task<number> {
  const parts = partsOf(buffers);
  const length = parts.reduce((sum, part) => sum + part.length, 0);
  const bytes = yield* readBytes(fdOf(fd), length, positionOf(position));
  let start = 0;
  for (const part of parts) {
    part.set(bytes.subarray(start, start + part.length));
    start += part.length;
  }
  return bytes.length;
}

export function* writev(fd: unknown, buffers: unknown, position?: unknown): Task<number> {
  return yield* writeData(fdOf(fd), binary().concat(partsOf(buffers)), positionOf(position));
}

export function* ftruncate(fd: unknown, length: unknown = 0): Task {
  validateInteger(length, "len");
  if (isDevice(fdOf(fd))) throw failures().errnoError("EINVAL", ["ftruncate"]);
  yield* call("truncate", [fd as number, Math.max(length, 0)], ["ftruncate"]);
}

export function* truncate(path: unknown, length: unknown = 0): Task {
  if (typeof path === "number") return yield* ftruncate(path, length);
  validateInteger(length, "len");
  yield* withFile(open(path, "r+"), (fd) => ftruncate(fd, length));
}

/** Each write has been committed already, so only the descriptor is left to check. */
function* confirm(fd: unknown, syscall: string): Task {
  if (!isDevice(fdOf(fd))) yield* call("stat", [fd as number], [syscall]);
}

export const fsync = (fd: unknown) => confirm(fd, "fsync");
export const fdatasync = (fd: unknown) => confirm(fd, "fdatasync");
