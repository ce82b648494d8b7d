// Turns what the client throws into workcell's codes, in words that show no secret.

import { type CodedError, codedError, codeOf, hasCode, messageOf } from "../../base/errors.js";
import type { Settings, Target } from "./options.js";

export const STREAM_ENDED = "the connection ended before the answer";

/** 404 is an expired session, for which many servers say 400. The others are a proxy's word for a lost server. */
const LOST_STATUSES = [400, 404, 410, 502, 503, 504];
const SHOWN_STDERR = 2000;
/** Hiding a shorter value, such as "1", would only garble the text. */
const MIN_SECRET_LENGTH = 4;

const statusOf = (error: unknown) => (error as { status?: number } | undefined)?.status;

export const isTimeout = (error: unknown) => hasCode(error, "REQUEST_TIMEOUT");

/** Whether the server answered with a JSON-RPC error. */
export const isRefusal = (error: unknown) => typeof codeOf(error) === "number";

export function isLoss(error: unknown): boolean {
  const status = statusOf(error);
  if (status !== undefined) return LOST_STATUSES.includes(status);
  const message = messageOf(error);
  if (message.endsWith(STREAM_ENDED) || hasCode(error, "CONNECTION_CLOSED", "NOT_CONNECTED")) return true;
  // The last two are how `fetch` reports a failure of the network.
  return !isRefusal(error) && ["Not connected", "fetch failed", "terminated"].includes(message);
}

export const closed = () => codedError("ECLOSED", "The MCP server's module was closed with closeMcpServer.");

export function callFailure(tool: string, error: unknown, { target, timeoutMs }: Settings): CodedError {
  if (isTimeout(error)) {
    return codedError("ETIMEDOUT", `The tool "${tool}" gave no answer or progress in ${timeoutMs} ms.`);
  }
  const reason = reasonOf(error, target);
  if (!isLoss(error)) return codedError("ERR_TOOL_FAILED", `The tool "${tool}" failed: ${reason}`);
  const message = `The MCP server was lost (${reason}). The call of "${tool}" may have had its effect, and was not sent again.`;
  return codedError("ECONNRESET", message);
}

/** For a guest, which is told nothing of the command, the address or the server's stderr. */
export function reconnectFailure(tool: string, error: unknown, target: Target): CodedError {
  const reason = target.kind === "command" ? "it did not start again" : reasonOf(error, target);
  return codedError("ECONNRESET", `The MCP server is lost (${reason}), so "${tool}" was not called.`);
}

export function startFailure(error: unknown, target: Target, stderr: string): CodedError {
  const tail = withoutSecrets(stderr, target).trim().slice(-SHOWN_STDERR);
  const message = `Could not connect to ${nameOf(target)}: ${startReason(error, target)}`;
  return codedError("ERR_MCP_CONNECT", tail ? `${message}\nIts stderr ends with:\n${tail}` : message);
}

function startReason(error: unknown, target: Target): string {
  if (target.kind !== "command") return reasonOf(error, target);
  if (hasCode(error, "ENOENT")) return "there is no such command. Its arguments belong in args.";
  return isLoss(error) ? "it exited before it answered." : reasonOf(error, target);
}

function nameOf(target: Target): string {
  if (target.kind === "client") return "the client's MCP server";
  // Some services put a key in the path or the query.
  return target.kind === "url"
    ? `the MCP server at ${target.url.origin}`
    : `the MCP server "${target.command}"`;
}

function reasonOf(error: unknown, target: Target): string {
  const status = statusOf(error);
  // The body is left out, since an error page may repeat the request's headers.
  if (status !== undefined) return `HTTP status ${status}`;
  const cause = codeOf((error as Error | undefined)?.cause);
  return withoutSecrets(messageOf(error), target) + (typeof cause === "string" ? `, ${cause}` : "");
}

/** Puts the name of a header or variable in place of its value, or of the token after a scheme such as "Bearer". */
function withoutSecrets(text: string, target: Target): string {
  if (target.kind === "client") return text;
  return Object.entries(target.kind === "url" ? target.headers : target.env)
    .map(([name, value]) => [name, value.trim().replace(/^\w+ +(?=\S+$)/, "")] as const)
    .filter(([, secret]) => secret.length >= MIN_SECRET_LENGTH)
    .sort(([, a], [, b]) => b.length - a.length)
    .reduce((shown, [name, secret]) => shown.split(secret).join(`[${name}]`), text);
}
