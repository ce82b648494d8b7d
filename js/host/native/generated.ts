// Generated from native/addon by `npm run build`. Do not edit.

/** What the gate tells the application about one run. `native/gate/src/host.rs` has the rules. */
export type Notice =
  | { kind: "refused"; failure: Failure }
  | { kind: "started"; canWrite: boolean }
  | {
      kind: "call";
      call: number;
      module: string;
      name: string;
      args: string;
      deadline: number;
      journaled?: JournaledCall;
    }
  | { kind: "waiting"; call: number; since: number; payload: string }
  | { kind: "suspended" }
  | { kind: "abort"; call: number; reason: Failure }
  | { kind: "events"; events: Events }
  | { kind: "clock" }
  | { kind: "stdinPull" }
  | { kind: "warning"; code: string; message: string }
  | { kind: "fetchOpen"; call: number; head: RequestHead; body?: Buffer }
  | { kind: "fetchCredential"; call: number; index: number; method: string; url: string }
  | { kind: "fetchChunk"; call: number; chunk?: Buffer }
  | { kind: "fetchPull"; call: number }
  | { kind: "fetchClose"; call: number };

export interface JournaledCall {
  number: number;
  /** An earlier attempt began it, so it may have had its effect. */
  isRepeat: boolean;
  /** JSON text of the answer that it has waited for, and on a second line that of its payload. */
  response?: string;
}

export interface RequestHead {
  method: string;
  url: string;
  /** Each name followed by its value. */
  fields: Array<string>;
  isStreamed: boolean;
}

/** Events in order. Their output shares one buffer, since a buffer costs more than the rest of an event. */
export interface Events {
  /** Three numbers for each event: its `seq`, 1 if it is of stderr, and its length. */
  output?: Float64Array;
  bytes?: Buffer;
  exit?: ExitEvent;
}

export interface ExitEvent {
  seq: number;
  /** JSON text, as it is stored. */
  fields: string;
}

export interface BackendOptions {
  id: string;
  root: string;
  modules: Array<[string, ModuleOption]>;
  packages?: PackagesOption;
  /** With those that `access` and `egress` imply. */
  permissions: Array<string>;
  egress: EgressOption;
  allowedPrograms?: Array<string>;
  maxChildren: number;
  profile: Profile;
  allowEval: boolean;
  callLog: boolean;
  nodeModules: boolean;
  /** Sorted. */
  compatibilityFlags: Array<string>;
  maxCpuMs: number;
  maxHostCallMs: number;
  maxMemoryMb: number;
  maxModules: number;
  maxImportDepth: number;
  maxSourceBytes: number;
  maxResultBytes: number;
  maxEnvBytes: number;
  maxStdioBytes: number;
  maxCapabilityBytes: number;
  maxCapabilityCalls: number;
  maxConcurrentCapabilityCalls: number;
  maxCapabilityRequestBytes: number;
  maxCapabilityResponseBytes: number;
  maxDirectoryEntries: number;
  coversFiles: CoversFiles;
  retentionMs: number;
  maxRetainedExecutions: number;
}

export interface PackagesOption {
  names: Array<string>;
  /** An absolute path. */
  from: string;
}

/** Which of the limits on host calls hold for `node:fs` too. */
export interface CoversFiles {
  callBytes: boolean;
  calls: boolean;
  requestBytes: boolean;
  responseBytes: boolean;
}

export type Profile = "node" | "workers" | "shell";

export type ModuleOption =
  { kind: "source"; text: string } | { kind: "object"; exports: Array<string> } | { kind: "factory" };

export type EgressOption =
  | { mode: "none" }
  | { mode: "direct"; allow?: Array<string>; credentialUrls?: Array<string> }
  | { mode: "http-gateway" };

export type Language = "js" | "ts";

/** The time zone and locale that a run has to be given, because the engine's own are others. */
export interface Region {
  timeZone: string;
  setsLocale: boolean;
}

export type Arrival = "direct" | "queued" | "cancelledInQueue";

export type Commit = "always" | "on-success" | "never";

export type OnInterrupt = "fail" | "restart" | "replay";

/** What a run that resumes takes from this process. */
export interface Surroundings {
  arrival: Arrival;
  hostEnv?: Array<[string, string]>;
  /** As for a run with no time zone of its own. */
  region?: Region;
}

