import { invalid, isObject } from "../../base/validate.js";
import type { ToolAnswer, ToolBinding } from "../module.js";
import { checkedInput } from "./ai-schema.js";
import { newCallId } from "./call-id.js";

/** The parts of an AI SDK tool that a binding uses. */
interface BindableTool {
  inputSchema?: unknown;
  needsApproval?: unknown;
  execute?: ((input: never, options: never) => unknown) | undefined;
}

/** `Tools` is a record or an interface. */
type ToolSet<Tools> = { readonly [Name in keyof Tools]: BindableTool | undefined };

type RunnableTool = BindableTool & { execute(input: unknown, options: object): unknown };

/** Bindings of AI SDK tools, for `createToolBindings`. It leaves out those without `execute` or with `needsApproval`. */
export function forAISDKTools<Tools extends ToolSet<Tools>>(
  tools: Tools | (() => Tools),
): () => ToolBinding[] {
  if (typeof tools !== "function") checkSet(tools);

  function runnableTools(): Map<string, RunnableTool> {
    const current: unknown = typeof tools === "function" ? tools() : tools;
    checkSet(current);
    return new Map(Object.entries(current).filter(([, tool]) => isRunnable(tool)));
  }

  function toolNamed(name: string): RunnableTool {
    const tool = runnableTools().get(name);
    if (tool) return tool;
    throw new Error(`No tool named "${name}" can be called now. It was removed, or it needs approval.`);
  }

  const bind = (name: string): ToolBinding => ({
    name,
    async call(input, { signal }) {
      const tool = toolNamed(name);
      const args = await checkedInput(name, tool.inputSchema, input);
      signal.throwIfAborted();
      const options = { toolCallId: newCallId(), messages: [], context: {}, abortSignal: signal };
      return answerOf(await lastValue(await tool.execute(args, options), signal));
    },
  });
  return () => [...runnableTools().keys()].map(bind);
}

function checkSet(tools: unknown): asserts tools is object {
  if (!isObject(tools)) throw invalid("The AI SDK tools", "an object of tools by name", tools);
  if (tools instanceof Promise) throw new TypeError("The AI SDK tools are a promise. Await it first.");
}

function isRunnable(tool: BindableTool | undefined): tool is RunnableTool {
  return typeof tool?.execute === "function" && !tool.needsApproval;
}

async function lastValue(output: unknown, signal: AbortSignal): Promise<unknown> {
  if (!isObject(output) || !(Symbol.asyncIterator in output)) return output;
  let last: unknown;
  // A run cannot end before its calls do, so a stream that ignores the signal is stopped here.
  for await (last of output as AsyncIterable<unknown>) signal.throwIfAborted();
  return last;
}

function answerOf(output: unknown): ToolAnswer {
  if (typeof output === "string") return { text: output, details: output, isError: false };
  const json = JSON.stringify(output) ?? "null";
  const error = (output as { error?: unknown } | null | undefined)?.error;
  const isError = typeof error === "string";
  return { text: isError ? error : json, details: JSON.parse(json), isError };
}
