// Generated from native/addon by `npm run build`. Do not edit.

export interface Stored {
  text: string;
  bytes?: Buffer;
}

export declare class Connection {
  /** The arguments are flat, because reading an object's fields costs more than a short run can spare. */
  exec(
    listener: unknown,
    hasClock: boolean,
    id: string,
    source: string,
    input: string,
    cwd: string | undefined | null,
    env: string | undefined | null,
    envBytes: number,
    stdin?: Uint8Array | undefined | null,
    timeoutMs?: number | undefined | null,
    language?: string | undefined | null,
    permissions?: string | undefined | null,
    hostEnv?: string | undefined | null,
  ): Run;
  /** Node's `randomUUID` would have the first run wait while Node loads its `crypto` module. */
  newRunId(): string;
  recover(): Promise<undefined>;
  resolvePrograms(searchPath: string): Promise<undefined>;
  replay(id: string): Promise<Stored>;
  hasRecord(id: string): Promise<boolean>;
  dispose(id: string): Promise<undefined>;
  resolvePath(path: string, allowMissing: boolean): Promise<string>;
  close(): void;
}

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
  signal(name: string): boolean;
  cancel(): void;
  fetchHead(call: number, status: number, statusText: string, headers: Array<string>): void;
  fetchChunk(call: number, chunk?: Uint8Array | undefined | null): void;
  fetchPull(call: number): void;
  fetchFailed(call: number, message: string, code?: string | undefined | null): void;
  fetchClosed(call: number): void;
}

export declare class WorkerJavaScriptBackend {
  constructor(optionsJson: string);
  /** The options that the JavaScript side needs, with their defaults filled in. */
  settings(): string;
  describe(factoryTexts: Array<string | undefined | null>): string;
  connect(
    workspace: Workspace,
    builtJson: string,
    helperProgram: string,
    helperArgs: Array<string>,
  ): Connection;
}

/** Describes an error, which `errorFrom` then makes in the caller's realm. */
export interface Failure {
  name: string;
  message: string;
  code?: string;
  path?: string;
}

export declare class Mirror {
  constructor(workspace: Workspace, options: string);
  push(): Promise<unknown>;
  pull(now: number): Promise<unknown>;
  remove(): Promise<unknown>;
}

export declare function startLogging(filter: string): void;

/**
 * Readies this Node thread for isolates. The first call gives Node's own `process` object, which a test
 * runner's sandbox hides behind a copy.
 */
export declare function attachToNode(): NodeJS.Process | null;

export declare function noteExitCode(code: number): void;

/** Returns only if the helper could not start. */
export declare function serveAsHelper(locale: string, icuMajor: number): void;

export declare class Workspace {
  constructor(path: string | undefined | null, syncEveryWrite: boolean);
  protect(readOnlyRoots: Array<string>): void;
  /** Copies `bytes`, since the application may change them as soon as this returns. */
  submit(request: string, bytes?: Uint8Array | undefined | null): void;
  serve(): Promise<unknown>;
  /** The caller allocates `target`, so that it belongs to the caller's realm. */
  takeBytes(target: Uint8Array): void;
}
