import { type CodedError, codedError, codeOf } from "../../base/errors.js";
import { textOf } from "./xml.js";

/** `status` and `reason` are what the service answered, if it did. */
export type S3Error = CodedError & { status?: number; reason?: string };

export function s3Error(action: string, why: string, details?: object): S3Error {
  return Object.assign(codedError("ERR_S3", `S3 could not ${action}: ${why}.`), details);
}

/** Only the answer's code is kept. The rest can quote credentials, and guests read these messages. */
export function refusal(action: string, status: number, xml: string): S3Error {
  const reason = textOf(xml, "Code")?.match(/^[\w.]{1,64}$/)?.[0];
  const why = `it answered ${status} ${reason ?? "with something other than S3's XML"}`;
  return s3Error(action, why, { status, reason });
}

export function connectionError(action: string, cause: unknown): S3Error {
  const code = codeOf(cause);
  return s3Error(action, `the connection failed${code ? ` with ${code}` : ""}`, { cause });
}
