// `node:fs` in the "workers" profile. Reading and writing text is the common case, so that loads no other unit.

import { callFiles, load, settings } from "../../../core/index.js";
import type { DirentRow, StatRow } from "./entries.js";

type Options = Partial<
  Record<"encoding" | "flag" | "mode" | "recursive" | "force" | "withFileTypes" | "signal", unknown>
>;

const checks = () => load<typeof import("./arguments.js")>("node/fs/workers/arguments");
const binary = () => load<typeof import("../../../shared/bytes.js")>("shared/bytes");
const entries = () => load<typeof import("./entries.js")>("node/fs/workers/entries");
const unavailable = () => load<typeof import("./unavailable.js")>("node/fs/workers/unavailable");

function pathOf(path: unknown): string {
  return typeof path === "string" && path[4] !== ":" ? path : checks().toPath(path);
}

/** A string stands for the encoding. */
function optionsOf(options: unknown): Options {
  if (typeof options === "string") return { encoding: options };
  if (options == null) return {};
  if (typeof options !== "object") throw checks().wrongType("options", "a string or an object", options);
  const { signal } = options as Options;
  if (signal != null) checks().throwIfAborted(signal);
  return options;
}

function modeOf(mode: unknown): number | undefined {
  return mode == null ? undefined : checks().toMode(mode);
}

function isUtf8(encoding: unknown): boolean {
  return encoding === "utf8" || encoding === "utf-8" || checks().namesUtf8(encoding);
}

function dataOf(data: unknown, encoding: unknown): string | ArrayBuffer | ArrayBufferView {
  if (ArrayBuffer.isView(data))
    return data instanceof Uint8Array ? data : (binary().bytesOf(data) as Uint8Array);
  if (typeof data !== "string") return checks().toArrayBuffer(data);
  return encoding == null || isUtf8(encoding) ? data : checks().encodeText(data, encoding);
}

async function write(path: unknown, data: unknown, options: Options, flag: unknown): Promise<void> {
  const name = flag === "a" ? "appendFile" : "writeFile";
  const args = [pathOf(path), dataOf(data, options.encoding), modeOf(options.mode)];
  // Each argument counts toward maxCapabilityBytes, so the last is sent only when it is true.
  await callFiles(name, flag === "wx" || flag === "ax" ? [args[0], args[1], args[2], true] : args);
}

const constants = { F_OK: 0, X_OK: 1, W_OK: 2, R_OK: 4, COPYFILE_EXCL: 1 };

const functions: Record<string, (a: unknown, b: unknown, c: unknown) => Promise<unknown>> = {
  async readFile(path, options) {
    const { encoding } = optionsOf(options);
    const isText = encoding != null;
    if (isText && !isUtf8(encoding)) throw checks().unreadableEncoding(encoding);
    const content = await callFiles<string | Uint8Array>("readFile", [pathOf(path), isText]);
    return typeof content === "string" || !settings.hasNodeModules ? content : checks().toBuffer(content);
  },
  async writeFile(path, data, given) {
    const options = optionsOf(given);
    const flag = options.flag ?? "w";
    if (flag !== "w" && flag !== "wx") throw checks().wrongFlag(flag, '"w" or "wx" (appendFile appends)');
    await write(path, data, options, flag);
  },
  async appendFile(path, data, given) {
    const options = optionsOf(given);
    const flag = options.flag ?? "a";
    if (flag !== "a" && flag !== "ax" && flag !== "w" && flag !== "wx") {
      throw checks().wrongFlag(flag, '"a", "ax", "w" or "wx"');
    }
    await write(path, data, options, flag);
  },
  async copyFile(from, to, mode) {
    const isExclusive = ((modeOf(mode) ?? 0) & constants.COPYFILE_EXCL) !== 0;
    await callFiles("copyFile", [pathOf(from), pathOf(to), isExclusive]);
  },
  async rename(from, to) {
    await callFiles("rename", [pathOf(from), pathOf(to)]);
  },
  async unlink(path) {
    await callFiles("unlink", [pathOf(path)]);
  },
  async rmdir(path, options) {
    if (optionsOf(options).recursive) throw checks().recursiveRmdir();
    await callFiles("rmdir", [pathOf(path)]);
  },
  async mkdir(path, options) {
    const isMode = typeof options === "number" || typeof options === "string";
    const { recursive, mode }: Options = isMode ? { mode: options } : optionsOf(options);
    await callFiles("mkdir", [pathOf(path), !!recursive, modeOf(mode)]);
  },
  async rm(path, options) {
    const { recursive, force } = optionsOf(options);
    await callFiles("rm", [pathOf(path), !!recursive, !!force]);
  },
  async chmod(path, mode) {
    await callFiles("chmod", [pathOf(path), checks().toMode(mode)]);
  },
  async symlink(target, path) {
    await callFiles("symlink", [pathOf(path), pathOf(target)]);
  },
  async readlink(path) {
    return await callFiles("readlink", [pathOf(path)]);
  },
  async readdir(path = ".", options = undefined) {
    const { recursive, withFileTypes } = optionsOf(options);
    const rows = await callFiles<DirentRow[]>("readdir", [pathOf(path), !!recursive, !!withFileTypes]);
    return withFileTypes ? rows.map(entries().toDirent) : rows;
  },
  async stat(path) {
    return entries().toStats(await callFiles<StatRow>("stat", [pathOf(path)]));
  },
  async lstat(path) {
    return entries().toStats(await callFiles<StatRow>("lstat", [pathOf(path)]));
  },
  async access(path) {
    await callFiles("access", [pathOf(path)]);
  },
};

/** Inherited, so that the rest of Node's `fs` costs nothing until a guest reaches for it. */
const leftOut = new Proxy(
  {},
  { get: (target, name, receiver) => Reflect.get(target, name, receiver) ?? unavailable().standIn(name) },
);

const promises: Record<string, unknown> = { constants };
for (const name of Object.keys(functions)) {
  const call = functions[name] as (typeof functions)[string];
  promises[name] = {
    [name](a: unknown, b: unknown, c: unknown, d: unknown) {
      // Thrown and not rejected, since the caller is waiting on the callback alone.
      if (typeof (d ?? c ?? b ?? a) === "function") throw unavailable().callbackRefusal(name);
      return call(a, b, c);
    },
  }[name];
}

export default Object.setPrototypeOf(promises, leftOut) as typeof promises;
