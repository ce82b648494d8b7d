import type { Method } from "../methods.js";
import { type Call, Repository } from "../repo/repository.js";
import { add } from "./add.js";
import * as branches from "./branches.js";
import { branch, checkout } from "./checkout.js";
import { clean } from "./clean.js";
import { diff, diffSummary } from "./diff.js";
import * as history from "./history.js";
import { merge } from "./merge.js";
import * as network from "./network.js";
import * as refs from "./refs.js";
import * as setup from "./setup.js";
import * as staging from "./staging.js";
import { stashList, stashPop, stashPush } from "./stash.js";

type Implementation = (call: Call, options: never) => Promise<unknown>;

function inRepository<Options>(command: (repo: Repository, options: Options) => Promise<unknown>) {
  return async (call: Call, options: Options) => command(await Repository.open(call), options);
}

/** What each method of the client does. */
export const METHODS: Record<Method, Implementation> = {
  init: setup.init,
  repoRoot: setup.repoRoot,
  configGet: inRepository(setup.configGet),
  configSet: inRepository(setup.configSet),
  remoteAdd: inRepository(setup.remoteAdd),
  remoteRemove: inRepository(setup.remoteRemove),
  remoteList: inRepository(setup.remoteList),
  clone: network.clone,
  fetch: inRepository(network.fetch),
  push: inRepository(network.push),
  pull: inRepository(network.pull),
  status: inRepository(staging.status),
  add: inRepository(add),
  rm: inRepository(staging.rm),
  commit: inRepository(staging.commit),
  reset: inRepository(staging.reset),
  clean: inRepository(clean),
  lsFiles: inRepository(history.lsFiles),
  diff: inRepository(diff),
  diffSummary: inRepository(diffSummary),
  log: inRepository(history.log),
  show: inRepository(history.show),
  revParse: inRepository(history.revParse),
  lsTree: inRepository(history.lsTree),
  hashObject: history.hashObject,
  catFile: inRepository(history.catFile),
  currentBranch: inRepository(branches.currentBranch),
  branch: inRepository(branch),
  branchDelete: inRepository(branches.branchDelete),
  branchList: inRepository(branches.branchList),
  tag: inRepository(refs.tag),
  tagDelete: inRepository(refs.tagDelete),
  tagList: inRepository(refs.tagList),
  checkout: inRepository(checkout),
  updateRef: inRepository(refs.updateRef),
  merge: inRepository(merge),
  stashPush: inRepository(stashPush),
  stashList: inRepository(stashList),
  stashPop: inRepository(stashPop),
};