export interface ExecRequest {
  id: string;
  source: string;
  /** A workspace file to run in place of `source`. */
  file?: string;
  args?: Array<string>;
  cwd?: string;
  /** JSON text. */
  input: string;
  /** JSON text. */
  env?: string;
  stdin?: Uint8Array;
  streamsStdin: boolean;
  region?: Region;
  timeoutMs: number;
  language?: Language;
  permissions?: Array<string>;
  hostEnv?: Array<[string, string]>;
  commit: Commit;
  onInterrupt: OnInterrupt;
  arrival: Arrival;
}

/** What the call log says of a call that failed with this code. */
export declare function outcomeOfFailure(code?: string | undefined | null): string;

/** The application's answers to one run. */
export declare class Run {
  resolve(call: number, json: string): void;
  reject(
    call: number,
    message: string,
    code?: string | undefined | null,
    path?: string | undefined | null,
  ): void;
  tellTime(epochMs: number): void;
  /** No chunk means the end. */
  stdinChunk(chunk?: Uint8Array | undefined | null): void;
  stdinFailed(message: string, code: string): void;
  /** False if the guest has no handler for it. */
  signal(name: string): boolean;
  /** The tree that it works on, until it ends. `workspace` is the one that runs it. */
  tree(workspace: Workspace): Workspace | null;
  cancel(): void;
  /** Puts a durable run aside, once its calls in flight have drained. */
  suspend(): void;
  /** Makes the call wait. `payload` is JSON text. */
  interrupt(call: number, payload: string): void;
  /** Fails the run, in place of a call that must not be made again. */
  refuseRepeat(call: number): void;
  fetchHead(call: number, status: number, statusText: string, headers: Array<string>): void;
  /** No chunk means the end. */
  fetchChunk(call: number, chunk?: Uint8Array | undefined | null): void;
  /** Each name followed by its value. */
  fetchCredential(call: number, fields: Array<string>): void;
  fetchPull(call: number): void;
  fetchFailed(call: number, message: string, code?: string | undefined | null): void;
  fetchClosed(call: number): void;
}

/** The right to have one run, or a place in the line for it. A Node thread that ends gives up all of its own. */
export declare class Slot {
  isHeld(): boolean;
  /** The wait keeps Node alive. */
  whenHeld(listener: () => void): void;
  release(): void;
}

/** The command that starts a helper process. */
export interface Helper {
  program: string;
  args: Array<string>;
}

export declare class WorkerJavaScriptBackend {
  constructor(options: BackendOptions);
  describe(moduleLines: Array<string>, shell?: string | undefined | null): string;
  /** `built` has the exports of each module that was made for this connection. */
  connect(
    workspace: Workspace,
    built: Array<[string, Array<string>]>,
    helper: Helper,
    usesHelpers: boolean,
    hasShell: boolean,
  ): Connection;
  /** `program` is the shell's executable. */
  connectShell(workspace: Workspace, program: string): Connection;
  /** For a program of workcell's own. `tree` is the workspace's, or that of the run for which it works. */
  connectInternal(
    workspace: Workspace,
    tree: Workspace,
    scope: ViewScope,
    helper: Helper,
    usesHelpers: boolean,
  ): Connection;
}

/** An unfinished run of an earlier process. */
export interface DormantRun {
  id: string;
  isWaiting: boolean;
}

/** What a run needs for its next attempt. It can be used once. */
export declare class Resumption {
  commit(): Commit;
}

export declare class Connection {
  /** The listener is also called with `null`, which is no news. */
  exec(request: ExecRequest, hasClock: boolean, listener: (notice: Notice | null) => void): Run;
  /** Records a durable run that has to queue. It begins as one that resumes does. */
  storeQueued(request: ExecRequest): Promise<undefined>;
  resumption(id: string, evenIfWaiting: boolean): Promise<Resumption | undefined | null>;
  resume(
    resumption: Resumption,
    surroundings: Surroundings,
    hasClock: boolean,
    listener: (notice: Notice | null) => void,
  ): Run;
  /** The same connection, for runs in which these of its modules have these exports. */
  withExports(changing: Array<[string, Array<string>]>): Connection;
  /** The same connection, for a run inside `parent`. */
  within(parent: Run, sharesGateway: boolean): Connection;
  /** `depth` is 0, or one more than that of the run for which this one is started. */
  claimSlot(limit: number, depth: number): Slot;
  /**
   * Node's `randomUUID` would have the first run wait while Node loads its `crypto` module.
   * They come as one text, with commas, since a call for each would be much of what a queued run costs.
   */
  newRunIds(): string;
  recover(): Promise<Array<DormantRun>>;
  resolvePrograms(searchPath: string): Promise<undefined>;
  replay(id: string): Promise<Events>;
  hasRecord(id: string): Promise<boolean>;
  dispose(id: string): Promise<undefined>;
  resolvePath(tree: Workspace, path: string, allowMissing: boolean): Promise<string>;
  close(): void;
}

