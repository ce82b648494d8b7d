// Whether a guest's call of an AI SDK tool needs a person: by the tool's `needsApproval`, or version 7's `toolApproval`.

import { codedError } from "../../base/errors.js";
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

/** The rules that hold for a set of tools. */
export interface ApprovalRules {
  toolApproval: ToolApproval | undefined;
  /** Whether a call may wait for a person. */
  canAsk: boolean;
}

/** A status that is not known counts as a refusal. */
function rulingOf(status: Status, canAsk: boolean): "run" | "ask" | "refuse" {
  const type = isObject(status) ? status.type : status;
  if (status == null || type === "approved" || type === "not-applicable") return "run";
  return type === "user-approval" && canAsk ? "ask" : "refuse";
}

export function mayBeApproved({ toolApproval, canAsk }: ApprovalRules, name: string): boolean {
  const setting = settingOf(toolApproval, name);
  return typeof setting === "function" || rulingOf(setting, canAsk) !== "refuse";
}

/** Made-up values could win an approval that the real ones would not, so reading one calls `get`. */
function withoutLoop(known: object, get: (name: string) => unknown): never {
  for (const name of [
    "messages",
    "runtimeContext",
    "toolContext",
    "toolsContext",
    "context",
    "experimental_context",
  ]) {
    Object.defineProperty(known, name, { get: () => get(name), enumerable: true });
  }
  return known as never;
}

/** Throws if the call is refused. */
export async function policyAsks({ toolApproval, canAsk }: ApprovalRules, tools: object, call: ToolCall) {
  const { toolCallId, toolName, input } = call;
  const refuse = (why: string): never => {
    throw codedError("ERR_NOT_APPROVED", `${toolName} cannot be called from code: ${why}. Call it directly.`);
  };
  const lack = (name: string) => refuse(`its approval depends on \`${name}\``);
  const setting = settingOf(toolApproval, toolName);
  const status =
    typeof setting !== "function"
      ? setting
      : typeof toolApproval === "function"
        ? await setting(withoutLoop({ toolCall: { type: "tool-call", ...call }, tools }, lack))
        : await setting(input as never, withoutLoop({ toolCallId }, lack));
  const ruling = rulingOf(status, canAsk);
  return ruling === "refuse" ? refuse("this call needs approval, or is denied") : ruling === "ask";
}

/** A function that looks at the loop's messages or context cannot be answered, so a person is asked. */
export async function toolAsks(tool: { needsApproval?: unknown }, { toolCallId, input }: ToolCall) {
  if (typeof tool.needsApproval !== "function") return Boolean(tool.needsApproval);
  let hasLooked = false;
  const options = withoutLoop({ toolCallId }, (name) => {
    hasLooked = true;
    throw new Error(`A call from code has no \`${name}\`.`);
  });
  try {
    return Boolean(await tool.needsApproval(input, options)) || hasLooked;
  } catch (error) {
    if (hasLooked) return true;
    throw error;
  }
}
