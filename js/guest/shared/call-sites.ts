// The calls that are under way, as V8 describes them.

export interface CallSite {
  getFileName(): string | null | undefined;
  getFunctionName(): string | null;
  getLineNumber(): number | null;
  getColumnNumber(): number | null;
}

/** Innermost first, from the caller of `callee`. Empty if the guest has frozen `Error`. */
export function callSites(callee: object, limit: number): CallSite[] {
  const hooks = Error as unknown as {
    prepareStackTrace?: unknown;
    stackTraceLimit?: unknown;
    captureStackTrace(holder: object, callee: object): void;
  };
  const { prepareStackTrace, stackTraceLimit } = hooks;
  if (!Reflect.set(hooks, "prepareStackTrace", (_: unknown, sites: CallSite[]) => sites)) return [];
  try {
    Reflect.set(hooks, "stackTraceLimit", limit);
    const holder: { stack?: unknown } = {};
    hooks.captureStackTrace(holder, callee);
    return Array.isArray(holder.stack) ? holder.stack : [];
  } finally {
    hooks.prepareStackTrace = prepareStackTrace;
    Reflect.set(hooks, "stackTraceLimit", stackTraceLimit);
  }
}
