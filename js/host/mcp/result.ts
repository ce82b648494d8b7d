// Turns the outcome of a call into a result that clients take.

import { randomUUID } from "node:crypto";
import { pathToFileURL } from "node:url";
import type { CallToolResult } from "@modelcontextprotocol/server";
import type { ModelView } from "../tools/definition.js";
import { cutValue } from "../tools/exec/output.js";
import { jsonBytes } from "../tools/fit.js";
import type { Outcome } from "../tools/invoke.js";
import { saveOutput } from "../workspace/runs/output-files.js";

/** Common clients refuse more. The rest of 100 KB is for the message around the result. */
const MAX_RESULT_BYTES = 99_000;

/** Limits that keep ordinary results within that. Base64 adds a third to a file. */
export const LIMITS = { execOutput: { maxBytes: 20 * 1024 }, read: { maxModelBytes: 68 * 1024 } };

/** So little text fits even if it is escaped twice: for the model's JSON, and for the message. */
export const SAFE_TEXT_BYTES = 12 * 1024;

export const fits = (result: CallToolResult) => jsonBytes(result) <= MAX_RESULT_BYTES;

export function resultOf({ view, output }: Outcome): CallToolResult {
  const { exitCode = 0, path = "" } = Object(output);
  return { content: contentOf(view, path), isError: view.type === "error" || exitCode !== 0 };
}

/** The start of a result that does not fit, with the name of a file in `fs` that has all of it. */
export async function shortened(outcome: Outcome, fs: object): Promise<CallToolResult> {
  const { view } = outcome;
  const save = (text: string) => saveOutput(fs, "mcp", randomUUID(), "result", text);
  const text = await cutValue(
    view.type === "json" ? (view.value as never) : view.text,
    SAFE_TEXT_BYTES,
    save,
  );
  return {
    ...resultOf(outcome),
    content: [{ type: "text", text: text ?? "The result is too large to send." }],
  };
}

/** `path` names the file that an attachment came from. */
function contentOf(view: ModelView, path: string): CallToolResult["content"] {
  if (view.type === "json") return [{ type: "text", text: JSON.stringify(view.value) }];
  const line = { type: "text", text: view.text } as const;
  if (view.type !== "media") return [line];
  const { data, mediaType: mimeType } = view;
  if (view.kind === "image") return [line, { type: "image", data, mimeType }];
  // Not `file:`, which a client might look for on the host.
  const uri = `workcell://${pathToFileURL(path).pathname}`;
  return [line, { type: "resource", resource: { uri, mimeType, blob: data } }];
}
