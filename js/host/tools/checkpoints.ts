// The tools `checkpoint`, `changes` and `restore`.

import { posix } from "node:path";
import { startWithin } from "../base/bytes.js";
import { messageOf } from "../base/errors.js";
import { isWithin } from "../base/paths.js";
import type { Change, WorkspaceCheckpoints } from "../workspace/checkpoints/types.js";
import { change, orFailure } from "./change.js";
import type { ToolDefinition, ToolFailure } from "./definition.js";
import { z } from "./peers.js";
import type { FileStore } from "./store.js";

const MAX_CHANGES = 200;
const MAX_PATCH_BYTES = 64 * 1024;
const MAX_LABEL_LENGTH = 200;

const failure = (error: unknown): ToolFailure => ({ error: messageOf(error) });

export function defineCheckpoint(checkpoints: WorkspaceCheckpoints): ToolDefinition<{ label?: string }> {
  return {
    description:
      "Save the state of all files, and get an id for `changes` and `restore`. " +
      "It is instant, so make one before any step that you may want to take back.",
    inputSchema: z.object({
      label: z.string().min(1).max(MAX_LABEL_LENGTH).optional().describe("A few words on what comes next."),
    }),
    outputSchema: orFailure(z.object({ id: z.string() })),
    execute: ({ label }) => checkpoints.create({ label }).then(({ id }) => ({ id }), failure),
  };
}

interface ChangesInput {
  since?: string;
  patch?: boolean;
}

interface ChangesOutput {
  since: string;
  changes: Change[];
  more?: number;
  patch?: string;
  patchTruncated?: true;
}

export function defineChanges(checkpoints: WorkspaceCheckpoints, root = "/"): ToolDefinition<ChangesInput> {
  async function describe({ since, patch }: ChangesInput): Promise<ChangesOutput> {
    const id = since ?? (await checkpoints.list()).at(-1)?.id;
    if (id === undefined) throw new Error("There is no checkpoint to compare with yet.");
    const all = (await checkpoints.diff(id)).filter(({ path }) => isWithin(root, path));
    const output: ChangesOutput = { since: id, changes: all.slice(0, MAX_CHANGES) };
    if (all.length > MAX_CHANGES) output.more = all.length - MAX_CHANGES;
    if (patch !== true) return output;
    const whole = await checkpoints.patch(id, undefined, { root });
    output.patch = startWithin(whole, MAX_PATCH_BYTES);
    if (output.patch.length < whole.length) output.patchTruncated = true;
    return output;
  }

  return {
    description: "List the paths that were added, modified or deleted since a checkpoint.",
    inputSchema: z.object({
      since: z.string().optional().describe("The id of the checkpoint. Defaults to the newest."),
      patch: z.boolean().optional().describe("Also give a unified diff."),
    }),
    outputSchema: orFailure(
      z.object({
        since: z.string(),
        changes: z.array(z.object({ path: z.string(), change: z.string(), type: z.string() })),
        more: z.number().optional(),
        patch: z.string().optional(),
        patchTruncated: z.boolean().optional(),
      }),
    ),
    execute: (input) => describe(input).catch(failure),
  };
}

export function defineRestore(
  checkpoints: WorkspaceCheckpoints,
  store: FileStore,
  root?: string,
): ToolDefinition<{ id: string; paths?: string[] }> {
  function confined(path: string): string {
    if (root === undefined) return path;
    const absolute = posix.resolve(root, path);
    if (!isWithin(root, absolute)) throw new Error(`${path} is outside ${root}.`);
    return absolute;
  }

  return {
    description:
      "Put the files back as they were at a checkpoint, which removes those made since. " +
      "`undo` in the result is the id of a checkpoint of what was replaced.",
    inputSchema: z.object({
      id: z.string().describe("The id of the checkpoint."),
      paths: z
        .array(z.string().min(1))
        .min(1)
        .optional()
        .describe("Restore only these files and directories."),
    }),
    outputSchema: orFailure(z.object({ restored: z.string(), undo: z.string() })),
    execute: ({ id, paths = root === undefined ? undefined : [root] }) =>
      change(store, root ?? "/", "subtree", async () => {
        const replaced = await checkpoints.restore(id, { paths: paths?.map(confined) });
        return { restored: id, undo: replaced.id };
      }),
  };
}
