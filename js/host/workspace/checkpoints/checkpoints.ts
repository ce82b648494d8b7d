import { posix } from "node:path";
import { checkOptionNames, describeValue, invalid } from "../../base/validate.js";
import { fsError, optionalText, text, texts } from "../fs/arguments.js";
import type { Storage } from "../storage.js";
import type { Change, WorkspaceCheckpoints } from "./types.js";

const patchWriter = (): typeof import("./patch.js") => require("./patch.js");

const MAX_NAME_BYTES = 1024;

/** Makes a call in its turn, once the mounts are filled. `what` names it in a refusal. */
export type Prepared = <Value>(what: string, call: () => Promise<Value>) => Promise<Value>;

/** The number under which the storage knows a checkpoint. */
export function checkpointNumber(name: string, id: unknown): number {
  if (typeof id !== "string") throw invalid(name, "the id of a checkpoint, which is a string", id);
  if (/^[1-9]\d{0,14}$/.test(id)) return Number(id);
  throw fsError("ENOENT", `ENOENT: there is no checkpoint with the id ${describeValue(id)}`, "");
}

/** A checkpoint's label, or a fork's name. */
export function optionalName(name: string, value: unknown): string | undefined {
  const given = optionalText(name, value);
  if (given === undefined || (given !== "" && Buffer.byteLength(given) <= MAX_NAME_BYTES)) return given;
  throw invalid(name, `a non-empty string of at most ${MAX_NAME_BYTES} bytes`, value);
}

export function createCheckpoints(storage: Storage, prepared: Prepared): WorkspaceCheckpoints {
  const later = (id: unknown) => (id === undefined ? undefined : checkpointNumber("laterId", id));

  async function patch(from: number, to: number | undefined, root: string): Promise<string> {
    const before = storage.checkpoint(from);
    // A fork that nobody writes to holds the present still while it is read.
    const after = to === undefined ? await storage.fork(undefined) : storage.checkpoint(to);
    try {
      const changes = await before.call<Change[]>((native) => native.diffTo(after.native));
      return await patchWriter().writePatch(before.fs, after.fs, changes, root);
    } finally {
      if (to === undefined) await after.call((native) => native.endPrivateFork());
    }
  }

  return {
    async create(options = {}) {
      checkOptionNames("checkpoints.create", options, ["label"]);
      const label = optionalName("label", options.label);
      return await prepared("Making a checkpoint", () =>
        storage.call((native) => native.createCheckpoint(label, storage.time())),
      );
    },

    list: () => storage.call((native) => native.checkpoints()),

    async diff(id, laterId) {
      const [from, to] = [checkpointNumber("id", id), later(laterId)];
      return await prepared("Comparing checkpoints", () => storage.call((native) => native.diff(from, to)));
    },

    async patch(id, laterId, options = {}) {
      const [from, to] = [checkpointNumber("id", id), later(laterId)];
      checkOptionNames("checkpoints.patch", options, ["root"]);
      const root = text("root", options.root ?? "/");
      if (!root.startsWith("/")) throw invalid("root", "an absolute path", root);
      return await prepared("Comparing checkpoints", () => patch(from, to, posix.resolve(root)));
    },

    open: (id) => storage.checkpoint(checkpointNumber("id", id)).fs,

    async restore(id, options = {}) {
      const number = checkpointNumber("id", id);
      checkOptionNames("checkpoints.restore", options, ["paths"]);
      if (options.paths === null) throw invalid("paths", "an array of strings", null);
      const paths = options.paths === undefined ? undefined : texts("paths", options.paths);
      return await prepared("Restoring a checkpoint", () =>
        storage.call((native) => native.restore(number, paths, storage.time())),
      );
    },

    async delete(id) {
      const number = checkpointNumber("id", id);
      await prepared("Deleting a checkpoint", () =>
        storage.call((native) => native.deleteCheckpoint(number)),
      );
    },
  };
}
