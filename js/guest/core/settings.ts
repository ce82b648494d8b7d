/** The guest's listeners on `process`. Those that give a boolean say whether one has dealt with it. */
export interface ProcessListeners {
  uncaught(thrown: unknown, isRejection: boolean): boolean;
  rejection(reason: unknown, promise: Promise<unknown>): boolean;
  beforeExit(): void;
  /** Only the first call does anything. */
  emitExit(): void;
}

/** What the run was started with. The limits only spare useless work: the gate enforces them. */
export const settings = {
  __proto__: null,
  entry: "",
  profile: "node" as "node" | "workers",
  hasNodeModules: true,
  isWorker: false,
  /** A worker of `node:worker_threads`. */
  isThread: false,
  /** A worker may deal with an uncaught exception itself, and gives true if it has. */
  intercept: undefined as ((thrown: unknown, isRejection: boolean) => boolean) | undefined,
  /** Only the top agent and threads of the `"node"` profile have them, once they have used `process` as an emitter. */
  listeners: undefined as ProcessListeners | undefined,
  /** Whether en-US has to be asked for, because it is not the engine's default. */
  setsLocale: false,
  /** Set when the engine's time zone or locale is not the run's. */
  withDefaults: undefined as typeof import("../web/intl/region.js").withDefaults | undefined,
  /** Whether a function is one that the guest must not find in a stack trace. */
  isHidden: undefined as ((callee: object) => boolean) | undefined,
  /** The names that `node:vm` has given to scripts. */
  scriptNames: undefined as Record<string, true | undefined> | undefined,
  /** Set for a run that has a journal: when it started, in epoch milliseconds. */
  startedAt: undefined as number | undefined,
  /** Set if this isolate has loaded units while it waited for its run. */
  ahead: undefined as typeof import("../shared/ahead.js").ahead | undefined,
  umask: 0o022,
  maxResultBytes: 0,
  maxCallBytes: 0,
  maxFileCallBytes: 0,
  maxStdioBytes: 0,
  maxMemoryBytes: Number.POSITIVE_INFINITY,
  /** Whether this isolate has seen a resizable or growable buffer. */
  hasGrowableBuffers: false,
  /** `process.exitCode`, the one that the guest sets. */
  exitCode: undefined as number | undefined,
};
