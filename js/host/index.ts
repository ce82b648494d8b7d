// First, so that a bundle which cannot work says why.
import "./native/addon.js";
import { artifactsFor } from "./artifacts/member.js";
import { provideArtifacts } from "./workspace/workspace.js";

provideArtifacts(artifactsFor);

export { WorkerJavaScriptBackend } from "./backends/javascript/backend.js";
export { defineFunction, type FunctionDefinition } from "./backends/javascript/functions/define.js";
export type { Schema, SchemaValue, StandardSchema } from "./backends/javascript/functions/schema.js";
export type { JsonSchema } from "./backends/javascript/functions/signature.js";
export type {
  CredentialHeaders,
  CredentialRequest,
  Egress,
  FetchCredential,
  Gateway,
  HostCallContext,
  HostFunction,
  HostModule,
  HostModuleFactory,
  HostModuleServices,
  LentPackages,
  WorkerJavaScriptBackendOptions,
} from "./backends/javascript/types.js";
export { unsafeToRepeat } from "./backends/javascript/waiting.js";
export { WORKSPACE_ROOT } from "./base/paths.js";
export { type ShellValue, sh, shellQuote } from "./base/shell.js";
export { type FileStat, type FileStore, type ToolWorkspace, WorkspaceFileStore } from "./tools/store.js";
export type * from "./workspace/checkpoints/types.js";
export type * from "./workspace/clients/artifacts.js";
export type { AssetsClient, ShareOptions } from "./workspace/clients/assets.js";
export type {
  GitClient,
  GitCliResult,
  GitCommit,
  GitDiffSummaryEntry,
  GitFetchResult,
  GitIdentity,
  GitMergeResult,
  GitObject,
  GitPerson,
  GitPushResult,
  GitStatusEntry,
  GitTreeEntry,
} from "./workspace/clients/git.js";
export type {
  Dirent,
  FindEntry,
  FindOptions,
  GrepOptions,
  Match,
  MkdirOptions,
  ReaddirOptions,
  ReadFileOptions,
  RmOptions,
  Stat,
  WorkspaceFs,
  WorkspaceFsError,
  WriteFileContent,
  WriteFileOptions,
} from "./workspace/fs/types.js";
export type { BundleFile, BundleFilter } from "./workspace/mounts/bundle-entries.js";
export { type BucketBinding, R2Bucket, type R2BucketOptions } from "./workspace/mounts/r2-bucket.js";
export type { Mount, MountFactory, MountMode, MountWriter } from "./workspace/mounts/types.js";
export {
  type BundleFiles,
  type BundleSource,
  WorkerBundle,
  type WorkerBundleOptions,
} from "./workspace/mounts/worker-bundle.js";
export {
  noopObserver,
  type SpanAttributes,
  type SpanValue,
  type WorkspaceObserver,
  type WorkspaceSpan,
} from "./workspace/observer.js";
export type {
  Backend,
  BackendEvent,
  CommandBackend,
  CommandHandle,
  CommandHost,
  CommandInput,
  Envelope,
  ExecInput,
  ModuleBackend,
  ModuleHandle,
  ModuleHost,
  RunControl,
  SyncOutcome,
} from "./workspace/runs/backend-types.js";
export type {
  BackendInfo,
  BackendSelector,
  CommitMode,
  ExecEvent,
  ExecHandle,
  ExecOptions,
  ExecResult,
  ExecSource,
  ExitEvent,
  GetExecOptions,
  InterruptPolicy,
  JsonValue,
  KillOptions,
  KillSignal,
  LoggedCall,
  OutputEvent,
  OutputLimits,
  PendingCall,
  Permission,
  RunError,
  SkippedChange,
  StdinStream,
  SyncStatus,
  TruncatedStream,
  Truncation,
  Usage,
  WorkspaceOutputOptions,
  WorkspaceRuntime,
} from "./workspace/runs/types.js";
export type { GitClientFactory, WorkspaceOptions } from "./workspace/workspace.js";
export { Workspace } from "./workspace/workspace.js";
