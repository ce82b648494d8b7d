export { createTanStackTools, type TanStackTool, type TanStackToolsOptions } from "./adapters/tanstack.js";
