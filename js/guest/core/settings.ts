/** What the run was started with. The limits only spare useless work: the gate enforces them. */
export const settings = {
  __proto__: null,
  entry: "",
  profile: "node" as "node" | "workers",
  hasNodeModules: true,
  isWorker: false,
  /** A worker may deal with an uncaught exception itself, and gives true if it has. */
  intercept: undefined as ((thrown: unknown) => boolean) | undefined,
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
