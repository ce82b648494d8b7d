import { join, resolve, sep } from "node:path";
import { isBytes, toBytes } from "../../base/bytes.js";
import { codedError, messageOf } from "../../base/errors.js";
import { invalid } from "../../base/validate.js";

/** The content of one file of a bundle, or a function that loads it. */
export type BundleFile = string | Uint8Array | (() => Promise<string | Uint8Array> | string | Uint8Array);

/** Decides whether a file or a whole directory is copied. `path` is relative to the bundle. */
export type BundleFilter = (entry: { path: string; type: "file" | "dir" }) => boolean;

/** A file, or without `read` an empty directory. */
export interface BundleEntry {
  path: string;
  read?: () => Promise<Uint8Array>;
}

/** Lists a bundle, always in the same order. */
export type BundleLister = () => Iterable<BundleEntry> | AsyncIterable<BundleEntry>;

export function recordEntries(
  files: Readonly<Record<string, BundleFile>>,
  filter: BundleFilter,
): BundleLister {
  const entries = new Map<string, BundleEntry>();
  for (const [key, file] of Object.entries(files)) {
    const segments = key.split("/").filter((segment) => segment !== "" && segment !== ".");
    if (segments.length === 0 || segments.includes("..")) {
      throw invalid("A key of a WorkerBundle", 'a relative path without ".."', key);
    }
    const path = segments.join("/");
    if (entries.has(path)) throw new TypeError(`A WorkerBundle has two keys for the file "${path}".`);
    if (typeof file !== "function") checkContent(key, file);
    const read = async () => toBytes(checkContent(key, typeof file === "function" ? await file() : file));
    entries.set(path, { path, read });
  }
  const sorted = [...entries.values()].sort((a, b) => (a.path < b.path ? -1 : 1));
  return () => sorted.filter(({ path }) => passes(path, filter));
}

function checkContent(key: string, content: unknown): string | Uint8Array {
  if (typeof content === "string" || isBytes(content)) return content;
  throw invalid(
    `The WorkerBundle file "${key}"`,
    "a string, a Uint8Array or a function that gives one",
    content,
  );
}

function passes(path: string, filter: BundleFilter): boolean {
  for (let slash = path.indexOf("/"); slash !== -1; slash = path.indexOf("/", slash + 1)) {
    if (!filter({ path: path.slice(0, slash), type: "dir" })) return false;
  }
  return filter({ path, type: "file" });
}

export function directoryEntries(directory: string, filter: BundleFilter): BundleLister {
  const fs: typeof import("node:fs") = require("node:fs");
  const fail = (error: unknown): never => {
    const code = (error as { code?: string }).code ?? "EIO";
    throw codedError(code, `WorkerBundle cannot read the directory "${directory}": ${messageOf(error)}`);
  };
  const top = resolve(directory);
  try {
    fs.opendirSync(directory).closeSync();
  } catch (error) {
    fail(error);
  }

  /** `ancestors` holds the real paths from the bundle's own down to that of the directory at `prefix`. */
  async function* walk(
    prefix: string,
    real: string,
    ancestors: readonly string[],
  ): AsyncGenerator<BundleEntry> {
    for (const name of (await fs.promises.readdir(real).catch(fail)).sort()) {
      const path = prefix + name;
      // A broken link fails below, unless the filter leaves it out.
      const stats = await fs.promises.stat(join(real, name)).catch(() => undefined);
      if (!filter({ path, type: stats?.isDirectory() ? "dir" : "file" })) continue;
      const target = await fs.promises.realpath(join(real, name)).catch(fail);
      if (ancestors.includes(target) || !target.startsWith(join(ancestors[0] as string, sep))) {
        const problem = `The link "${path}" in "${directory}" leads out of that directory, or in a circle.`;
        throw codedError("EINVAL", `${problem} Leave it out with the \`filter\` option of WorkerBundle.`);
      }
      if (stats?.isFile()) yield { path, read: () => fs.promises.readFile(target).catch(fail) };
      if (!stats?.isDirectory()) continue;
      let isEmpty = true;
      for await (const entry of walk(`${path}/`, target, [...ancestors, target])) {
        isEmpty = false;
        yield entry;
      }
      if (isEmpty) yield { path };
    }
  }

  return async function* () {
    const real = await fs.promises.realpath(top).catch(fail);
    yield* walk("", real, [real]);
  };
}
