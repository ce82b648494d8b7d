import type { ForkOptions } from "../../workspace/checkpoints/types.js";
import type { Workspace } from "../../workspace/workspace.js";

/** A workspace of a cluster, wherever its owner is. For a copy of it, use the cluster's `export`. */
export interface ClusterWorkspace
  extends Pick<
      Workspace,
      | "fs"
      | "runtime"
      | "checkpoints"
      | "git"
      | "assets"
      | "artifacts"
      | "name"
      | "sessionId"
      | "ready"
      | "ensureMountsIndexed"
      | "usage"
      | "forks"
      | "merge"
      | "discard"
    >,
    AsyncDisposable {
  /** A workspace with its own tree and runs, which has the same owner. */
  fork(options?: ForkOptions): Promise<ClusterWorkspace>;
  /** Does nothing, since others may be using the id. The cluster releases a workspace that is idle. */
  close(): Promise<void>;
}
