import { intrinsic, op } from "../../core/index.js";

const chargeTo = intrinsic("chargeTo");

/** Counts memory outside the heap against the ceiling until `owner` is collected. Throws if it does not fit. */
export function charge<Owner extends object>(owner: Owner, bytes: number): Owner {
  if (!chargeTo(owner, bytes)) op("memory.refuse");
  return owner;
}
