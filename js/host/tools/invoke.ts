import type { ModelView, ToolContext, ToolDefinition, ToolName, ToolSet } from "./definition.js";
import { echo, failureOf } from "./fit.js";

export interface InvokeContext extends ToolContext {
  /** Called with every value of a tool that streams, the last included. */
  onSnapshot?: ((snapshot: unknown) => void) | undefined;
}

/** How a call ended. `output` is absent if the tool did not run, or threw. */
export interface Outcome {
  view: ModelView;
  output?: unknown;
}

/** Takes a call from a model's raw arguments to what the model is shown. It never rejects. */
export async function invoke(
  tools: ToolSet,
  name: string,
  raw: unknown,
  context: InvokeContext = {},
): Promise<Outcome> {
  try {
    const tool = Object.hasOwn(tools, name) ? tools[name as ToolName] : undefined;
    if (!tool) throw new Error(`Unknown tool "${name}". The tools are ${Object.keys(tools).join(", ")}.`);
    const input = parseArguments(name, tool, raw);
    const output = await runToEnd(tool, input, context);
    return { view: viewOf(tool, input, output), output };
  } catch (error) {
    return { view: { type: "error", text: failureOf(error).error } };
  }
}

function parseArguments(name: string, tool: ToolDefinition, raw: unknown): unknown {
  const given = raw ?? {};
  const prepared = tool.prepareArguments ? tool.prepareArguments(given) : given;
  const parsed = tool.inputSchema.safeParse(prepared);
  if (parsed.success) return parsed.data;
  const problems = parsed.error.issues.map(({ path, message }) =>
    path.length > 0 ? `${path.map(String).join(".")}: ${message}` : message,
  );
  throw new TypeError(`Invalid arguments for ${name}: ${problems.join("; ")}`);
}

/** Runs a tool on valid input, and resolves to its output: for one that streams, the last value. */
export async function runToEnd(
  tool: ToolDefinition,
  input: unknown,
  { abortSignal, onSnapshot }: InvokeContext = {},
): Promise<unknown> {
  const running = tool.execute(input as never, { abortSignal });
  if (!(Symbol.asyncIterator in running)) return running;
  let last: unknown;
  for await (last of running) onSnapshot?.(last);
  return last;
}

export function viewOf(tool: ToolDefinition, input: unknown, output: unknown): ModelView {
  const error = (output as { error?: unknown } | null | undefined)?.error;
  if (typeof error === "string") return { type: "error", text: echo(error) };
  return tool.show ? tool.show(input as never, output) : { type: "json", value: output };
}
