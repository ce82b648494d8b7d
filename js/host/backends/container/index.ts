export { ContainerBackend } from "./backend.js";
export type * from "./types.js";
