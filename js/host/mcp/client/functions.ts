// Makes a typed host function of each tool that the options let through.

import type { CallToolResult, Tool } from "@modelcontextprotocol/client";
import { defineWithArguments } from "../../backends/javascript/functions/define.js";
import {
  type JsonSchema,
  type Signature,
  signatureOf,
  withSignature,
} from "../../backends/javascript/functions/signature.js";
import { readOptions } from "../../backends/javascript/module-arguments.js";
import type { HostCallContext, HostFunction, HostModule } from "../../backends/javascript/types.js";
import { unsafeToRepeat } from "../../backends/javascript/waiting.js";
import { codedError, hasCode } from "../../base/errors.js";
import { flag, nearestName } from "../../base/validate.js";
import type { JsonValue } from "../../workspace/runs/types.js";
import type { Link } from "./link.js";
import { exportNames } from "./names.js";
import type { Settings } from "./options.js";

const ANY_OBJECT = { type: "object" };

export function functionsOf(tools: readonly Tool[], settings: Settings, link: Link): HostModule {
  const offered = tools.filter(
    ({ name }) => (settings.include?.has(name) ?? true) && !settings.exclude.has(name),
  );
  const names = exportNames(offered.map(({ name }) => name));
  return Object.fromEntries(offered.map((tool) => [names.get(tool.name), functionOf(tool, settings, link)]));
}

/** A slip in `exclude` or `needsApproval` would leave a tool unguarded. `include` can name one that comes later. */
export function checkToolNames(tools: readonly Tool[], { include, exclude, needsApproval }: Settings): void {
  const known = new Set(tools.map(({ name }) => name));
  for (const [option, names] of Object.entries({ exclude, needsApproval, include })) {
    for (const name of typeof names === "object" ? names : []) {
      if (known.has(name)) continue;
      const nearest = nearestName(name, [...known]);
      const hint = nearest === undefined ? "" : ` Did you mean ${JSON.stringify(nearest)}?`;
      const message = `${option} names ${JSON.stringify(name)}, but the MCP server has no such tool.${hint}`;
      if (!include?.has(name)) throw codedError("ERR_INVALID_OPTION", message);
      if (option === "include")
        process.emitWarning(message, { type: "WorkcellWarning", code: "WORKCELL_NO_TOOL" });
    }
  }
}

function functionOf(tool: Tool, { needsApproval: rule, asksWithModule }: Settings, link: Link): HostFunction {
  const readOnly = tool.annotations?.readOnlyHint === true;
  const needsApproval = typeof rule === "object" ? rule.has(tool.name) : rule === "writes" ? !readOnly : rule;
  const description = [tool.description, tool.title].find((text) => typeof text === "string" && text.trim());

  async function execute(input: unknown, { signal }: HostCallContext, [options]: unknown[]) {
    const isRaw = flag("raw", readOptions(tool.name, options as JsonValue, ["raw"]).raw);
    const result = await link.call(tool, input as Record<string, unknown>, signal);
    if (result.isError) throw codedError("ERR_TOOL_FAILED", failureText(tool, result));
    return isRaw ? result : answerOf(result);
  }

  const rules = { description: description ?? tool.name, readOnly, needsApproval };
  const fn = checkedIfPossible(tool, (input, output) =>
    defineWithArguments({ ...rules, input, output }, execute, asksWithModule),
  );
  return readOnly || tool.annotations?.idempotentHint === true ? fn : unsafeToRepeat(fn);
}

/** A tool whose schema cannot be used takes any object. Its server still checks what it is sent. */
function checkedIfPossible(
  { inputSchema, outputSchema }: Tool,
  define: (input: JsonSchema, output?: JsonSchema) => HostFunction,
): HostFunction {
  let checked: HostFunction;
  try {
    checked = define(inputSchema, outputSchema);
  } catch {
    return define(ANY_OBJECT);
  }
  const call: HostFunction = async (args, context) => {
    try {
      return await checked(args, context);
    } catch (error) {
      if (!hasCode(error, "ERR_INVALID_SCHEMA")) throw error;
      checked = define(ANY_OBJECT);
      return await checked(args, context);
    }
  };
  return withSignature(call, signatureOf(checked) as Signature);
}

function textsOf({ content = [] }: CallToolResult): string[] {
  return content.flatMap((block) => (block.type === "text" ? [block.text] : []));
}

function failureText(tool: Tool, result: CallToolResult): string {
  const text = textsOf(result).join("\n") || JSON.stringify(result.structuredContent);
  return text ?? `The tool "${tool.name}" failed, and gave no reason.`;
}

function answerOf(result: CallToolResult): unknown {
  const { structuredContent, content = [] } = result;
  if (structuredContent !== undefined) return structuredContent;
  const texts = textsOf(result);
  if (texts.length === 0 || texts.length < content.length) return content;
  const text = texts.join("\n");
  try {
    return /^\s*[[{]/.test(text) ? JSON.parse(text.trim()) : text;
  } catch {
    return text;
  }
}
