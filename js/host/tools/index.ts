export {
  createDeleteTool,
  createEditTool,
  createExecTool,
  createFindTool,
  createGrepTool,
  createListTool,
  createPublishTool,
  createReadTool,
  createWriteTool,
} from "./adapters/ai-builders.js";
export type * from "./builder-types.js";
export { WorkspaceFileStore } from "./store.js";
