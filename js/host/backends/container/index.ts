export { ContainerBackend } from "./backend.js";
export type { ContainerBackendOptions, ContainerEgress } from "./types.js";
