// What `cluster.workspace(id)` gives.

import { artifactsFor } from "../../artifacts/member.js";
import { isObject } from "../../base/validate.js";
import { TRAITS } from "../../git/methods.js";
import { checkpointNumber } from "../../workspace/checkpoints/checkpoints.js";
import { type GitClient, gitNotConfigured } from "../../workspace/clients/git.js";
import { registerBackends } from "../../workspace/runs/connections.js";
import { homeFor, type WorkspaceOptions } from "../../workspace/workspace.js";
import type { Router } from "../router.js";
import { remoteFs } from "./fs.js";
import { Link, methods } from "./link.js";
import { functionLender } from "./loans.js";
import type { ForkRef, Loan } from "./requests.js";
import { remoteRuntime } from "./runtime.js";
import type { ClusterWorkspace } from "./types.js";

const READS = { onlyReads: true };

function lazy<Value>(make: () => Value): () => Value {
  let made: Value | undefined;
  return () => (made ??= make());
}

export function remoteWorkspace(
  id: string,
  options: () => WorkspaceOptions,
  call: Router["call"],
): ClusterWorkspace {
  return workspaceOver(new Link(id, call), lazy(options));
}

function workspaceOver(link: Link, options: () => WorkspaceOptions, onEnd?: () => void): ClusterWorkspace {
  const surroundings = lazy(() => ({
    backends: registerBackends(options().backends),
    hasGit: options().git !== undefined,
  }));
  const home = () => homeFor(surroundings().backends);
  const git = lazy(() => remoteGit(link));
  const artifacts = lazy(() => artifactsFor(options().artifacts, options().sessionId));
  const assets = methods("share", (method, args) => link.ask({ member: "assets", method, args }));
  const forks = new Map<string, ClusterWorkspace>();
  const close = async () => {};

  return {
    name: link.forks.at(-1)?.name,
    fs: remoteFs(link, home),
    runtime: remoteRuntime(link, surroundings),
    checkpoints: {
      ...methods("create restore delete", (method, args) =>
        link.ask({ member: "checkpoints", method, args }),
      ),
      ...methods("list diff patch", (method, args) =>
        link.ask({ member: "checkpoints", method, args }, READS),
      ),
      open: (id: string) => remoteFs(link, () => undefined, `${checkpointNumber("id", id)}`),
    },
    get sessionId() {
      return options().sessionId ?? "";
    },
    get assets() {
      return options().assets && assets;
    },
    get artifacts() {
      return artifacts();
    },
    ...methods("ready ensureMountsIndexed usage forks", (method, args) => link.ask({ method, args }, READS)),
    ...methods("merge discard", (method) =>
      link.ask({ member: "cluster", method: "end", args: [method] }).then(onEnd),
    ),
    async fork(...args: unknown[]) {
      const ref = await link.ask<ForkRef>({ member: "cluster", method: "fork", args });
      const key = JSON.stringify(ref);
      const forget = () => {
        forks.delete(key);
        // By a clock that stands still, a later fork of this name would pass for this one.
        ref.createdAt = Number.NaN;
      };
      const fork =
        forks.get(key) ?? workspaceOver(new Link(link.id, link.send, [...link.forks, ref]), options, forget);
      forks.set(key, fork);
      return fork;
    },
    close,
    [Symbol.asyncDispose]: close,
    // Inherited, as a local one's is, so that spreading a workspace that has no git does not throw.
    __proto__: {
      get git() {
        if (!options().git) throw gitNotConfigured();
        return git();
      },
    },
  } as unknown as ClusterWorkspace;
}

/** The functions among the options, such as `onAuth`, are called here. */
function remoteGit(link: Link): GitClient {
  return methods([...Object.keys(TRAITS), "cli"].join(" "), async (method, args) => {
    const callbacks = Object.entries(isObject(args[0]) ? args[0] : {}).filter(
      ([, value]) => typeof value === "function",
    );
    const loans = callbacks.map(([name]): Loan => ({ at: 0, name, kind: "function" }));
    const lender = loans.length > 0 ? functionLender(Object.fromEntries(callbacks)) : undefined;
    const onlyReads = !lender && TRAITS[method as keyof typeof TRAITS]?.[1] === "read";
    return await link.ask({ member: "git", method, args, loans }, { lender, onlyReads });
  }) as unknown as GitClient;
}
