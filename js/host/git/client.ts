import { posix } from "node:path";
import { messageOf } from "../base/errors.js";
import type { HostList } from "../native/generated.js";
import type { GitIdentity, GitNetworkOptions } from "../workspace/clients/git.js";
import type { WorkspaceFs } from "../workspace/fs/types.js";
import { unlessAborted } from "../workspace/runs/abort.js";
import { confinedView } from "../workspace/storage.js";
import type { GitClientFactory } from "../workspace/workspace.js";
import { runGitCli } from "./cli/index.js";
import { METHODS } from "./commands/index.js";
import { checkedOptions, type Method } from "./commands/options.js";
import { GitError } from "./errors.js";
import { Allowance, CONFINE, type ConfinableClient } from "./repo/allowance.js";
import { Files } from "./repo/files.js";
import type { Call } from "./repo/repository.js";
import { withoutCredentials } from "./repo/urls.js";
import { Transport } from "./transport.js";

/** What a client shares with its confined twins. */
interface Shared {
  defaultIdentity: GitIdentity | undefined;
  turns: Turns;
}

const REQUIRED: Partial<Record<Method, string[]>> = {
  clone: ["url"],
  rm: ["paths"],
  show: ["ref"],
  revParse: ["ref"],
  lsTree: ["ref"],
  branch: ["name"],
  branchDelete: ["name"],
  tag: ["name"],
  tagDelete: ["name"],
  checkout: ["ref"],
  merge: ["theirs"],
  remoteAdd: ["name", "url"],
  remoteRemove: ["name"],
  hashObject: ["content"],
  catFile: ["oid"],
  updateRef: ["ref", "value"],
  configGet: ["path"],
  configSet: ["path"],
};

/** For the Workspace's `git` option: git on the workspace's own file tree. */
export function createGitClient(): GitClientFactory {
  return ({ ws, defaultIdentity }) => clientOver(ws.fs, "/", { defaultIdentity, turns: new Turns() });
}

function clientOver(
  fs: WorkspaceFs,
  root: string,
  shared: Shared,
  signal?: AbortSignal,
  hosts?: HostList,
): ConfinableClient {
  function callAt(dir: string, options: GitNetworkOptions): Call {
    const allowance = signal && new Allowance(signal, hosts);
    const network = new Transport(options, { signal, hosts });
    return { files: new Files(fs, root, allowance), dir, defaultIdentity: shared.defaultIdentity, network };
  }

  const method = (name: Method) => async (given?: object) => {
    let options: { dir?: string };
    try {
      options = checkedOptions(given ?? {}, REQUIRED[name] ?? []);
    } catch (error) {
      throw new GitError("EINVAL", messageOf(error));
    }
    const call = callAt(posix.resolve("/", options.dir ?? "/"), options as GitNetworkOptions);
    const attempt = () =>
      METHODS[name](call, options as never).catch(async (error) => {
        await call.files.rollBack();
        error.message = withoutCredentials(error.message);
        throw error;
      });
    return await (name === "configGet" ? attempt() : shared.turns.take(call.dir, attempt, signal));
  };

  const methods = Object.fromEntries(Object.keys(METHODS).map((name) => [name, method(name as Method)]));
  const client: ConfinableClient = {
    ...(methods as unknown as ConfinableClient),
    cli: (input) => shared.turns.take("/", () => runGitCli(callAt("/", {}), input), signal),
    [CONFINE](guestRoot, callSignal, callHosts) {
      const view = confinedView(fs, { root: guestRoot, access: "write", links: "stop" });
      if (!view) throw new TypeError("Git can be confined only over the `fs` of a workcell Workspace.");
      return clientOver(view, guestRoot, shared, callSignal, callHosts);
    },
  };
  return client;
}

/** Runs the calls on one repository one after another, in the order they are made. */
class Turns {
  readonly #last = new Map<string, Promise<unknown>>();

  /** If `signal` aborts during the wait, `work` never starts. */
  take<Result>(dir: string, work: () => Promise<Result>, signal?: AbortSignal): Promise<Result> {
    // A git directory can also be opened by itself, as if it were bare.
    const key = dir.replace(/\/\.git$/, "") || "/";
    const earlier = this.#last.get(key) ?? Promise.resolve();
    const result = unlessAborted(earlier, signal).then(work);
    const forget = () => this.#last.get(key) === settled && this.#last.delete(key);
    const settled: Promise<unknown> = Promise.allSettled([earlier, result]).then(forget);
    this.#last.set(key, settled);
    return result;
  }
}
