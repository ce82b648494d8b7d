import "./addon/require-check.js";

export type * from "./artifacts/types.js";
export { WorkerJavaScriptBackend } from "./backends/worker-javascript/backend.js";
export type * from "./backends/worker-javascript/types.js";
export type {
  AssetsClient,
  GitClient,
  GitIdentity,
  ShareOptions,
} from "./clients/types.js";
export type * from "./fs/types.js";
export type { BundleFile, BundleFilter } from "./mounts/bundle-entries.js";
export { type BucketBinding, R2Bucket, type R2BucketOptions } from "./mounts/r2-bucket.js";
export type * from "./mounts/types.js";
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
export type * from "./runtime/types.js";
export { type ShellValue, sh, shellQuote } from "./shell.js";
export { Workspace } from "./workspace.js";
export type { GitClientFactory, WorkspaceOptions } from "./workspace-options.js";
