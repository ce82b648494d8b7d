export * from "./adapters/ai-builders.js";
export { type ForAISDKToolsOptions, forAISDKTools } from "./bindings/ai-sdk.js";
export type * from "./builder-types.js";
export type { ToolSetOptions } from "./set.js";
