import { codedError } from "../../base/errors.js";

/** An error as the addon describes it. */
export interface Failure {
  code: string;
  message: string;
  path: string | null;
}

export function fsError(code: string, message: string, path: string | undefined): Error {
  const error = new Error(message);
  // Not enumerable, like the name of any other error.
  Object.defineProperty(error, "name", { value: "WorkspaceFsError", writable: true, configurable: true });
  return Object.assign(error, { code, path });
}

export function toError({ code, message, path }: Failure): Error {
  if (code === "ERR_INVALID_PATTERN") return codedError(code, message, TypeError);
  return fsError(code, message, path ?? undefined);
}
