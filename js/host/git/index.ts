export type { GitIdentity } from "../clients/types.js";
export { createGitClient } from "./client.js";
export * from "./errors.js";
export type * from "./types.js";
