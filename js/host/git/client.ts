import { posix } from "node:path";
import { messageOf } from "../base/errors.js";
import type { HostList } from "../native/generated.js";
import type { GitIdentity } from "../workspace/clients/git.js";
import type { WorkspaceFs } from "../workspace/fs/types.js";
import { unlessAborted } from "../workspace/runs/abort.js";
import { confinedView } from "../workspace/storage.js";
import type { GitClientFactory } from "../workspace/workspace.js";
import { runGitCli } from "./cli/index.js";
import * as branches from "./commands/branches.js";
import { diff, diffSummary } from "./commands/diff.js";
import * as history from "./commands/history.js";
import { merge } from "./commands/merge.js";
import * as network from "./commands/network.js";
import { checkedOptions } from "./commands/options.js";
import * as setup from "./commands/setup.js";
import * as staging from "./commands/staging.js";
import { stashList, stashPop, stashPush } from "./commands/stash.js";
import { GitError } from "./errors.js";
import { Allowance, CONFINE, type ConfinableClient } from "./repo/allowance.js";
import { Files } from "./repo/files.js";
import { type Call, Repository } from "./repo/repository.js";
import { withoutCredentials } from "./repo/transport.js";

/** What a client shares with its confined twins. */
interface Shared {
  defaultIdentity: GitIdentity | undefined;
  turns: Turns;
}

interface Traits {
  required?: string[];
  /** Reads one small file and waits for no turn, so `onAuth` may call it in the middle of a fetch. */
  isImmediate?: boolean;
}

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
  /** A method that either succeeds, or changes nothing and fails with a `GitError`. */
  function method<Options, Result>(
    code: string,
    command: (call: Call, options: Options) => Promise<Result>,
    { required = [], isImmediate }: Traits = {},
  ) {
    return async (given?: Options): Promise<Result> => {
      try {
        const options = checkedOptions(given ?? {}, required);
        const dir = posix.resolve("/", options.dir ?? "/");
        const files = new Files(fs, root, signal && new Allowance(signal, hosts));
        const attempt = () =>
          command({ files, dir, defaultIdentity: shared.defaultIdentity }, options as Options).catch(
            async (error) => {
              await files.rollBack();
              throw error;
            },
          );
        return await (isImmediate ? attempt() : shared.turns.take(dir, attempt, signal));
      } catch (error) {
        if (error instanceof GitError) throw error;
        throw new GitError(code, withoutCredentials(messageOf(error)));
      }
    };
  }

  function inRepository<Options, Result>(
    code: string,
    command: (repo: Repository, options: Options) => Promise<Result>,
    traits?: Traits,
  ) {
    return method(
      code,
      async (call, options: Options) => command(await Repository.open(call), options),
      traits,
    );
  }

  const needs = (...required: string[]) => ({ required });
  const client: ConfinableClient = {
    init: method("EINITFAIL", setup.init),
    clone: method("EFETCHFAIL", network.clone, needs("url")),
    status: inRepository("ESTATUSFAIL", staging.status),
    diff: inRepository("ESTATUSFAIL", diff),
    diffSummary: inRepository("ESTATUSFAIL", diffSummary),
    add: inRepository("EADDFAIL", staging.add),
    rm: inRepository("ERMFAIL", staging.rm, needs("paths")),
    commit: inRepository("ECOMMITFAIL", staging.commit),
    log: inRepository("ELOGFAIL", history.log),
    show: inRepository("ESHOWFAIL", history.show, needs("ref")),
    revParse: inRepository("EREVPARSEFAIL", history.revParse, needs("ref")),
    repoRoot: method("EREVPARSEFAIL", setup.repoRoot),
    currentBranch: inRepository("ECURRENTBRANCHFAIL", branches.currentBranch),
    lsFiles: inRepository("ELSFILESFAIL", history.lsFiles),
    lsTree: inRepository("ELSTREEFAIL", history.lsTree, needs("ref")),
    branch: inRepository("EBRANCHFAIL", branches.branch, needs("name")),
    branchDelete: inRepository("EBRANCHFAIL", branches.branchDelete, needs("name")),
    branchList: inRepository("EBRANCHFAIL", branches.branchList),
    tag: inRepository("ETAGFAIL", branches.tag, needs("name")),
    tagDelete: inRepository("ETAGFAIL", branches.tagDelete, needs("name")),
    tagList: inRepository("ETAGFAIL", branches.tagList),
    checkout: inRepository("ECHECKOUTFAIL", branches.checkout, needs("ref")),
    fetch: inRepository("EFETCHFAIL", network.fetch),
    push: inRepository("EPUSHFAIL", network.push),
    pull: inRepository("EPULLFAIL", network.pull),
    merge: inRepository("EMERGEFAIL", merge, needs("theirs")),
    remoteAdd: inRepository("EREMOTEFAIL", setup.remoteAdd, needs("name", "url")),
    remoteRemove: inRepository("EREMOTEFAIL", setup.remoteRemove, needs("name")),
    remoteList: inRepository("EREMOTEFAIL", setup.remoteList),
    hashObject: method("EHASHFAIL", history.hashObject, needs("content")),
    catFile: inRepository("ECATFILEFAIL", history.catFile, needs("oid")),
    updateRef: inRepository("EUPDATEREFFAIL", branches.updateRef, needs("ref", "value")),
    configGet: inRepository("ECONFIGFAIL", setup.configGet, { ...needs("path"), isImmediate: true }),
    configSet: inRepository("ECONFIGFAIL", setup.configSet, needs("path")),
    stashPush: inRepository("ESTASHFAIL", stashPush),
    stashList: inRepository("ESTASHFAIL", stashList),
    stashPop: inRepository("ESTASHFAIL", stashPop),
    reset: inRepository("ERESETFAIL", staging.reset),
    clean: inRepository("ECLEANFAIL", staging.clean),
    cli: (input) => runGitCli(client, input),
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
