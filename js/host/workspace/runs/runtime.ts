import { checkOptionNames } from "../../base/validate.js";
import { refuseOnOtherTree } from "../acting.js";
import { noopObserver, observe, type WorkspaceObserver } from "../observer.js";
import type { Storage } from "../storage.js";
import { unlessAborted } from "./abort.js";
import type { Backend, Envelope, ExecInput, RunControl } from "./backend-types.js";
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
  WorkspaceRuntime,
} from "./types.js";

/** The `runtime` of a workspace. Its methods need no `this`, so they can be passed around. */
export function createRuntime(
  storage: Storage,
  connections: Connections,
  observer: WorkspaceObserver,
  files: OutputFiles | undefined,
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
    return observe(observer, "workspace.runtime.exec.spawn", attributes, async (span) => {
      const envelope = await control.exec(input);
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

  return {
    // The overloads differ only in the types that the caller claims for the value and the output.
    exec: exec as unknown as WorkspaceRuntime["exec"],
    getExec: getExec as unknown as WorkspaceRuntime["getExec"],
    killExec,
    disposeExec,
    backends: () => connections.backends.map(infoOf),
    isCallable: (id) =>
      connections.backends.some((backend) => backend.id === id && Boolean(backend.callable)),
  };
}

function infoOf({ id, protocol, callable, description }: Backend): BackendInfo {
  const info: BackendInfo = { id, protocol: protocol ?? "command", callable: Boolean(callable) };
  if (description !== undefined) info.description = description;
  return info;
}
