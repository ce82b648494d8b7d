import type { ZodType } from "zod";
import { codedError, codeOf } from "../../base/errors.js";
import type { JsonValue } from "../../workspace/runs/types.js";
import { describedBy, type ModelView, type ToolContext, type ToolDefinition } from "../definition.js";
import { viewOf } from "../invoke.js";
import { MediaParts } from "./media-parts.js";

/** What the model is shown of a `read` or an `exec`. */
export type AIModelOutput =
  | { type: "text" | "error-text"; value: string }
  | { type: "json"; value: JsonValue }
  // biome-ignore lint/suspicious/noExplicitAny: each major of `ai` refuses the other's type for an attachment.
  | { type: "content"; value: any[] };

/** A tool for versions 6 and 7 of the AI SDK. */
export interface AITool<Input = unknown, Output = unknown, Result = Promise<Output>> {
  description: string;
  inputSchema: ZodType<Input>;
  /** Only `resume` has it. */
  needsApproval?: boolean;
  execute(input: Input, options?: ToolContext & { toolCallId?: string; messages?: unknown[] }): Result;
  toModelOutput?(call: { toolCallId?: string; input: Input; output: Output }): AIModelOutput;
}

export function toAITool<Input, Output, Result = Promise<Output>>(
  definition: ToolDefinition<Input, Output>,
): AITool<Input, Output, Result> {
  let version6 = isVersion6();
  const tool: AITool<Input, Output, Result> = {
    description: definition.description,
    inputSchema: definition.inputSchema as ZodType<Input>,
    execute(input, options) {
      version6 = isVersion6(options);
      return definition.execute(input, { abortSignal: options?.abortSignal }) as Result;
    },
  };
  if (definition.show) {
    tool.toModelOutput = ({ input, output }) => modelOutput(viewOf(definition, input, output), version6);
  }
  return describedBy(tool, () => definition.description);
}

function modelOutput(view: ModelView, version6: boolean): AIModelOutput {
  switch (view.type) {
    case "text":
      return { type: "text", value: view.text };
    case "error":
      return { type: "error-text", value: view.text };
    case "json":
      return { type: "json", value: view.value as JsonValue };
    case "media":
      return {
        type: "content",
        value: MediaParts.of({ type: "text", text: view.text }, attachment(view, version6)),
      };
  }
}

function attachment(media: Extract<ModelView, { type: "media" }>, version6: boolean): object {
  const { kind, data, mediaType, filename } = media;
  if (!version6) return { type: "file", data: { type: "data", data }, mediaType, filename };
  return kind === "image"
    ? { type: "image-data", data, mediaType }
    : { type: "file-data", data, mediaType, filename };
}

/** `ai` is never loaded: version 7 is ESM only, which Jest cannot `require`. Its manifest says enough. */
function installedMajor(): number {
  try {
    // The name is a literal so that bundlers follow it, which they would not do for `require.resolve`.
    return Number.parseInt(require("ai/package.json").version, 10);
  } catch (cause) {
    if (codeOf(cause) !== "MODULE_NOT_FOUND") throw cause;
    const message = `workcell's AI SDK tools need the package "ai", which is not installed. Run \`npm install ai zod\`.`;
    throw Object.assign(codedError("ERR_MISSING_PEER", message), { cause });
  }
}

const INSTALLED_MAJOR = installedMajor();

/**
 * Whether a tool that was given `callOptions` answers to version 6. The manifest alone can mislead: a
 * linked workcell finds its own copy of `ai`, not the application's.
 */
function isVersion6(callOptions?: object): boolean {
  return INSTALLED_MAJOR < 7 || (callOptions !== undefined && "experimental_context" in callOptions);
}
