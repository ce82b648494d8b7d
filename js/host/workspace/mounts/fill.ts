import { posix } from "node:path";
import { isBytes } from "../../base/bytes.js";
import { codedError } from "../../base/errors.js";
import { describeValue, invalid } from "../../base/validate.js";
import type { WorkspaceFs } from "../fs/types.js";
import type { Storage } from "../storage.js";
import type { Mount, MountWriter } from "./types.js";

type Content = Parameters<MountWriter["writeFile"]>[1];

/** Fills each mount that the storage lacks, or holds at another version. */
export async function fillMounts(storage: Storage, mounts: ReadonlyMap<string, Mount>): Promise<void> {
  for (const [root, mount] of mounts) {
    const version = typeof mount.version === "function" ? await mount.version() : mount.version;
    if (mount.version !== undefined && typeof version !== "string") {
      throw invalid(`The version of mount "${root}"`, "a string", version);
    }
    const stored = await storage.mountVersion(root);
    if (stored !== undefined && (version === undefined || version === stored)) continue;
    // Unmarked first, so that a fill which the process does not survive is done again.
    await storage.setMountVersion(root, undefined);
    await new Filling(storage.view({ access: "fill" }), root, mount).run();
    await storage.setMountVersion(root, version ?? "");
  }
}

/** One attempt to fill one mount. */
class Filling {
  readonly #fs: WorkspaceFs;
  readonly #root: string;
  readonly #mount: Mount;
  readonly #writes = new Set<Promise<void>>();
  readonly #directories = new Set<string>();
  #bytes = 0;
  #entries = 0;
  #over = false;

  constructor(fs: WorkspaceFs, root: string, mount: Mount) {
    this.#fs = fs;
    this.#root = root;
    this.#mount = mount;
  }

  async run(): Promise<void> {
    const removeRoot = () => this.#fs.rm(this.#root, { recursive: true, force: true });
    await removeRoot();
    try {
      await this.#ensureDirectory(this.#root);
      await this.#mount.materialize({
        root: this.#root,
        writeFile: (path, content, mode) => this.#track(this.#writeFile(path, content, mode)),
        mkdir: (path, mode) => this.#track(this.#mkdir(path, mode)),
      });
      this.#over = true;
      await Promise.all(this.#writes);
    } catch (error) {
      this.#over = true;
      // A write that landed after the removal would bring the root back.
      await Promise.allSettled(this.#writes);
      // The next fill removes the root too, and the first error is the one to report.
      await removeRoot().catch(() => {});
      throw error;
    }
  }

  #track(write: Promise<void>): Promise<void> {
    const forget = () => this.#writes.delete(write);
    this.#writes.add(write);
    write.then(forget, forget);
    return write;
  }

  async #writeFile(given: string, content: Content, mode: number | undefined): Promise<void> {
    const path = this.#admit(given);
    const counted = this.#count(content);
    await this.#ensureDirectory(posix.dirname(path));
    await this.#fs.writeFile(path, counted, { mode });
  }

  async #mkdir(given: string, mode: number | undefined): Promise<void> {
    const path = this.#admit(given);
    await this.#ensureDirectory(path);
    // The directory may exist already, as the parent of an earlier file.
    if (mode !== undefined) await this.#fs.chmod(path, mode);
  }

  async #ensureDirectory(path: string): Promise<void> {
    if (this.#directories.has(path)) return;
    await this.#fs.mkdir(path, { recursive: true });
    this.#directories.add(path);
  }

  /** Counts one more entry, and gives its path in normal form. */
  #admit(given: string): string {
    if (this.#over) throw codedError("ECLOSED", `Mount "${this.#root}" is no longer being filled.`);
    const path = typeof given === "string" ? posix.normalize(given) : "";
    if (!`${path}/`.startsWith(`${this.#root}/`)) {
      throw codedError(
        "EINVAL",
        `The path ${describeValue(given)} is outside the root of mount "${this.#root}".`,
      );
    }
    this.#entries++;
    this.#checkLimit("maxEntries", this.#entries);
    return path;
  }

  #count(content: Content): Content {
    const charge = (chunk: Uint8Array) => {
      this.#bytes += chunk.byteLength;
      this.#checkLimit("maxBytes", this.#bytes);
      return chunk;
    };
    if (isBytes(content)) return charge(content);
    if (typeof content?.getReader !== "function") {
      throw invalid(
        `The content of a file in mount "${this.#root}"`,
        "a ReadableStream or a Uint8Array",
        content,
      );
    }
    if (this.#mount.maxBytes === undefined) return content;
    return content.pipeThrough(
      new TransformStream({ transform: (chunk, next) => next.enqueue(charge(chunk)) }),
    );
  }

  #checkLimit(name: "maxBytes" | "maxEntries", used: number): void {
    const limit = this.#mount[name];
    if (limit !== undefined && used > limit) {
      throw codedError("EDQUOT", `Mount "${this.#root}" exceeds its ${name} of ${limit}.`);
    }
  }
}
