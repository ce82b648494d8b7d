import { ErrorEvent } from "../events.js";

const FIRST_FRAME = /^ {4}at (?:.*? \()?(?:async )?(.+):(\d+):(\d+)\)?$/m;

/** Where a syntax error's message says that it is. */
const QUOTED_PLACE = /\((\/.+):(\d+):(\d+)\)/;

function textOf(read: () => unknown): string {
  try {
    return `${read() ?? ""}`;
  } catch {
    return "";
  }
}

/** A cancelable event for what was thrown, placed at the first frame of its stack. */
export function errorEventFor(error: unknown, fallbackFile: string) {
  const fields = error as Partial<Error> | undefined;
  const message = textOf(() => fields?.message ?? error);
  const place =
    QUOTED_PLACE.exec(fields?.name === "SyntaxError" ? message : "") ??
    FIRST_FRAME.exec(textOf(() => fields?.stack));
  const [, filename = fallbackFile, line = 0, column = 0] = place ?? [];
  return new ErrorEvent("error", {
    cancelable: true,
    error,
    message,
    filename,
    lineno: +line,
    colno: +column,
  });
}
