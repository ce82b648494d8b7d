import type { ArtifactsClient } from "../artifacts/types.js";
import { checkOptionNames } from "../base/validate.js";
import { artifactsFor } from "./clients/artifacts.js";
import { gitNotConfigured, unconfiguredGit } from "./clients/git.js";
import type { AssetsClient, GitClient } from "./clients/types.js";
import { observedFs } from "./fs/observed.js";
import type { WorkspaceFs } from "./fs/types.js";
import { fillMounts } from "./mounts/fill.js";
import { readOnlyRoots, resolveMounts } from "./mounts/resolve.js";
import type { Mount } from "./mounts/types.js";
import { noopObserver, type WorkspaceObserver } from "./observer.js";
import { checkWorkspaceOptions, type WorkspaceOptions } from "./options.js";
import type { Backend, ModuleHost } from "./runs/backend-types.js";
import { Connections, closedError, registerBackends } from "./runs/connections.js";
import { outputSettings } from "./runs/options.js";
import { OutputFiles } from "./runs/output-files.js";
import { createRuntime } from "./runs/runtime.js";
import type { WorkspaceRuntime } from "./runs/types.js";
import { Storage } from "./storage.js";

/** A file tree in SQLite, and the backends that run source text against it. */
export class Workspace implements AsyncDisposable {
  /** The file tree. It needs no backend and no `ready()`. */
  readonly fs: WorkspaceFs;
  /** Starts runs and finds them again. */
  readonly runtime: WorkspaceRuntime;
  /** The `sessionId` option, or `""`. */
  readonly sessionId: string;
  /** The `observer` option, or `noopObserver`. */
  readonly observer: WorkspaceObserver;
  /** Always an object. Without the `artifacts` option, its methods fail with `ENOCONFIG`. */
  readonly artifacts: ArtifactsClient;
  /** The client from the `assets` option. */
  readonly assets: AssetsClient | undefined;

  readonly #storage: Storage;
  readonly #connections: Connections;
  readonly #outputFiles: OutputFiles | undefined;
  readonly #mounts: ReadonlyMap<string, Mount>;
  readonly #createGit: (() => GitClient) | undefined;
  #git: GitClient | undefined;
  #filling: Promise<void> | undefined;

  /** Opens or creates the database. Connects no backend. */
  constructor(options: WorkspaceOptions = {}) {
    // Whatever can be refused comes before the storage is opened, so that a refusal holds no file.
    checkWorkspaceOptions(options);
    const { git, defaultGitIdentity: defaultIdentity, assets } = options;
    const backends = registerBackends(options.backends);
    const output = outputSettings(options.output);
    this.sessionId = options.sessionId ?? "";
    this.observer = options.observer ?? noopObserver;
    this.artifacts = artifactsFor(options.artifacts, options.sessionId);
    this.#createGit = git && (() => git({ ws: this, defaultIdentity }));
    this.#mounts = resolveMounts(options.mounts, this.sessionId);

    const storage = new Storage({
      // SQLite's own name for no file, which nobody means as the name of one.
      path: options.storage === ":memory:" ? undefined : options.storage,
      durability: options.durability ?? "normal",
      now: options.now,
    });
    this.#storage = storage;
    this.fs =
      this.observer === noopObserver ? storage.fs : storage.wrappedFs((fs) => observedFs(fs, this.observer));
    this.#outputFiles = output && new OutputFiles(storage.fs, output);
    this.#connections = new Connections(backends, this.observer, {
      hostFor: (backend) => this.#hostFor(backend),
      release: () => this.#release(),
    });
    this.runtime = createRuntime(this.#connections, this.observer, this.#outputFiles);
    try {
      storage.protect(readOnlyRoots(this.#mounts));
      this.assets = typeof assets === "function" ? assets(this) : assets;
    } catch (error) {
      // The caller gets no object to close, and the first error is the one to report.
      storage.release().catch(() => {});
      throw error;
    }
  }

  /** The git client, built on first use. Throws without the `git` option. */
  get git(): GitClient {
    if (!this.#createGit) throw gitNotConfigured();
    this.#git ??= this.#createGit();
    return this.#git;
  }

  /** A new map of the mounts, by root. */
  mounts(): Map<string, Mount> {
    return new Map(this.#mounts);
  }

  /** Fills the mounts. Concurrent calls share one pass, and the call after a failed pass tries again. */
  ensureMountsIndexed(): Promise<void> {
    this.#filling ??= fillMounts(this.#storage, this.#mounts).catch((error: unknown) => {
      this.#filling = undefined;
      throw error;
    });
    return this.#filling;
  }

  /** Fills the mounts, then connects the backend with this id, or all backends, or by default none. */
  async ready(which?: string | { all?: boolean }): Promise<void> {
    const connections = this.#connections;
    let backends: readonly Backend[] = [];
    if (typeof which === "string") backends = [connections.select(which)];
    else if (which !== undefined) {
      checkOptionNames("ready", which, ["all"]);
      if (which.all) backends = connections.backends;
    }
    const { closeCount } = connections;
    await this.ensureMountsIndexed();
    if (backends[0] && connections.closeCount !== closeCount) throw closedError(backends[0]);
    await Promise.all(backends.map((backend) => connections.connect(backend)));
  }

  /**
   * Closes the backends, waits for their runs to settle and gives up the storage file.
   * The data stays, and a call made after this has resolved opens the workspace again.
   */
  close(): Promise<void> {
    return this.#connections.close();
  }

  /** `close()`, for `await using`. */
  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  async #release(): Promise<void> {
    const filling = this.#filling;
    // Work that went on after the release would open the file again.
    await Promise.allSettled([filling, this.#outputFiles?.settle()]);
    // Another workspace may fill the mounts differently before this one is used again.
    if (this.#filling === filling) this.#filling = undefined;
    await this.#storage.release();
  }

  #hostFor(backend: Backend): ModuleHost {
    const standIn = this.#createGit ? undefined : unconfiguredGit();
    const git = () => standIn ?? this.git;
    const host = {
      fs: this.#storage.fs,
      get git() {
        return git();
      },
      artifacts: this.artifacts,
    } as ModuleHost;
    if (backend.protocol !== "module") return host;
    return Object.assign(host, { runtime: this.runtime }, this.assets && { assets: this.assets });
  }
}
