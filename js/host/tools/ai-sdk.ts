export * from "./adapters/ai-builders.js";
export type { AITool } from "./adapters/ai-sdk.js";
export { forAISDKTools } from "./bindings/ai-sdk.js";
export type { ToolSetOptions } from "./set.js";