/** Describes an error, which `errorFrom` then makes in the caller's realm. */
export interface Failure {
  name: string;
  message: string;
  code?: string;
  path?: string;
  /** Those of a conflict. */
  paths?: Array<string>;
}

export declare class HostList {
  /** `option` names the list, if an entry is refused. */
  constructor(option: string, entries: Array<string>);
  /** Whether the URL's host may be looked up. */
  admits(url: string): boolean;
  /** Whether a request for the URL may connect to this address. */
  permits(url: string, address: string): boolean;
}

export interface MirrorOptions {
  /** An existing host directory that stands for the workspace's `/`. Commands must not see its parent. */
  directory: string;
  /** Paths that stay on the command's side. */
  ignore: Array<string>;
  /** Top-level names that belong to the sandbox, and never move either way. */
  reserved: Array<string>;
}

export interface Pulled {
  applied: number;
  skipped: Array<ReadOnlyChange>;
  error?: string;
  /** The code, if a quota or a full disk is among the reasons in `error`. */
  noRoom?: string;
  /** JSON text of a list. */
  changes: string;
  omittedChanges: number;
}

export interface ReadOnlyChange {
  path: string;
  mountRoot: string;
  op: "write" | "delete";
}

export declare class Mirror {
  constructor(workspace: Workspace, options: MirrorOptions);
  push(): Promise<number>;
  /** `workspace` is the mirror's own, or the tree of the run that started the command. */
  pull(workspace: Workspace, now: number): Promise<Pulled>;
  remove(): Promise<undefined>;
}

/** The hunks of a unified diff, or `null` unless both are UTF-8 with no NUL. */
export declare function unifiedHunks(
  before: Uint8Array,
  after: Uint8Array,
): Promise<string | undefined | null>;

export declare function startLogging(filter: string): void;

/**
 * Readies this Node thread for isolates. The first call gives Node's own `process` object, which a test
 * runner's sandbox hides behind a copy.
 */
export declare function attachToNode(): NodeJS.Process | null;

export declare function noteExitCode(code: number): void;

/** Returns only if the helper could not start. */
export declare function serveAsHelper(locale: string, icuMajor: number): void;

export interface FileOutcome {
  failure?: Failure;
  json?: string;
  /** Announces bytes for `takeBytes`. */
  byteLength?: number;
}

export declare class Search {
  /** Queues it as one call. */
  queue(): void;
  /** Makes it beside the queue, and gives its result as JSON. */
  start(): Promise<string>;
  cancel(): void;
}

/** One listener for many outboxes, since libuv looks at every threadsafe function whenever one is called. */
export declare class Outboxes {
  constructor(listener: (outbox: number, isAwaited: boolean) => void);
  open(number: number, startsEmpty: boolean): Outbox;
}

export declare class Outbox {
  hasChanges(): boolean;
  confirm(): void;
  end(): void;
}

export type Afterwards = "goOn" | "holdStill" | "close";

export interface Shipment {
  changes: Buffer;
  canResume: boolean;
  stillBytes?: number;
}

/** This and the next tell whether the file has a run that can resume. */
export declare function applyChanges(file: string, shipments: Array<Buffer>): Promise<boolean>;

export declare function copyClosedStorage(from: string, to: string): Promise<boolean>;

export declare function storageFormat(): number;

export type ViewAccess = "read" | "write" | "fill";

export type ViewLinks = "follow" | "followToRoot" | "stop";

export interface ViewScope {
  root: string;
  access: ViewAccess;
  links: ViewLinks;
  /** Whether the quota refuses its writes. */
  isBounded?: boolean;
}

