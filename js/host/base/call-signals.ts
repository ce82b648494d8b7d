// Carries a host call's signal through interfaces that have no place for one, and that applications implement too.

const signals = new WeakMap<object, AbortSignal>();

/** Has whatever of ours receives `argument` stop when `signal` aborts. */
export function withSignal<Argument extends object>(argument: Argument, signal: AbortSignal | undefined) {
  if (signal) signals.set(argument, signal);
  return argument;
}

export function signalOf(argument: object): AbortSignal | undefined {
  return signals.get(argument);
}
