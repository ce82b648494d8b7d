import type { ArtifactsOptions } from "../artifacts/types.js";
import { checkChoice, checkOptionNames, checkType, invalid, isObject } from "../base/validate.js";
import type { AssetsClient, GitClient, GitIdentity } from "./clients/types.js";
import type { Mount, MountFactory } from "./mounts/types.js";
import type { WorkspaceObserver } from "./observer.js";
import type { Backend } from "./runs/backend-types.js";
import type { WorkspaceOutputOptions } from "./runs/types.js";
import type { Workspace } from "./workspace.js";

/** Builds the git client of a workspace. */
export type GitClientFactory = (context: {
  ws: Workspace;
  defaultIdentity: GitIdentity | undefined;
}) => GitClient;

/** The options of `new Workspace()`. An unknown one throws. */
export interface WorkspaceOptions {
  /** The path of a SQLite file, which is created if it is missing. By default the data lives in memory. */
  storage?: string;
  /** With `"full"`, each write is synced to disk before it resolves. Defaults to `"normal"`. */
  durability?: "normal" | "full";
  /** What runs source text. The first one is the default. */
  backends?: readonly Backend[];
  /** The clock for `mtime`, in epoch milliseconds. Timeouts and retention use the real one. */
  now?: () => number;
  /** Names this workspace to mount factories and clients. */
  sessionId?: string;
  /** Content that `ready()` copies into the tree, by the absolute path of its root. */
  mounts?: Readonly<Record<string, Mount | MountFactory>>;
  /** Receives a span for each operation. */
  observer?: WorkspaceObserver;
  /** Called once, when `workspace.git` is first used. */
  git?: GitClientFactory;
  /** Handed to the `git` factory. */
  defaultGitIdentity?: GitIdentity;
  /** A client, or a function that the constructor calls last to get one. */
  assets?: AssetsClient | ((workspace: Workspace) => AssetsClient);
  artifacts?: ArtifactsOptions;
  /** How much output `result()` holds, and where the rest goes. `false` keeps all of it, for every run. */
  output?: WorkspaceOutputOptions | false;
  /** Accepted for code written for `@cloudflare/computer`, and ignored. */
  syncTelemetry?: unknown;
  /** Accepted for code written for `@cloudflare/computer`, and ignored. */
  syncTelemetryEnabled?: unknown;
}

const NAMES: readonly (keyof WorkspaceOptions)[] = [
  "storage",
  "durability",
  "backends",
  "now",
  "sessionId",
  "mounts",
  "observer",
  "git",
  "defaultGitIdentity",
  "assets",
  "artifacts",
  "output",
  "syncTelemetry",
  "syncTelemetryEnabled",
];

/** Checks all but `backends`, `mounts` and `output`, which their own modules check. */
export function checkWorkspaceOptions(options: WorkspaceOptions): void {
  checkOptionNames("Workspace", options, NAMES);
  const { storage, observer, defaultGitIdentity: identity, assets, artifacts } = options;
  if (storage !== undefined && (typeof storage !== "string" || storage === "")) {
    throw invalid("storage", "the path of a SQLite file", storage);
  }
  checkChoice("durability", options.durability, ["normal", "full"]);
  checkType("now", options.now, "function");
  checkType("sessionId", options.sessionId, "string");
  checkType("git", options.git, "function");
  if (observer !== undefined && typeof observer?.span !== "function") {
    throw invalid("observer", "an object with a span method", observer);
  }
  if (identity !== undefined && (typeof identity?.name !== "string" || typeof identity.email !== "string")) {
    throw invalid("defaultGitIdentity", "{ name, email }, both strings", identity);
  }
  if (assets !== undefined && typeof assets !== "function" && typeof assets?.share !== "function") {
    throw invalid("assets", "an object with a share method, or a function that returns one", assets);
  }
  if (artifacts !== undefined) {
    checkOptionNames("artifacts", artifacts, ["binding", "sessionId"]);
    if (!isObject(artifacts.binding)) throw invalid("artifacts.binding", "an object", artifacts.binding);
    checkType("artifacts.sessionId", artifacts.sessionId ?? undefined, "string");
  }
}
