export {
  createPiTools,
  type PiTool,
  type PiToolCall,
  type PiToolResult,
  type PiTools,
  type PiToolsOptions,
} from "./adapters/pi.js";
