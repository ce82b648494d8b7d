import { codedError } from "../../base/errors.js";
import { checkChoice, describeValue, invalid } from "../../base/validate.js";
import { observe, type WorkspaceObserver } from "../observer.js";
import { AbortLinks } from "./abort.js";
import type { Backend, CommandHandle, ModuleHandle, ModuleHost, RunControl } from "./backend-types.js";

/** A connected backend of either protocol. */
export interface Connection {
  control: RunControl;
  aborts: AbortLinks;
  /** Gives nothing if it has no run that can be put aside. */
  putAside(): Promise<unknown> | undefined;
  /** Never rejects. */
  close(): Promise<void>;
}

/** What connections need from their workspace. */
interface Owner {
  hostFor(backend: Backend): ModuleHost;
  /** What must happen before a backend connects, if anything. */
  prepare(): Promise<void> | undefined;
  /** Called once no backend is connected. */
  release(): Promise<void>;
}

const CONTROL_METHODS = ["exec", "getExec", "killExec", "disposeExec"] as const;

export function closedError(backend: Backend): Error {
  return codedError("ECLOSED", `The workspace was closed during this call to backend "${backend.id}".`);
}

/** Checks the `backends` option, and copies it. */
export function registerBackends(backends: readonly Backend[] = []): readonly Backend[] {
  if (!Array.isArray(backends)) throw invalid("backends", "an array", backends);
  const ids = new Set<string>();
  for (const [index, backend] of (backends as readonly Backend[]).entries()) {
    const name = `backends[${index}]`;
    if (typeof backend?.connect !== "function")
      throw invalid(name, "an object with a connect method", backend);
    const { id } = backend;
    if (typeof id !== "string" || id === "") throw invalid(`${name}.id`, "a non-empty string", id);
    checkChoice(`${name}.protocol`, backend.protocol, ["module", "command"]);
    if (ids.has(id))
      throw new Error(`backends has a duplicate backend id, "${id}". Give each its own \`id\`.`);
    ids.add(id);
  }
  return [...backends];
}

/** Connects each backend when it is first needed, and closes them together. */
export class Connections {
  readonly backends: readonly Backend[];
  /** Rises with each `close()`, so that a call can tell whether one overtook it. */
  closeCount = 0;

  readonly #observer: WorkspaceObserver;
  readonly #owner: Owner;
  readonly #open = new Map<Backend, Connection>();
  readonly #pending = new Map<Backend, Promise<Connection>>();
  #closing: Promise<void> | undefined;

  constructor(backends: readonly Backend[], observer: WorkspaceObserver, owner: Owner) {
    this.backends = backends;
    this.#observer = observer;
    this.#owner = owner;
  }

  /** The backend with this id, or the default one. */
  select(id: string | undefined): Backend {
    const backend = id === undefined ? this.backends[0] : this.backends.find((each) => each.id === id);
    if (backend) return backend;
    const ids = this.backends.map((each) => `"${each.id}"`).join(", ");
    const known = ids
      ? `The ids are ${ids}.`
      : "This workspace has no execution backend. Add one to its `backends` option.";
    throw codedError(
      "ENOBACKEND",
      id === undefined ? known : `There is no backend with id ${describeValue(id)}. ${known}`,
    );
  }

  /** The connection to `backend`, if there is one already. */
  current(backend: Backend): Connection | undefined {
    return this.#open.get(backend);
  }

  isBusy(): boolean {
    return this.#pending.size > 0 || [...this.#open.values()].some(({ control }) => control.isBusy?.());
  }

  async connect(backend: Backend): Promise<Connection> {
    // Waiting instead would deadlock a host function that calls the runtime while `close()` waits for it.
    if (this.#closing) throw closedError(backend);
    const { closeCount } = this;
    const preparing = this.#owner.prepare();
    if (preparing) await preparing;
    if (this.closeCount !== closeCount) throw closedError(backend);
    const connection = await (this.#open.get(backend) ?? this.#pending.get(backend) ?? this.#begin(backend));
    if (this.closeCount !== closeCount) throw closedError(backend);
    return connection;
  }

  close(): Promise<void> {
    if (this.#closing) return this.#closing;
    const open = [...this.#open.values()];
    this.closeCount++;
    this.#open.clear();
    this.#pending.clear();
    // What a durable run's call has started on another backend must not be killed, or that would be its answer.
    const puttingAside = open.flatMap((connection) => connection.putAside() ?? []);
    const closeAll = () => Promise.all(open.map((connection) => connection.close()));
    this.#closing = (puttingAside.length > 0 ? Promise.allSettled(puttingAside).then(closeAll) : closeAll())
      .then(() => this.#owner.release())
      .finally(() => {
        this.#closing = undefined;
      });
    return this.#closing;
  }

  #begin(backend: Backend): Promise<Connection> {
    const attempt = this.#establish(backend).finally(() => {
      if (this.#pending.get(backend) === attempt) this.#pending.delete(backend);
    });
    this.#pending.set(backend, attempt);
    return attempt;
  }

  async #establish(backend: Backend): Promise<Connection> {
    const { closeCount } = this;
    const attributes = { "workspace.backend.id": backend.id, "workspace.backend.type": backend.type };
    const handle = await observe<ModuleHandle | CommandHandle>(
      this.#observer,
      "workspace.connect",
      attributes,
      () => backend.connect(this.#owner.hostFor(backend)),
    );
    const connection = connectionOf(backend, handle);
    if (this.closeCount !== closeCount) {
      await connection.close();
      await this.#closing;
      // The late `connect` may have opened the storage again.
      if (this.#open.size + this.#pending.size === 0) await this.#owner.release();
      throw closedError(backend);
    }
    if (!CONTROL_METHODS.every((method) => typeof connection.control?.[method] === "function")) {
      await connection.close();
      const where =
        backend.protocol === "module" ? "" : ' in rpc.shell, or the backend needs protocol: "module"';
      throw new TypeError(
        `The handle of backend "${backend.id}" needs ${CONTROL_METHODS.join(", ")}${where}.`,
      );
    }
    this.#open.set(backend, connection);
    const drop = () => {
      connection.aborts.clear();
      if (this.#open.get(backend) === connection) this.#open.delete(backend);
    };
    if ("closed" in handle) handle.closed?.then(drop, drop);
    return connection;
  }
}

function connectionOf(backend: Backend, handle: ModuleHandle | CommandHandle): Connection {
  const control = (
    backend.protocol === "module" ? handle : (handle as CommandHandle)?.rpc?.shell
  ) as RunControl;
  const aborts = new AbortLinks(control);
  return {
    control,
    aborts,
    putAside() {
      aborts.clear();
      return (handle as ModuleHandle).putAside?.();
    },
    async close() {
      aborts.clear();
      try {
        await handle.close?.();
      } catch {
        // One backend that fails to close must not keep the others, or the storage, open.
      }
    },
  };
}
