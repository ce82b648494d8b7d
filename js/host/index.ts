// First, so that a bundle which cannot work says why.
import "./addon.js";

export type {
  ArtifactInfo,
  ArtifactRepository,
  ArtifactScope,
  ArtifactSource,
  ArtifactSummary,
  ArtifactsBinding,
  ArtifactsCLIInput,
  ArtifactsCLIResult,
  ArtifactsClient,
  ArtifactsOptions,
  ArtifactToken,
  ArtifactTokenInfo,
  ArtifactTokenList,
  CreateArtifactOptions,
  CreatedArtifact,
  ImportArtifactOptions,
} from "./artifacts/types.js";
export { WorkerJavaScriptBackend } from "./backends/worker-javascript/backend.js";
export type {
  Egress,
  Gateway,
  HostCallContext,
  HostFunction,
  HostModule,
  HostModuleFactory,
  HostModuleServices,
  WorkerJavaScriptBackendOptions,
} from "./backends/worker-javascript/types.js";
export type {
  AssetsClient,
  GitClient,
  GitIdentity,
  ShareOptions,
} from "./clients/types.js";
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
} from "./fs/types.js";
export type {
  GitCliResult,
  GitCommit,
  GitDiffSummaryEntry,
  GitFetchResult,
  GitMergeResult,
  GitObject,
  GitPerson,
  GitPushResult,
  GitStatusEntry,
  GitTreeEntry,
} from "./git/types.js";
export type { BundleFile, BundleFilter } from "./mounts/bundle-entries.js";
export { type BucketBinding, R2Bucket, type R2BucketOptions } from "./mounts/r2-bucket.js";
export type { Mount, MountFactory, MountMode, MountWriter } from "./mounts/types.js";
export {
  type BundleFiles,
  type BundleSource,
  WorkerBundle,
  type WorkerBundleOptions,
} from "./mounts/worker-bundle.js";
export {
  noopObserver,
  type SpanAttributes,
  type SpanValue,
  type WorkspaceObserver,
  type WorkspaceSpan,
} from "./observer.js";
export { WORKSPACE_ROOT } from "./paths.js";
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
} from "./runtime/backend-types.js";
export type {
  BackendInfo,
  BackendSelector,
  ExecEvent,
  ExecHandle,
  ExecOptions,
  ExecResult,
  ExitEvent,
  GetExecOptions,
  JsonValue,
  KillOptions,
  KillSignal,
  OutputEvent,
  OutputLimits,
  Permission,
  RunError,
  SkippedChange,
  SyncStatus,
  TruncatedStream,
  Truncation,
  Usage,
  WorkspaceOutputOptions,
  WorkspaceRuntime,
} from "./runtime/types.js";
export { type ShellValue, sh, shellQuote } from "./shell.js";
export { type FileStat, type FileStore, type ToolWorkspace, WorkspaceFileStore } from "./tools/store.js";
export { Workspace } from "./workspace.js";
export type { GitClientFactory, WorkspaceOptions } from "./workspace-options.js";
