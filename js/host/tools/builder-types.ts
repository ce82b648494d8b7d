// The types that both entry points of the single-tool builders export.
export type { AITool } from "./adapters/ai-sdk.js";
export type { DeleteInput, DeleteOutput, DeleteToolOptions } from "./delete.js";
export type { EditInput, EditOutput, EditToolOptions } from "./edit/tool.js";
export type { ExecToolInput, ExecToolOptions, ExecToolOutput } from "./exec/tool.js";
export type { FindInput, FindOutput } from "./find.js";
export type { GrepInput, GrepOutput } from "./grep.js";
export type { ListInput, ListOutput } from "./list.js";
export type { PublishInput, PublishOutput, PublishToolOptions } from "./publish.js";
export type { ReadInput, ReadOutput, ReadToolOptions } from "./read/tool.js";
export type { SearchToolOptions } from "./search.js";
export type { FileStat, FileStore, ToolWorkspace } from "./store.js";
export type { WriteInput, WriteOutput, WriteToolOptions } from "./write.js";
