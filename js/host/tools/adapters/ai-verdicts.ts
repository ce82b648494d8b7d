// What people have said of tool calls, as the AI SDK's `messages` record it.

interface Part {
  type?: string;
  toolCallId?: string;
  approvalId?: string;
  input?: unknown;
  approved?: boolean;
  isAutomatic?: boolean;
  output?: { type?: string };
}

export interface JudgedCall {
  toolCallId: string | undefined;
  input: unknown;
  /** An approval that no person gave does not count. */
  verdict?: "approved" | "denied";
  hasResult?: boolean;
}

/** Every tool call, in order. Some providers use an id again, so a part is about the latest call that has its id. */
export function judgedCalls(messages: readonly unknown[] = []): JudgedCall[] {
  const calls: JudgedCall[] = [];
  const latest = new Map<string | undefined, JudgedCall>();
  const requests = new Map<string | undefined, { call: JudgedCall; isAutomatic: boolean | undefined }>();
  for (const { type, toolCallId, approvalId, ...part } of messages.flatMap(partsOf)) {
    const call = latest.get(toolCallId);
    const request = requests.get(approvalId);
    if (type === "tool-call") {
      const made = { toolCallId, input: part.input };
      calls.push(made);
      latest.set(toolCallId, made);
    } else if (type === "tool-approval-request" && call) {
      requests.set(approvalId, { call, isAutomatic: part.isAutomatic });
    } else if (type === "tool-approval-response" && request) {
      if (part.approved !== true) request.call.verdict = "denied";
      else if (!request.isAutomatic) request.call.verdict ??= "approved";
    } else if (type === "tool-result" && call) {
      call.hasResult = true;
      if (part.output?.type === "execution-denied") call.verdict = "denied";
    }
  }
  return calls;
}

function partsOf(message: unknown): Part[] {
  const { content } = message as { content?: unknown };
  return Array.isArray(content) ? content : [];
}
