import type { ExecHandle } from "../../workspace/runs/types.js";

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;
const CANCELLED = 130;
const FLUSH_MS = 1000;

/**
 * Passes this process's signals to a run. A guest that may handle them gets the first, and any other
 * cancels it. Gives the function that stops listening.
 */
export function forwardSignals(
  starting: Promise<Pick<ExecHandle, "kill">>,
  guestMayHandle: boolean,
): () => void {
  let isGuestsTurn = guestMayHandle;
  const listener = async (signal: (typeof SIGNALS)[number]) => {
    const cancels = !isGuestsTurn;
    isGuestsTurn = false;
    // A run that did not start, or whose storage fails, is reported by whoever awaits it.
    await starting.then((run) => run.kill(cancels ? undefined : signal)).catch(() => {});
    // A reader that has stalled must not keep a cancelled command alive.
    if (cancels) setTimeout(() => process.exit(CANCELLED), FLUSH_MS).unref();
  };
  for (const signal of SIGNALS) process.on(signal, listener);
  return () => {
    for (const signal of SIGNALS) process.off(signal, listener);
  };
}
