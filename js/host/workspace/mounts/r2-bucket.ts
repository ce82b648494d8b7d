import { codedError } from "../../base/errors.js";
import { checkChoice, checkInteger, checkOptionNames, checkType, invalid } from "../../base/validate.js";
import { MOUNT_MODES } from "./resolve.js";
import type { Mount, MountLimits, MountMode, MountWriter } from "./types.js";

/** The part of an object store that `R2Bucket` uses. */
export interface BucketBinding {
  /** One page of keys. While it is `truncated`, its `cursor` asks for the next. */
  list(options: { prefix?: string; cursor?: string; limit?: number }): Promise<{
    objects: readonly { key: string; size: number }[];
    truncated: boolean;
    cursor?: string;
  }>;
  get(key: string): Promise<{ body: ReadableStream<Uint8Array>; size: number } | null>;
}

/** The options of `R2Bucket`. */
export interface R2BucketOptions extends MountLimits {
  /** Copies only the keys in this folder, and leaves it out of their paths. */
  prefix?: string;
  /** @default "read-only" */
  mode?: MountMode;
  /** Keys to a page. @default 1000 */
  listLimit?: number;
  /** Objects copied at once. @default 8 */
  concurrency?: number;
}

const OPTIONS: readonly (keyof R2BucketOptions)[] = [
  "prefix",
  "mode",
  "listLimit",
  "concurrency",
  "maxBytes",
  "maxEntries",
];

/** A mount that copies the objects of a bucket, once. */
export function R2Bucket(bucket: BucketBinding, options: R2BucketOptions = {}): Mount {
  if (typeof bucket?.list !== "function" || typeof bucket.get !== "function") {
    throw invalid("The bucket of R2Bucket", "an object with list and get methods", bucket);
  }
  checkOptionNames("R2Bucket", options, OPTIONS);
  const {
    prefix: folder = "",
    mode = "read-only",
    listLimit = 1000,
    concurrency = 8,
    maxBytes,
    maxEntries,
  } = options;
  checkType("prefix", folder, "string");
  checkChoice("mode", mode, MOUNT_MODES);
  checkInteger("listLimit", listLimit, 1);
  checkInteger("concurrency", concurrency, 1);
  const prefix = folder === "" || folder.endsWith("/") ? folder : `${folder}/`;

  async function copy(api: MountWriter, key: string): Promise<void> {
    if (key === prefix) return;
    const path = `${api.root}/${key.slice(prefix.length)}`;
    // Consoles of object stores make such keys to stand for folders.
    if (key.endsWith("/")) return api.mkdir(path);
    const object = await bucket.get(key);
    if (!object) throw codedError("ENOENT", `The bucket lists "${key}", but has no such object.`);
    await api.writeFile(path, object.body);
  }

  async function materialize(api: MountWriter): Promise<void> {
    // The copiers share one generator, so the first to fail ends it for all.
    const keys = listKeys(bucket, prefix, listLimit);
    const copier = async () => {
      for await (const key of keys) await copy(api, key);
    };
    await Promise.all(Array.from({ length: concurrency }, copier));
  }

  return { kind: "r2", strategy: "eager", mode, maxBytes, maxEntries, materialize };
}

async function* listKeys(bucket: BucketBinding, prefix: string, limit: number): AsyncGenerator<string> {
  const seen = new Set<string>();
  let cursor: string | undefined;
  for (;;) {
    const page = await bucket.list({ prefix: prefix || undefined, cursor, limit });
    for (const { key } of page.objects) yield key;
    if (!page.truncated) return;
    cursor = page.cursor;
    if (!cursor || seen.has(cursor))
      throw new Error("The bucket's listing is truncated, but has no new cursor.");
    seen.add(cursor);
  }
}
