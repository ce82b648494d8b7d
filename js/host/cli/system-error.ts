import { getSystemErrorMap } from "node:util";
import { messageOf } from "../base/errors.js";

/** The cause without Node's code, call and path around it: "permission denied". */
export function causeOf(error: unknown): string {
  return getSystemErrorMap().get((error as NodeJS.ErrnoException).errno ?? 0)?.[1] ?? messageOf(error);
}
