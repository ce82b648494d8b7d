export { createAITools } from "./adapters/ai-builders.js";
export { forAISDKTools } from "./bindings/ai-sdk.js";
export * from "./index.js";
export type { ToolSetOptions } from "./set.js";
