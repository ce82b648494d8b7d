export { WorkerShellBackend } from "./backend.js";
export type {
  ShellCommand,
  ShellCommandContext,
  ShellCommandResult,
  WorkerShellBackendOptions,
} from "./types.js";
