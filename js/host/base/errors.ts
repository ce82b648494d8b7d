/** An error whose `code` is stable, so that callers need not read its message. */
export type CodedError = Error & { code: string };

export function codedError(
  code: string,
  message: string,
  Class: new (message: string) => Error = Error,
): CodedError {
  return Object.assign(new Class(message), { code });
}

/** The message of whatever was thrown. `instanceof` would miss the errors of another realm. */
export function messageOf(thrown: unknown): string {
  const message = (thrown as { message?: unknown } | null | undefined)?.message;
  if (typeof message === "string") return message;
  try {
    return String(thrown);
  } catch {
    return Object.prototype.toString.call(thrown);
  }
}

export function codeOf(thrown: unknown): unknown {
  return (thrown as { code?: unknown } | null | undefined)?.code;
}

export function hasCode(thrown: unknown, ...codes: string[]): boolean {
  return codes.includes(codeOf(thrown) as string);
}

/** For `catch`: turns the failures with these codes into `undefined`. */
export function ignoring(...codes: string[]): (error: unknown) => undefined {
  return (error) => {
    if (!hasCode(error, ...codes)) throw error;
  };
}

/** The cause without Node's code, call and path around it: "permission denied". */
export function causeOf(error: unknown): string {
  // Not imported above, since this file must load in a bundle that has no `require`, in order to say so.
  const { getSystemErrorMap }: typeof import("node:util") = require("node:util");
  return getSystemErrorMap().get((error as NodeJS.ErrnoException).errno ?? 0)?.[1] ?? messageOf(error);
}
