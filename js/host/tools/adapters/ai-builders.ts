import type { ToolDefinition } from "../definition.js";
import { type DeleteInput, type DeleteOutput, type DeleteToolOptions, defineDelete } from "../delete.js";
import { defineEdit, type EditInput, type EditOutput, type EditToolOptions } from "../edit/tool.js";
import { waitsOf } from "../exec/resume.js";
import { defineExec, type ExecToolInput, type ExecToolOptions, type ExecToolOutput } from "../exec/tool.js";
import { defineFind, type FindInput, type FindOutput } from "../find.js";
import { defineGrep, type GrepInput, type GrepOutput } from "../grep.js";
import { defineList, type ListInput, type ListOutput } from "../list.js";
import { definePublish, type PublishInput, type PublishOutput, type PublishToolOptions } from "../publish.js";
import { defineRead, type ReadInput, type ReadOutput, type ReadToolOptions } from "../read/tool.js";
import type { SearchToolOptions } from "../search.js";
import { defineTools, type ToolSetOptions } from "../set.js";
import { defineWrite, type WriteInput, type WriteOutput, type WriteToolOptions } from "../write.js";
import { execAndResume } from "./ai-resume.js";
import { type AITool, toAITool } from "./ai-sdk.js";

/** The tools of a workspace by name, for the `tools` option of the AI SDK. */
export function createAITools(
  options: ToolSetOptions,
): Record<string, AITool<unknown, unknown, Promise<unknown> | AsyncIterable<unknown>>> {
  const definitions = defineTools(options);
  const waits = waitsOf(definitions.exec);
  const tools = Object.fromEntries(
    Object.entries(definitions).map(([name, definition]) => [
      name,
      toAITool(definition as ToolDefinition<unknown>),
    ]),
  );
  return definitions.exec && waits ? { ...tools, ...execAndResume(definitions.exec, waits) } : tools;
}

/** The `read` tool alone. */
export function createReadTool(options: ReadToolOptions): AITool<ReadInput, ReadOutput> {
  return toAITool(defineRead(options));
}

/** The `ls` tool alone. */
export function createListTool(options: SearchToolOptions): AITool<ListInput, ListOutput> {
  return toAITool(defineList(options));
}

/** The `find` tool alone. */
export function createFindTool(options: SearchToolOptions): AITool<FindInput, FindOutput> {
  return toAITool(defineFind(options));
}

/** The `grep` tool alone. */
export function createGrepTool(options: SearchToolOptions): AITool<GrepInput, GrepOutput> {
  return toAITool(defineGrep(options));
}

/** The `write` tool alone. */
export function createWriteTool(options: WriteToolOptions): AITool<WriteInput, WriteOutput> {
  return toAITool(defineWrite(options));
}

/** The `edit` tool alone. */
export function createEditTool(options: EditToolOptions): AITool<EditInput, EditOutput> {
  return toAITool(defineEdit(options));
}

/** The `delete` tool alone. */
export function createDeleteTool(options: DeleteToolOptions): AITool<DeleteInput, DeleteOutput> {
  return toAITool(defineDelete(options));
}

/** The `exec` tool alone. Its `execute` streams. */
export function createExecTool(
  options: ExecToolOptions,
): AITool<ExecToolInput, ExecToolOutput, AsyncIterable<ExecToolOutput>> {
  return toAITool(defineExec(options));
}

/** The `publish` tool alone. It throws for a workspace without `assets`. */
export function createPublishTool(options: PublishToolOptions): AITool<PublishInput, PublishOutput> {
  return toAITool(definePublish(options));
}
