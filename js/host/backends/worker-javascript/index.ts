export { WorkerJavaScriptBackend } from "./backend.js";
export type * from "./types.js";
