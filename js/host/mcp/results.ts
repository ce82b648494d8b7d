import { pathToFileURL } from "node:url";
import type { CallToolResult } from "@modelcontextprotocol/server";
import type { ModelView } from "../tools/definition.js";

/** The official clients hang up on a message of over 10 MiB. */
const MAX_RESULT_BYTES = 8 * 1024 * 1024;

const failure = (text: string): CallToolResult => ({ content: [{ type: "text", text }], isError: true });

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

/** `path` names the file that an attachment came from. */
export function resultOf(view: ModelView, path: string): CallToolResult {
  const result = { content: contentOf(view, path), isError: view.type === "error" };
  const bytes = Buffer.byteLength(JSON.stringify(result));
  if (bytes <= MAX_RESULT_BYTES) return result;
  return failure(
    `The result is too large to send (${bytes} bytes, over ${MAX_RESULT_BYTES}). Ask for less at a time.`,
  );
}
