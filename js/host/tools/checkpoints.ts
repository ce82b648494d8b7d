// The tools `checkpoint`, `changes` and `restore`.

import { posix } from "node:path";
import { isWithin } from "../base/paths.js";
import type { Change, WorkspaceCheckpoints } from "../workspace/checkpoints/types.js";
import { lenient } from "./arguments.js";
import { change, orFailure } from "./change.js";
import type { ToolDefinition } from "./definition.js";
import { failureOf, firstThatFit, RESULT_BYTES, startThatFits } from "./fit.js";
import { z } from "./peers.js";
import { pathInStore } from "./spelling.js";
import { resolveFrom, type WorkspaceFileStore } from "./store.js";

const MAX_CHANGES = 200;
const MAX_LIST_BYTES = 24 * 1024;
const MAX_PATCH_BYTES = RESULT_BYTES - MAX_LIST_BYTES;
const MAX_LABEL_LENGTH = 200;

export function defineCheckpoint(checkpoints: WorkspaceCheckpoints): ToolDefinition<{ label?: string }> {
  return lenient<{ label?: string }, unknown>({
    description:
      "Save the state of all files, and get an id for `changes` and `restore`. " +
      "It is instant, so make one before any step that you may want to take back.",
    inputSchema: z.object({
      label: z.string().min(1).max(MAX_LABEL_LENGTH).optional().describe("A few words on what comes next."),
    }),
    outputSchema: orFailure(z.object({ id: z.string() })),
    execute: ({ label }) => checkpoints.create({ label }).then(({ id }) => ({ id }), failureOf),
  });
}

interface ChangesInput {
  since?: string;
  patch?: boolean;
  offset?: number;
  patchOffset?: number;
}

interface ChangesOutput {
  since: string;
  changes: Change[];
  more?: number;
  nextOffset?: number;
  patch?: string;
  patchTruncated?: true;
  nextPatchOffset?: number;
}

export function defineChanges(checkpoints: WorkspaceCheckpoints, root = "/"): ToolDefinition<ChangesInput> {
  async function describe({
    since,
    patch,
    offset = 0,
    patchOffset = 0,
  }: ChangesInput): Promise<ChangesOutput> {
    const id = since ?? (await checkpoints.list()).at(-1)?.id;
    if (id === undefined) throw new Error("There is no checkpoint to compare with yet.");
    const all = (await checkpoints.diff(id)).filter(({ path }) => isWithin(root, path));
    const changes = firstThatFit(all.slice(offset, offset + MAX_CHANGES), MAX_LIST_BYTES);
    const output: ChangesOutput = { since: id, changes };
    const nextOffset = offset + changes.length;
    if (nextOffset < all.length) Object.assign(output, { more: all.length - nextOffset, nextOffset });
    if (patch !== true && patchOffset === 0) return output;
    const whole = await checkpoints.patch(id, undefined, { root });
    output.patch = startThatFits(whole.slice(patchOffset), MAX_PATCH_BYTES);
    const nextPatchOffset = patchOffset + output.patch.length;
    return nextPatchOffset < whole.length ? { ...output, patchTruncated: true, nextPatchOffset } : output;
  }

  return lenient<ChangesInput, unknown>({
    description:
      "List the paths that were added, modified or deleted since a checkpoint. " +
      "If the result has nextOffset or nextPatchOffset, there is more: pass it as offset or patchOffset.",
    inputSchema: z.object({
      since: z.string().optional().describe("The id of the checkpoint. Defaults to the newest."),
      patch: z.boolean().optional().describe("Also give a unified diff."),
      offset: z.int().min(0).optional().describe("How many paths to skip."),
      patchOffset: z.int().min(0).optional().describe("Where in the diff to go on."),
    }),
    outputSchema: orFailure(
      z.object({
        since: z.string(),
        changes: z.array(z.object({ path: z.string(), change: z.string(), type: z.string() })),
        more: z.number().optional(),
        nextOffset: z.number().optional(),
        patch: z.string().optional(),
        patchTruncated: z.boolean().optional(),
        nextPatchOffset: z.number().optional(),
      }),
    ),
    execute: (input) => describe(input).catch(failureOf),
  });
}

export function defineRestore(
  checkpoints: WorkspaceCheckpoints,
  store: WorkspaceFileStore,
  root?: string,
): ToolDefinition<{ id: string; paths?: string[] }> {
  function confined(path: string): string {
    if (root === undefined) return resolveFrom(store.directory, path);
    const absolute = posix.resolve(root, path);
    if (!isWithin(root, absolute)) throw new Error(`${path} is outside ${root}.`);
    return absolute;
  }

  return lenient<{ id: string; paths?: string[] }, unknown>({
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
        const stored = paths && (await Promise.all(paths.map((path) => pathInStore(store, confined(path)))));
        const replaced = await checkpoints.restore(id, { paths: stored });
        return { restored: id, undo: replaced.id };
      }),
  });
}
