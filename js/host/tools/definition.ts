import type { z } from "zod";

/** A tool, written once. Each adapter turns it into the shape of its library. */
export interface ToolDefinition<Input = never, Output = unknown> {
  description: string;
  inputSchema: z.ZodType;
  outputSchema?: z.ZodType;
  /** Mends what models commonly get wrong, before the schema sees it. */
  prepareArguments?(raw: unknown): unknown;
  /** An iterable gives snapshots, and its last value is the output. */
  execute(input: Input, context?: ToolContext): Promise<Output> | AsyncIterable<Output>;
  /** What the model is shown, where that is not simply the output. */
  show?(input: Input, output: Output): ModelView;
}

export interface ToolContext {
  abortSignal?: AbortSignal | undefined;
}

/** A failure that the model can act on. */
export interface ToolFailure {
  error: string;
}

export type ModelView =
  | { type: "text"; text: string }
  | { type: "error"; text: string }
  | { type: "json"; value: unknown }
  | {
      type: "media";
      text: string;
      kind: "image" | "file";
      data: string;
      mediaType: string;
      filename: string;
    };

/** The key of a mark on a tool that must never be bound for guests, under any name. */
export const FOR_MODELS_ONLY = Symbol("forModelsOnly");

export const READ_ONLY_TOOLS = ["read", "ls", "find", "grep"] as const;

export type ToolName =
  | (typeof READ_ONLY_TOOLS)[number]
  | "write"
  | "edit"
  | "delete"
  | "exec"
  | "search_functions"
  | "publish"
  | "checkpoint"
  | "changes"
  | "restore";

export type ToolSet = Partial<Record<ToolName, ToolDefinition>>;

/** `tool`, with a description that is read anew each time, as a module's exports may change. One that is assigned stays. */
export function describedBy<Tool extends { description: string }>(tool: Tool, read: () => string): Tool {
  let assigned: string | undefined;
  return Object.defineProperty(tool, "description", {
    get: () => assigned ?? read(),
    set(text: string) {
      assigned = text;
    },
  });
}

/** A draft-7 JSON Schema for a tool's arguments. */
export interface ObjectSchema {
  type: "object";
  properties?: Record<string, object>;
  required?: string[];
  [keyword: string]: unknown;
}

/** Describes what a caller may send, so a field with a default is not required. */
export function inputJsonSchema(schema: z.ZodType): ObjectSchema {
  const { $schema, ...rest } = schema.toJSONSchema({ target: "draft-7", io: "input", reused: "inline" });
  return rest as ObjectSchema;
}
