// AI SDK 7's `toolApproval`. A guest's call cannot wait for a person, so it runs only if it needs nobody.

import { invalid, isObject } from "../../base/validate.js";

type Status = undefined | string | { type: string; reason?: string | undefined };
type Policy = (...args: never[]) => Status | PromiseLike<Status>;

/** The `toolApproval` option of `generateText`, `streamText` or an agent. */
export type ToolApproval = Policy | { readonly [name: string]: Status | Policy };

interface ToolCall {
  toolCallId: string;
  toolName: string;
  input: unknown;
}

export function checkToolApproval(approval: unknown): void {
  if (approval === undefined || typeof approval === "function") return;
  if (isObject(approval) && !(approval instanceof Promise)) return;
  throw invalid("toolApproval", "a function, or an object with the tools' names as keys", approval);
}

function settingOf(approval: ToolApproval | undefined, name: string): Status | Policy {
  if (typeof approval !== "object") return approval;
  return Object.hasOwn(approval, name) ? approval[name] : undefined;
}

/** A status that is not known counts as a refusal. */
function allows(status: Status): boolean {
  return status == null || ["approved", "not-applicable"].includes(isObject(status) ? status.type : status);
}

export function mayBeApproved(approval: ToolApproval | undefined, name: string): boolean {
  const setting = settingOf(approval, name);
  return typeof setting === "function" || allows(setting);
}

export async function requireApproved(approval: ToolApproval | undefined, tools: object, call: ToolCall) {
  const { toolCallId, toolName, input } = call;
  const refusal = (why: string) =>
    new Error(`${toolName} cannot be called from code: ${why}. Call it directly.`);
  // Made-up values could win an approval that the real ones would not.
  const withoutLoop = (known: object) => {
    for (const name of ["messages", "runtimeContext", "toolContext", "toolsContext"]) {
      const get = () => {
        throw refusal(`its approval depends on \`${name}\``);
      };
      Object.defineProperty(known, name, { get, enumerable: true });
    }
    return known as never;
  };
  const setting = settingOf(approval, toolName);
  if (typeof setting !== "function") {
    if (allows(setting)) return;
  } else if (typeof approval === "function") {
    if (allows(await setting(withoutLoop({ toolCall: { type: "tool-call", ...call }, tools })))) return;
  } else if (allows(await setting(input as never, withoutLoop({ toolCallId })))) return;
  throw refusal("this call needs approval, or is denied");
}
