import type { ToolAnnotations } from "@modelcontextprotocol/server";
import type { ToolName } from "../tools/definition.js";

/** What a run may do besides reading the workspace. */
export interface Reach {
  writes: boolean;
  /** It has the network or host programs, so nothing can be promised of its effects. */
  leavesSandbox: boolean;
}

const READS = { readOnlyHint: true, destructiveHint: false, idempotentHint: true, openWorldHint: false };
const CHANGES = { readOnlyHint: false, destructiveHint: true, idempotentHint: false, openWorldHint: false };

/** Clients go by these when they decide which calls a person must approve. */
export function annotationsFor({ writes, leavesSandbox }: Reach): Record<ToolName, ToolAnnotations> {
  return {
    read: { title: "Read a file", ...READS },
    ls: { title: "List a directory", ...READS },
    find: { title: "Find files", ...READS },
    grep: { title: "Search in files", ...READS },
    write: { title: "Write a file", ...CHANGES, idempotentHint: true },
    edit: { title: "Edit a file", ...CHANGES },
    delete: { title: "Delete a file or directory", ...CHANGES, idempotentHint: true },
    exec: {
      title: "Run JavaScript",
      ...(writes || leavesSandbox ? CHANGES : READS),
      openWorldHint: leavesSandbox,
    },
    publish: { title: "Publish a file", ...CHANGES, destructiveHint: false, openWorldHint: true },
  };
}
