import { constants } from "node:buffer";
import { isBytes } from "../../base/bytes.js";
import { flag, invalid } from "../../base/validate.js";
import * as check from "./arguments.js";
import type { Calls } from "./calls.js";
import { isStream, readStream, writeStream } from "./streams.js";
import type { FindOptions, ReaddirOptions, ReadFileOptions, WorkspaceFs } from "./types.js";

const utf8 = new TextDecoder();
const isUtf8 = (encoding: unknown) => encoding === "utf8" || encoding === "utf-8";

/** Checks the types of arguments and passes them on. The rules of the tree are all in the addon. */
export function createFs(
  calls: Calls,
  clock: (() => number) | undefined,
  view: { unrestricted?: true; refusesLinks?: true },
): WorkspaceFs {
  const now = () => (clock ? timestamp(clock()) : undefined);
  const at = (path: unknown) => ({ path: check.text("path", path), ...view });

  async function readFile(path: string, options?: "utf8" | ReadFileOptions) {
    const { encoding, byteOffset, byteLength }: Partial<Record<keyof ReadFileOptions, unknown>> =
      typeof options === "string" ? { encoding: options } : check.optionsOf(options);
    const request = {
      ...at(path),
      offset: check.byteCount("byteOffset", byteOffset, path),
      limit: check.byteCount("byteLength", byteLength, path),
    };
    if (encoding == null) return readStream(calls, request);
    if (!isUtf8(encoding)) throw invalid("encoding", '"utf8"', encoding);
    const { bytes } = await calls.reply({
      op: "readFile",
      ...request,
      maxBytes: constants.MAX_STRING_LENGTH,
    });
    return utf8.decode(bytes);
  }

  return {
    readFile: readFile as WorkspaceFs["readFile"],

    async writeFile(path, content, options) {
      // Node's way to name the encoding, which `@cloudflare/computer` lets pass.
      const { mode, exclusive } = check.optionsOf(isUtf8(options) ? undefined : options);
      const request = {
        ...at(path),
        mode: check.optionalMode(mode),
        exclusive: flag("exclusive", exclusive),
      };
      if (isStream(content)) return writeStream(calls, request, content, now);
      const bytes = typeof content === "string" ? Buffer.from(content) : content;
      if (!isBytes(bytes)) throw invalid("content", "a string, Uint8Array or ReadableStream", content);
      await calls.value({ op: "writeFile", ...request, now: now() }, bytes);
    },

    async mkdir(path, options) {
      const { mode, recursive } = check.optionsOf(options);
      const settings = { mode: check.optionalMode(mode), recursive: flag("recursive", recursive) };
      await calls.value({ op: "mkdir", ...at(path), ...settings, now: now() });
    },

    async rm(path, options) {
      const { recursive, force } = check.optionsOf(options);
      const settings = { recursive: flag("recursive", recursive), force: flag("force", force) };
      await calls.value({ op: "rm", ...at(path), ...settings, now: now() });
    },

    async rename(from, to) {
      await calls.value({ op: "rename", ...at(from), to: check.text("the new path", to), now: now() });
    },

    async chmod(path, mode) {
      await calls.value({ op: "chmod", ...at(path), mode: check.mode(mode), now: now() });
    },

    async symlink(target, path) {
      await calls.value({ op: "symlink", ...at(path), target: check.text("target", target), now: now() });
    },

    readlink: async (path) => await calls.value({ op: "readlink", ...at(path) }),
    stat: async (path) => await calls.value({ op: "stat", ...at(path) }),
    lstat: async (path) => await calls.value({ op: "lstat", ...at(path) }),
    readdir: async (path, options) => await calls.value({ op: "readdir", ...at(path), ...page(options) }),
    ls: async (prefix) => await calls.value({ op: "ls", ...at(prefix) }),

    async find(directory, glob, options) {
      const include = check.optionalText("glob", glob);
      return await calls.value({ op: "find", ...at(directory), ...selection(options), include });
    },

    async grep(pattern, path, options) {
      const { regex, ignoreCase, context, include } = check.optionsOf(options);
      return await calls.value({
        op: "grep",
        ...at(path),
        ...selection(options),
        pattern: check.text("pattern", pattern),
        regex: flag("regex", regex),
        ignoreCase: flag("ignoreCase", ignoreCase),
        context: check.count("context", context) ?? 0,
        include: check.optionalText("include", include),
      });
    },
  };
}

function page(options: ReaddirOptions | undefined) {
  const { limit, offset } = check.optionsOf(options);
  return { limit: check.count("limit", limit), offset: check.count("offset", offset) };
}

function selection(options: FindOptions | undefined) {
  return { ...page(options), exclude: check.texts("exclude", options?.exclude) };
}

function timestamp(time: unknown): number {
  const whole = typeof time === "number" ? Math.floor(time) : Number.NaN;
  if (!Number.isSafeInteger(whole)) throw invalid("the result of now()", "epoch milliseconds", time);
  return whole;
}
