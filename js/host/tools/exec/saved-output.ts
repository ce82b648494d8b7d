// Long output is saved outside a set's `root`. These let the set's tools reach it, and nothing else there.

import { createHash, randomUUID } from "node:crypto";
import { posix } from "node:path";
import { isWithin } from "../../base/paths.js";
import type { ExecOptions, ExecSource, WorkspaceRuntime } from "../../workspace/runs/types.js";
import type { ToolDefinition } from "../definition.js";

type Runtime = Pick<WorkspaceRuntime, "exec" | "backends"> & Partial<Pick<WorkspaceRuntime, "pending">>;

/** The directory cannot be listed, so a model knows such a name only if `exec` has given it. */
const UNGUESSABLE_LOG = /\.[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}\.(stdout|stderr|result)\.log$/;

const MARK_LENGTH = 8;

/**
 * `runtime`, with runs whose output has such names, however its backends number their own. An id ends in a mark
 * of `root`, by which a set in any process knows its own waiting calls from those of other sets.
 */
export function withRandomIds(runtime: Runtime, root: string): Runtime {
  const marked = (id: string) => {
    const start = id.slice(0, -MARK_LENGTH);
    return (
      start +
      createHash("sha256")
        .update(start + root)
        .digest("hex")
        .slice(0, MARK_LENGTH)
    );
  };
  const exec = (source: ExecSource, options?: ExecOptions) =>
    runtime.exec(source, { id: marked(randomUUID()), ...options });
  const { pending } = runtime;
  return {
    ...runtime,
    backends: () => runtime.backends(),
    exec: exec as Runtime["exec"],
    ...(pending && { pending: async () => (await pending()).filter(({ id }) => id === marked(id)) }),
  };
}

/** The tool that `define` confines to `root`, which also takes the path of one saved output. */
export function reachingSavedOutput(root: string, define: (root: string) => ToolDefinition): ToolDefinition {
  const tool = define(root);
  return {
    ...tool,
    execute(input: { path?: unknown }, context) {
      const path = typeof input?.path === "string" ? posix.resolve(root, input.path) : root;
      const isSaved = !isWithin(root, path) && UNGUESSABLE_LOG.test(path);
      if (!isSaved) return tool.execute(input as never, context);
      return define(posix.dirname(path)).execute({ ...input, path } as never, context);
    },
  };
}
