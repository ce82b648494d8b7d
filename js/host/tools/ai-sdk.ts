export { createAITools } from "./adapters/ai-builders.js";
export * from "./index.js";
export type { ToolSetOptions } from "./set.js";
