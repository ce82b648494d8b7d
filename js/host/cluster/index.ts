import { artifactsFor } from "../artifacts/member.js";
import { provideArtifacts } from "../workspace/workspace.js";

// An application need not load the main entry point.
provideArtifacts(artifactsFor);

export { createCluster } from "./cluster.js";
export type { ClusterWorkspace } from "./remote/types.js";
export type { Cluster, ClusterBucket, ClusterOptions, ClusterStatus, NodeAddress } from "./types.js";
