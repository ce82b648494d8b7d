import { guestCallOf } from "../../base/guest-call.js";
import { invalid } from "../../base/validate.js";
import { awaited } from "../../native/failure.js";
import type { Search } from "../../native/generated.js";
import { unlessAborted } from "../runs/abort.js";
import type { Calls } from "./calls.js";
import type { FindOptions } from "./types.js";

/** Makes a `find` or a `grep`. One that a model asked for keeps none of the application's calls waiting. */
export async function runSearch<Result>(
  calls: Calls,
  search: Search,
  options: FindOptions | undefined,
): Promise<Result> {
  const signal = options?.signal ?? undefined;
  if (signal !== undefined && typeof signal.addEventListener !== "function") {
    throw invalid("signal", "an AbortSignal", signal);
  }
  if (signal?.aborted) throw signal.reason;
  const result: Promise<Result> =
    options && guestCallOf(options)
      ? calls.aside(async () => JSON.parse(await awaited(search.start())))
      : calls.value(() => search.queue());
  try {
    return await unlessAborted(result, signal);
  } finally {
    search.cancel();
  }
}
