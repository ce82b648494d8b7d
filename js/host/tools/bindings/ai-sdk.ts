import { checkOptionNames, invalid, isObject } from "../../base/validate.js";
import { FOR_MODELS_ONLY } from "../definition.js";
import type { ToolBinding } from "../module.js";
import { answerOf, type ModelOutput } from "./ai-answer.js";
import { checkToolApproval, mayBeApproved, requireApproved, type ToolApproval } from "./ai-approval.js";
import { checkedInput } from "./ai-schema.js";
import { newCallId } from "./call-id.js";

/** The parts of an AI SDK tool that a binding uses. */
interface BindableTool {
  inputSchema?: unknown;
  needsApproval?: unknown;
  execute?: ((input: never, options: never) => unknown) | undefined;
  toModelOutput?: ((call: never) => unknown) | undefined;
}

/** The options of `forAISDKTools`. */
export interface ForAISDKToolsOptions {
  /** The `toolApproval` that your agent loop has. Guests get only the calls that it lets through unasked. */
  toolApproval?: ToolApproval | undefined;
}

/** `Tools` is a record or an interface. */
type ToolSet<Tools> = { readonly [Name in keyof Tools]: BindableTool | undefined };

interface RunnableTool extends BindableTool {
  execute(input: unknown, options: object): unknown;
  toModelOutput?(call: object): ModelOutput | PromiseLike<ModelOutput>;
}

/** Bindings of AI SDK tools, for `createToolBindings`. It leaves out those without `execute` or that need approval. */
export function forAISDKTools<Tools extends ToolSet<Tools>>(
  tools: Tools | (() => Tools),
  options: ForAISDKToolsOptions = {},
): () => ToolBinding[] {
  checkOptionNames("forAISDKTools", options, ["toolApproval"]);
  const { toolApproval } = options;
  checkToolApproval(toolApproval);
  if (typeof tools !== "function") checkSet(tools);

  function currentTools(): object {
    const current: unknown = typeof tools === "function" ? tools() : tools;
    checkSet(current);
    return current;
  }

  function runnableTools(current: object): Map<string, RunnableTool> {
    return new Map(
      Object.entries(current).filter(([name, tool]) => isRunnable(tool) && mayBeApproved(toolApproval, name)),
    );
  }

  function toolNamed(current: object, name: string): RunnableTool {
    const tool = runnableTools(current).get(name);
    if (tool) return tool;
    throw new Error(`No tool named "${name}" can be called now. It was removed, or it needs approval.`);
  }

  const bind = (name: string): ToolBinding => ({
    name,
    async call(input, { signal }) {
      const current = currentTools();
      const tool = toolNamed(current, name);
      const args = await checkedInput(name, tool.inputSchema, input);
      const toolCallId = newCallId();
      await requireApproved(toolApproval, current, { toolCallId, toolName: name, input: args });
      signal.throwIfAborted();
      const running = tool.execute(args, { toolCallId, messages: [], context: {}, abortSignal: signal });
      const output = await lastValue(await running, signal);
      return answerOf(output, await tool.toModelOutput?.({ toolCallId, input: args, output }));
    },
  });
  return () => [...runnableTools(currentTools()).keys()].map(bind);
}

function checkSet(tools: unknown): asserts tools is object {
  if (!isObject(tools)) throw invalid("The AI SDK tools", "an object of tools by name", tools);
  if (tools instanceof Promise) throw new TypeError("The AI SDK tools are a promise. Await it first.");
}

function isRunnable(tool: BindableTool | undefined): tool is RunnableTool {
  if (isObject(tool) && FOR_MODELS_ONLY in tool) return false;
  return typeof tool?.execute === "function" && !tool.needsApproval;
}

async function lastValue(output: unknown, signal: AbortSignal): Promise<unknown> {
  if (!isObject(output) || !(Symbol.asyncIterator in output)) return output;
  let last: unknown;
  // A run cannot end before its calls do, so a stream that ignores the signal is stopped here.
  for await (last of output as AsyncIterable<unknown>) signal.throwIfAborted();
  return last;
}
