// Long output is saved outside a set's `root`. These let the set's tools reach it, and nothing else there.

import { randomUUID } from "node:crypto";
import { posix } from "node:path";
import { isWithin } from "../../base/paths.js";
import type { ExecOptions, ExecSource, WorkspaceRuntime } from "../../workspace/runs/types.js";
import type { ToolDefinition } from "../definition.js";

type Runtime = Pick<WorkspaceRuntime, "exec" | "backends">;

/** The directory cannot be listed, so a model knows such a name only if `exec` has given it. */
const UNGUESSABLE_LOG = /\.[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}\.(stdout|stderr|result)\.log$/;

/** `runtime`, with runs whose output has such names, however its backends number their own. */
export function withRandomIds(runtime: Runtime): Runtime {
  const exec = (source: ExecSource, options?: ExecOptions) =>
    runtime.exec(source, { id: randomUUID(), ...options });
  return { backends: () => runtime.backends(), exec: exec as Runtime["exec"] };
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
