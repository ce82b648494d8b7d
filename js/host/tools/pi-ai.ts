export {
  createPiTools,
  type PiTool,
  type PiToolCall,
  type PiToolResult,
  type PiTools,
  type PiToolsOptions,
} from "./adapters/pi.js";
export { type ForPiToolsOptions, forPiTools } from "./bindings/pi.js";
