import type { ToolAnnotations } from "@modelcontextprotocol/server";
import { WORKSPACE_ROOT } from "../base/paths.js";
import { describedBy, type ToolDefinition, type ToolSet } from "../tools/definition.js";
import { askingMeanwhile, besideReadingTools } from "../tools/exec/description.js";
import { defineTools } from "../tools/set.js";
import type { AssetsClient } from "../workspace/clients/assets.js";
import type { Workspace } from "../workspace/workspace.js";
import { withPassingRuns } from "./approvals.js";
import { LIMITS } from "./result.js";
import type { Upstream } from "./upstream.js";

export type OfferedTools = ToolSet & { bash?: ToolDefinition };

/** What a run may do besides reading the workspace. */
interface Reach {
  writes: boolean;
  /** It has the network, host programs or other servers, so nothing can be promised of its effects. */
  leavesSandbox: boolean;
}

const READS = { readOnlyHint: true, destructiveHint: false, idempotentHint: true, openWorldHint: false };
const CHANGES = { readOnlyHint: false, destructiveHint: true, idempotentHint: false, openWorldHint: false };

/** Clients go by these when they decide which calls a person must approve. */
export function annotationsFor({
  writes,
  leavesSandbox,
}: Reach): Record<keyof OfferedTools, ToolAnnotations> {
  const runs = { ...(writes || leavesSandbox ? CHANGES : READS), openWorldHint: leavesSandbox };
  return {
    read: { title: "Read a file", ...READS },
    ls: { title: "List a directory", ...READS },
    find: { title: "Find files", ...READS },
    grep: { title: "Search in files", ...READS },
    write: { title: "Write a file", ...CHANGES, idempotentHint: true },
    edit: { title: "Edit a file", ...CHANGES },
    delete: { title: "Delete a file or directory", ...CHANGES, idempotentHint: true },
    exec: { title: "Run JavaScript", ...runs },
    bash: { title: "Run a bash script", ...runs },
    search_functions: { title: "Search for functions", ...READS },
    publish: { title: "Publish a file", ...CHANGES, destructiveHint: false, openWorldHint: true },
    checkpoint: { title: "Make a checkpoint", ...CHANGES, destructiveHint: false },
    changes: { title: "List changes", ...READS },
    restore: { title: "Restore a checkpoint", ...CHANGES },
  };
}

/** What the flags chose. */
export interface Offer extends Reach {
  workspace: Workspace;
  assets: AssetsClient | undefined;
  env: Record<string, string>;
  durable: boolean;
  /** The working directory is a copy of one of the host's. */
  attached: boolean;
  checkpoints: boolean;
  upstream: Upstream | undefined;
}

export function toolsOf({ workspace: whole, assets, env, writes, checkpoints }: Offer): OfferedTools {
  const runtime = withPassingRuns(whole.runtime);
  const workspace = { fs: whole.fs, runtime, checkpoints: whole.checkpoints, assets };
  const [javascript, shell] = runtime
    .backends()
    .map(({ id }) => defineTools({ workspace, checkpoints, ...LIMITS, exec: { [id]: {} } }));
  const runner = (full: ToolDefinition) => {
    // Even an empty `env` would hide the environment that --allow-env grants.
    const tool = Object.keys(env).length > 0 ? withEnv(full, env) : full;
    return writes ? tool : describedBy({ ...tool }, () => besideReadingTools(tool.description));
  };
  // A read-only set has no `exec`, but here the backends themselves refuse writes.
  return {
    ...(writes ? javascript : defineTools({ workspace, checkpoints, ...LIMITS, readonly: true })),
    ...(javascript?.exec && { exec: runner(javascript.exec) }),
    ...(javascript?.search_functions && { search_functions: javascript.search_functions }),
    ...(shell?.exec && { bash: runner(shell.exec) }),
  };
}

function withEnv(exec: ToolDefinition, env: Offer["env"]): ToolDefinition<{ env?: Offer["env"] }> {
  const tool: ReturnType<typeof withEnv> = {
    ...exec,
    execute: (input, context) => exec.execute({ ...input, env: { ...env, ...input.env } } as never, context),
  };
  return describedBy(tool, () => exec.description);
}

function missingIn(upstream: Offer["upstream"]): string[] {
  if (!upstream?.missing.length) return [];
  return [
    `These modules are unavailable, because their MCP servers failed to start: ${upstream.missing.join(", ")}. ` +
      "The user can find the cause in this server's log.",
  ];
}

/** It repeats what is missing, because many clients show a model no instructions. */
export function execDescriptionFor({ description }: ToolDefinition, { upstream }: Offer): string {
  return [askingMeanwhile(description), ...missingIn(upstream)].join("\n\n");
}

export function instructionsFor({ durable, attached, writes, upstream }: Offer): string {
  return [
    "These tools share one file tree, which is separate from the user's own files.",
    `The working directory is ${WORKSPACE_ROOT}, and relative paths start there.`,
    ...(attached
      ? [
          "It is a copy of the user's project, less .git and ignored files. Only the user can apply changes to the original.",
        ]
      : []),
    "exec runs JavaScript or TypeScript in a fresh sandbox, so only files last from one call to the next.",
    !writes
      ? "The files are read-only."
      : durable
        ? "The files are kept between sessions."
        : "The files are lost when this server stops.",
    ...missingIn(upstream),
  ].join(" ");
}
