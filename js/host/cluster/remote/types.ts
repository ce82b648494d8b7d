import type { Workspace } from "../../workspace/workspace.js";

/** A workspace of a cluster, wherever its owner is. */
export type ClusterWorkspace = Pick<Workspace, "fs">;