export interface Page {
  offset?: number;
  limit?: number;
}

export interface WriteOptions {
  mode?: number;
  exclusive: boolean;
}

export interface Selection {
  include?: string;
  exclude: Array<string>;
  page: Page;
}

export interface Grep {
  pattern: string;
  isRegex: boolean;
  ignoreCase: boolean;
  context: number;
}

/** `now` is the application's clock, if it has one. */
export declare class View {
  readFile(path: string, window: Page, maxBytes: number): void;
  /** Answers as `Workspace.read` does. */
  openReader(path: string, window: Page): void;
  openWriter(path: string, options: WriteOptions): void;
  writeFile(path: string, bytes: Uint8Array, options: WriteOptions, now?: number | undefined | null): void;
  mkdir(
    path: string,
    recursive: boolean,
    mode?: number | undefined | null,
    now?: number | undefined | null,
  ): void;
  rm(path: string, recursive: boolean, force: boolean, now?: number | undefined | null): void;
  rename(from: string, to: string, now?: number | undefined | null): void;
  chmod(path: string, mode: number, now?: number | undefined | null): void;
  symlink(path: string, target: string, now?: number | undefined | null): void;
  readlink(path: string): void;
  stat(path: string): void;
  lstat(path: string): void;
  readdir(path: string, page: Page): void;
  ls(path: string): void;
  find(path: string, selection: Selection): Search;
  grep(path: string, selection: Selection, grep: Grep): Search;
}

export declare class Workspace {
  createCheckpoint(label?: string | undefined | null, now?: number | undefined | null): void;
  checkpoints(): void;
  /** Queues nothing. If there is no such checkpoint, each call on the result fails. */
  openCheckpoint(id: number): Workspace;
  diff(from: number, to?: number | undefined | null): void;
  /** Answers with the changes from this tree to `later`. */
  diffTo(later: Workspace): void;
  restore(id: number, paths?: Array<string> | undefined | null, now?: number | undefined | null): void;
  deleteCheckpoint(id: number): void;
  /** Answers with a ticket for `takeTree`. A fork with no name does not outlast the process. */
  fork(
    name?: string | undefined | null,
    from?: number | undefined | null,
    now?: number | undefined | null,
  ): void;
  takeTree(ticket: number): Workspace;
  forks(): void;
  merge(now?: number | undefined | null): void;
  discard(): void;
  /** For a fork with no name. */
  endPrivateFork(): void;
  usage(): void;
  /** Works beside the queue. */
  backup(path: string): Promise<undefined>;
  runSummaries(): void;
  /** Works beside the queue. */
  runEvents(backend: string, id: string): Promise<Events>;
  /** Answers with those that are unanswered, oldest first. Each payload is JSON text. */
  waits(backend: string): void;
  /** `answer` is JSON text. */
  respond(backend: string, id: string, call: number, answer: string): void;
  ship(afterwards: Afterwards): Promise<Shipment>;
  stopHoldingStill(): Promise<undefined>;
  closeForGood(): Promise<undefined>;
  constructor(
    path: string | undefined | null,
    syncEveryWrite: boolean,
    maxBytes: number,
    maxCheckpoints: number,
    outbox?: Outbox | undefined | null,
  );
  /** Takes effect at once. */
  protect(readOnlyRoots: Array<string>): void;
  view(scope: ViewScope): View;
  /** Makes one or more of the queued calls, and gives their outcomes in order. */
  serve(): Promise<Array<FileOutcome>>;
  /** Gives the oldest bytes that an outcome announced. The caller allocates `target`, in its own realm. */
  takeBytes(target: Uint8Array): void;
  /** Answers with bytes, and with the stream if it has more. */
  read(stream: number): void;
  write(stream: number, bytes: Uint8Array): void;
  finishWriter(stream: number, lastBytes: Uint8Array, now?: number | undefined | null): void;
  closeStream(stream: number): void;
  mountVersion(root: string): void;
  setMountVersion(root: string, version?: string | undefined | null): void;
  attachment(root: string): void;
  setAttachment(root: string, record: string): void;
  /** Does nothing, so its answer only says that the calls before it have been made. */
  pass(): void;
  keepOpen(): void;
  release(): void;
}
