import { constants } from "node:buffer";
import { isBytes } from "../../base/bytes.js";
import { flag, invalid } from "../../base/validate.js";
import type { Page, Selection, View } from "../../native/generated.js";
import * as check from "./arguments.js";
import type { Calls } from "./calls.js";
import { runSearch } from "./search.js";
import { isStream, readStream, writeStream } from "./streams.js";
import type { FindOptions, ReaddirOptions, ReadFileOptions, WorkspaceFs } from "./types.js";

const utf8 = new TextDecoder();
const isUtf8 = (encoding: unknown) => encoding === "utf8" || encoding === "utf-8";

const at = (path: unknown) => check.text("path", path);

/** Checks the types of arguments and passes them on. The rules of the tree are all in the view. */
export function createFs(calls: Calls, view: () => View, clock: (() => number) | undefined): WorkspaceFs {
  const now = () => (clock ? timestamp(clock()) : undefined);

  async function readFile(given: string, options?: "utf8" | ReadFileOptions) {
    const { encoding, byteOffset, byteLength }: Partial<Record<keyof ReadFileOptions, unknown>> =
      typeof options === "string" ? { encoding: options } : check.optionsOf(options);
    const path = at(given);
    const window = {
      offset: check.byteCount("byteOffset", byteOffset, given),
      limit: check.byteCount("byteLength", byteLength, given),
    };
    if (encoding == null) return readStream(calls, () => view().openReader(path, window));
    if (!isUtf8(encoding)) throw invalid("encoding", '"utf8"', encoding);
    const { bytes } = await calls.reply(() => view().readFile(path, window, constants.MAX_STRING_LENGTH));
    return utf8.decode(bytes);
  }

  return {
    readFile: readFile as WorkspaceFs["readFile"],

    async writeFile(given, content, options) {
      // Node's way to name the encoding, which `@cloudflare/computer` lets pass.
      const { mode, exclusive } = check.optionsOf(isUtf8(options) ? undefined : options);
      const path = at(given);
      const settings = { mode: check.optionalMode(mode), exclusive: flag("exclusive", exclusive) };
      if (isStream(content)) return writeStream(calls, () => view().openWriter(path, settings), content, now);
      const bytes = typeof content === "string" ? Buffer.from(content) : content;
      if (!isBytes(bytes)) throw invalid("content", "a string, Uint8Array or ReadableStream", content);
      await calls.value(() => view().writeFile(path, bytes, settings, now()));
    },

    async mkdir(path, options) {
      const { mode, recursive } = check.optionsOf(options);
      await calls.value(() =>
        view().mkdir(at(path), flag("recursive", recursive), check.optionalMode(mode), now()),
      );
    },

    async rm(path, options) {
      const { recursive, force } = check.optionsOf(options);
      await calls.value(() => view().rm(at(path), flag("recursive", recursive), flag("force", force), now()));
    },

    rename: (from, to) => calls.value(() => view().rename(at(from), check.text("the new path", to), now())),
    chmod: (path, mode) => calls.value(() => view().chmod(at(path), check.mode(mode), now())),
    symlink: (target, path) =>
      calls.value(() => view().symlink(at(path), check.text("target", target), now())),
    readlink: (path) => calls.value(() => view().readlink(at(path))),
    stat: (path) => calls.value(() => view().stat(at(path))),
    lstat: (path) => calls.value(() => view().lstat(at(path))),
    readdir: (path, options) => calls.value(() => view().readdir(at(path), page(options))),
    ls: (prefix) => calls.value(() => view().ls(at(prefix))),

    async find(directory, glob, options) {
      const search = view().find(at(directory), selection(check.optionalText("glob", glob), options));
      return await runSearch(calls, search, options);
    },

    async grep(pattern, path, options) {
      const { regex, ignoreCase, context, include } = check.optionsOf(options);
      const search = view().grep(at(path), selection(check.optionalText("include", include), options), {
        pattern: check.text("pattern", pattern),
        isRegex: flag("regex", regex),
        ignoreCase: flag("ignoreCase", ignoreCase),
        context: check.count("context", context) ?? 0,
      });
      return await runSearch(calls, search, options);
    },
  };
}

function page(options: ReaddirOptions | undefined): Page {
  const { limit, offset } = check.optionsOf(options);
  return { limit: check.count("limit", limit), offset: check.count("offset", offset) };
}

function selection(include: string | undefined, options: FindOptions | undefined): Selection {
  return { include, page: page(options), exclude: check.texts("exclude", options?.exclude) };
}

export function timestamp(time: unknown): number {
  const whole = typeof time === "number" ? Math.floor(time) : Number.NaN;
  if (!Number.isSafeInteger(whole)) throw invalid("the result of now()", "epoch milliseconds", time);
  return whole;
}
