import type { WorkerJavaScriptBackendOptions } from "../../backends/javascript/types.js";

export const MIB = 1024 * 1024;

/** The backend's defaults suit a server with many runs. Here there is one, and no flag to raise these. */
export const LIMITS = {
  maxSourceBytes: 16 * MIB,
  maxResultBytes: 16 * MIB,
  maxStdinBytes: 32 * MIB,
  maxStdioBytes: 32 * MIB,
  maxCapabilityBytes: 32 * MIB,
  maxCapabilityRequestBytes: 1024 * MIB,
  maxCapabilityResponseBytes: 1024 * MIB,
  maxCapabilityCalls: 1_000_000,
  maxDirectoryEntries: 100_000,
  maxModules: 1024,
} satisfies WorkerJavaScriptBackendOptions;
