import { AsyncResource } from "node:async_hooks";
import { codedError } from "../../base/errors.js";
import { checkOptionNames, invalid } from "../../base/validate.js";
import { refuseOnOtherTree } from "../acting.js";
import { noopObserver, observe, type WorkspaceObserver } from "../observer.js";
import type { Storage } from "../storage.js";
import { unlessAborted } from "./abort.js";
import {
  type Backend,
  CAN_WAIT,
  type Envelope,
  type ExecInput,
  type ModuleHandle,
  type RunControl,
  type Surroundings,
} from "./backend-types.js";
import type { Connections } from "./connections.js";
import { Handle } from "./handle.js";
import { checkExec, checkId, checkKillOptions, execInput, resumePoint } from "./options.js";
import type { Run } from "./output.js";
import type { OutputFiles } from "./output-files.js";
import type {
  BackendInfo,
  BackendSelector,
  ExecOptions,
  ExecSource,
  GetExecOptions,
  HandleOptions,
  KillOptions,
  PendingCall,
  WorkspaceRuntime,
} from "./types.js";

/** The `runtime` of a workspace. Its methods need no `this`, so they can be passed around. */
export function createRuntime(
  storage: Storage,
  connections: Connections,
  observer: WorkspaceObserver,
  files: OutputFiles | undefined,
  surroundings: Surroundings,
): WorkspaceRuntime {
  async function controlOf(backend: Backend): Promise<RunControl> {
    return (connections.current(backend) ?? (await connections.connect(backend))).control;
  }

  function describeRun(backend: Backend, id: string, { encoding, output }: HandleOptions): Run {
    return {
      id,
      backend: backend.id,
      utf8: encoding === "utf8",
      cut: files && output !== false ? { files, limits: files.limitsWith(output) } : undefined,
      kill: (signal) => killExec(id, { backend: backend.id, signal }),
      replay: async () => (await controlOf(backend)).getExec({ id }),
      onEnd: undefined,
    };
  }

  function spawn(control: RunControl, input: ExecInput): Promise<Envelope> {
    if (observer === noopObserver) return control.exec(input);
    const attributes = {
      "workspace.runtime.id": input.id,
      "workspace.runtime.cwd": input.cwd,
      "workspace.runtime.timeout_ms": input.timeoutMs,
    };
    // The run outlasts this span, so its calls belong under the caller's.
    const start = AsyncResource.bind(() => control.exec(input));
    return observe(observer, "workspace.runtime.exec.spawn", attributes, async (span) => {
      const envelope = await start();
      span.setAttribute("workspace.runtime.id", envelope.id);
      return envelope;
    });
  }

  async function exec(source: ExecSource, options: ExecOptions = {}): Promise<Handle> {
    checkExec(source, options);
    refuseOnOtherTree(storage, "Starting another run or a command");
    const { signal } = options;
    if (signal?.aborted) throw signal.reason;
    const backend = connections.select(options.backend);
    const input = execInput(backend, source, options);
    // Reading reports it. Unheard, an error that came while the backend connects would end the application.
    (options.stdin as Partial<NodeJS.EventEmitter> | undefined)?.on?.("error", () => {});
    const { control, aborts } =
      connections.current(backend) ?? (await unlessAborted(connections.connect(backend), signal));
    const envelope = await spawn(control, input);
    const run = describeRun(backend, envelope.id, options);
    aborts.forget(run.id);
    if (signal) run.onEnd = aborts.link(run.id, signal);
    return new Handle(run, envelope, false);
  }

  async function getExec(id: string, options: GetExecOptions = {}): Promise<Handle> {
    checkId(id);
    const after = resumePoint(options);
    const backend = connections.select(options.backend);
    const control = await controlOf(backend);
    const envelope = await control.getExec(after === undefined ? { id } : { id, after });
    return new Handle(describeRun(backend, id, options), envelope, after !== undefined);
  }

  async function killExec(id: string, options: KillOptions = {}): Promise<void> {
    checkId(id);
    checkKillOptions(options);
    const { signal } = options;
    const control = await controlOf(connections.select(options.backend));
    await control.killExec(signal === undefined ? { id } : { id, signal });
  }

  async function disposeExec(id: string, options: BackendSelector = {}): Promise<void> {
    checkId(id);
    checkOptionNames("disposeExec", options, ["backend"]);
    const backend = connections.select(options.backend);
    await (await controlOf(backend)).disposeExec({ id });
    connections.current(backend)?.aborts.forget(id);
  }

  function withEachModuleBackend<Result>(use: (handle: ModuleHandle, backend: string) => Result) {
    const backends = connections.backends.filter(({ protocol }) => protocol === "module");
    return Promise.all(backends.map(async (backend) => await use(await controlOf(backend), backend.id)));
  }

  async function pending(): Promise<PendingCall[]> {
    const lists = await withEachModuleBackend(async (handle, backend) =>
      ((await handle.pending?.()) ?? []).map(({ id, callId, payload, since }) => ({
        id,
        backend,
        callId,
        payload,
        since,
      })),
    );
    return lists.flat().sort((one, other) => one.since - other.since);
  }

  async function respond(
    id: string,
    callId: string,
    answer: unknown,
    options: BackendSelector = {},
  ): Promise<void> {
    checkId(id);
    if (typeof callId !== "string") throw invalid("callId", "a string", callId);
    checkOptionNames("respond", options, ["backend"]);
    const backend = connections.select(options.backend);
    const handle: ModuleHandle = await controlOf(backend);
    if (!handle.respond) {
      throw codedError("ENOTSUP", `Backend "${backend.id}" has no calls that wait, and so no \`respond\`.`);
    }
    await handle.respond({ id, callId, answer });
  }

  return {
    recover: async () => void (await withEachModuleBackend((handle) => handle.recover?.())),
    pending,
    respond,
    // The overloads differ only in the types that the caller claims for the value and the output.
    exec: exec as unknown as WorkspaceRuntime["exec"],
    getExec: getExec as unknown as WorkspaceRuntime["getExec"],
    killExec,
    disposeExec,
    ...describeBackends(() => surroundings),
  };
}

export function describeBackends(
  surroundings: () => Surroundings,
): Pick<WorkspaceRuntime, "backends" | "isCallable"> {
  return {
    backends: () => surroundings().backends.map((backend) => infoOf(backend, surroundings())),
    isCallable: (id) =>
      surroundings().backends.some((backend) => backend.id === id && Boolean(backend.callable)),
  };
}

function infoOf(backend: Backend, surroundings: Surroundings): BackendInfo {
  const { id, protocol, callable, searchFunctions, [CAN_WAIT]: canWait } = backend;
  const description = backend.describeIn?.(surroundings) ?? backend.description;
  const info: BackendInfo = { id, protocol: protocol ?? "command", callable: Boolean(callable) };
  if (description !== undefined) info.description = description;
  if (searchFunctions) Object.defineProperty(info, "searchFunctions", { value: searchFunctions });
  return canWait ? Object.defineProperty(info, "canWait", { value: true }) : info;
}
