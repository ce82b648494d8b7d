import { type CodedError, codedError, messageOf } from "../base/errors.js";

/** When each address of a host name has failed, Node's error has no message of its own. */
const reasonOf = (error: unknown): string =>
  messageOf(error) || ((error as AggregateError).errors ?? []).map(messageOf).join(", ");

function caused(error: CodedError, cause: unknown): CodedError {
  if (cause === undefined) return error;
  error.message += ` The last failure was: ${reasonOf(cause)}`;
  return Object.defineProperty(error, "cause", { value: cause, configurable: true, writable: true });
}

export function ownerLost(cause?: unknown): CodedError {
  const message = "The workspace's owner or the database went away. A change is there whole, or not at all.";
  return caused(codedError("ERR_OWNER_LOST", message), cause);
}

export function unavailable(cause?: unknown): CodedError {
  const message =
    "Neither the database nor the workspace's owner could be reached in time. Nothing happened.";
  return caused(codedError("ERR_CLUSTER_UNAVAILABLE", message), cause);
}

export const misconfigured = (message: string, cause?: unknown) =>
  caused(codedError("ERR_CLUSTER_CONFIG", message), cause);

export const clusterClosed = () => codedError("ECLOSED", "The cluster was closed.");

export const damaged = (problem: string) =>
  codedError("ERR_STORAGE_DAMAGED", `The workspace's history is damaged: ${problem}.`);

export const tooNew = (what: string, found: number, known: number) =>
  codedError(
    "ERR_STORAGE_VERSION",
    `${what} has the newer version ${found}, and this workcell knows ${known}.`,
  );

/** Trying again may help. It never reaches the application but as a `cause`. */
export class Unreachable extends Error {
  constructor(cause: unknown) {
    super(reasonOf(cause), { cause });
  }
}

/** The cause when a node has answered, but is not the owner any more. */
export const MOVED = "the workspace is moving to another node";

/** For work in the background, which has no caller to tell. */
export function report(what: string): (error: unknown) => void {
  return (error) => {
    if (!(error instanceof Unreachable)) console.error(`workcell: ${what} failed: ${messageOf(error)}`);
  };
}
