// Something held until it is disposed of, by `using` or by hand.

import { apply } from "../core/index.js";

/** Calls `close` once, by either name. */
export function scopeOf(close: () => void) {
  let isOpen = true;
  const dispose = () => {
    if (!isOpen) return;
    isOpen = false;
    close();
  };
  return { dispose, [Symbol.dispose]: dispose };
}

export function runInScope(
  scope: { dispose(): void },
  fn: (...args: never[]) => unknown,
  thisArg: unknown,
  args: unknown[],
) {
  try {
    return apply(fn, thisArg, args) as unknown;
  } finally {
    scope.dispose();
  }
}
