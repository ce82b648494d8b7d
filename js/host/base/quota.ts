import { codedError } from "./errors.js";

const REFUSAL = /EDQUOT: the workspace's files would exceed \d+ bytes.*/;

/** Throws if the text of a failure tells of the quota, since that fails a run whichever way it is met. */
export function throwIfOverQuota(failure: string): void {
  const [refusal] = REFUSAL.exec(failure) ?? [];
  if (refusal) throw codedError("EDQUOT", refusal);
}
