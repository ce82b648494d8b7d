// Reading and writing whole files. With the usual flags, each is one call and one transaction.

import { load } from "../../core/index.js";
import { validateInt32 } from "../../shared/validate.js";
import {
  binary,
  creationModeOf,
  dataOf,
  decode,
  fdOf,
  isDevice,
  isUtf8,
  type Options,
  optionsOf,
  pathOf,
  targetOf,
  throwIfAborted,
} from "./arguments.js";
import { call, codeOf, failures, type Task, UNKNOWN_BYTES } from "./tasks.js";

const descriptors = () => load<typeof import("./descriptors.js")>("node/fs/descriptors");

const COPYFILE_EXCL = 1;

function* readDevice(fd: number): Task<Uint8Array> {
  const parts: Uint8Array[] = [];
  do parts.push(yield* descriptors().readBytes(fd, UNKNOWN_BYTES));
  while (parts.at(-1)?.length);
  return binary().concat(parts);
}

function* readWhole(target: string | number, encoding: unknown, path?: string): Task<string | Uint8Array> {
  if (isDevice(target)) return decode(yield* readDevice(target as number), encoding);
  const asText = isUtf8(encoding);
  try {
    const syscall = path === undefined ? "read" : "open";
    const content = yield* call<string | Uint8Array>(
      "readFile",
      [target, asText],
      [syscall, path],
      UNKNOWN_BYTES,
    );
    return typeof content === "string" ? content : decode(content, encoding);
  } catch (error) {
    // A directory can be opened, and fails only when it is read.
    throw codeOf(error) === "EISDIR" ? failures().errnoError("EISDIR", ["read"]) : error;
  }
}

export function* readFile(file: unknown, given?: unknown): Task<string | Uint8Array> {
  const options = optionsOf(given);
  const { encoding } = options;
  const path = typeof file === "number" ? undefined : pathOf(file);
  throwIfAborted(options);
  let content: string | Uint8Array;
  if (path === undefined) content = yield* readWhole(fdOf(file), encoding);
  else if ((options.flag ?? "r") === "r") content = yield* readWhole(targetOf(path), encoding, path);
  else {
    const { open, withFile } = descriptors();
    content = yield* withFile(open(path, options.flag), (fd) => readWhole(fd, encoding));
  }
  throwIfAborted(options);
  return content;
}

function* writeWhole(file: unknown, given: unknown, options: Options, flag: unknown): Task {
  const data = dataOf(given, options.encoding);
  throwIfAborted(options);
  if (typeof file === "number") {
    yield* descriptors().writeData(fdOf(file), data);
    return;
  }
  const path = pathOf(file);
  const target = targetOf(path);
  if (typeof target === "string" && (flag === "w" || flag === "a" || flag === "wx")) {
    const mode = creationModeOf(options.mode, 0o666);
    // Each argument counts toward maxCapabilityBytes, so the last is sent only when it is true.
    const args = flag === "wx" ? [target, data, mode, true] : [target, data, mode];
    yield* call(flag === "a" ? "appendFile" : "writeFile", args, ["open", path], data.length);
  } else {
    const { open, withFile, writeData } = descriptors();
    yield* withFile(open(path, flag, options.mode), (fd) => writeData(fd, data));
  }
  throwIfAborted(options);
}

export function* writeFile(file: unknown, data: unknown, given?: unknown): Task {
  const options = optionsOf(given);
  yield* writeWhole(file, data, options, options.flag || "w");
}

export function* appendFile(file: unknown, data: unknown, given?: unknown): Task {
  const options = optionsOf(given);
  yield* writeWhole(file, data, options, options.flag || "a");
}

export function* copyFile(source: unknown, destination: unknown, given?: unknown): Task {
  const [from, to, mode] = [pathOf(source, "src"), pathOf(destination, "dest"), given ?? 0];
  validateInt32(mode, "mode", 0, 7);
  const isExclusive = (mode & COPYFILE_EXCL) !== 0;
  if (isDevice(targetOf(from)) || isDevice(targetOf(to))) {
    return yield* writeFile(to, yield* readFile(from), { flag: isExclusive ? "wx" : "w" });
  }
  yield* call("copyFile", [targetOf(from), targetOf(to), isExclusive], ["copyfile", from, to]);
}
