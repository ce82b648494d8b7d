import { messageOf } from "../../base/errors.js";
import { GitError } from "../errors.js";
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

/** Gives a failure that has no code of its own the method's. */
function method<Options>(code: string, command: (call: Call, options: Options) => Promise<unknown>) {
  return (call: Call, options: Options) =>
    command(call, options).catch((error) => {
      throw error instanceof GitError ? error : new GitError(code, messageOf(error));
    });
}

function inRepository<Options>(
  code: string,
  command: (repo: Repository, options: Options) => Promise<unknown>,
) {
  return method(code, async (call, options: Options) => command(await Repository.open(call), options));
}

/** What each method of the client does. */
export const METHODS: Record<Method, Implementation> = {
  init: method("EINITFAIL", setup.init),
  repoRoot: method("EREVPARSEFAIL", setup.repoRoot),
  configGet: inRepository("ECONFIGFAIL", setup.configGet),
  configSet: inRepository("ECONFIGFAIL", setup.configSet),
  remoteAdd: inRepository("EREMOTEFAIL", setup.remoteAdd),
  remoteRemove: inRepository("EREMOTEFAIL", setup.remoteRemove),
  remoteList: inRepository("EREMOTEFAIL", setup.remoteList),
  clone: method("EFETCHFAIL", network.clone),
  fetch: inRepository("EFETCHFAIL", network.fetch),
  push: inRepository("EPUSHFAIL", network.push),
  pull: inRepository("EPULLFAIL", network.pull),

  status: inRepository("ESTATUSFAIL", staging.status),
  add: inRepository("EADDFAIL", add),
  rm: inRepository("ERMFAIL", staging.rm),
  commit: inRepository("ECOMMITFAIL", staging.commit),
  reset: inRepository("ERESETFAIL", staging.reset),
  clean: inRepository("ECLEANFAIL", clean),
  lsFiles: inRepository("ELSFILESFAIL", history.lsFiles),

  diff: inRepository("ESTATUSFAIL", diff),
  diffSummary: inRepository("ESTATUSFAIL", diffSummary),
  log: inRepository("ELOGFAIL", history.log),
  show: inRepository("ESHOWFAIL", history.show),
  revParse: inRepository("EREVPARSEFAIL", history.revParse),
  lsTree: inRepository("ELSTREEFAIL", history.lsTree),
  hashObject: method("EHASHFAIL", history.hashObject),
  catFile: inRepository("ECATFILEFAIL", history.catFile),

  currentBranch: inRepository("ECURRENTBRANCHFAIL", branches.currentBranch),
  branch: inRepository("EBRANCHFAIL", branch),
  branchDelete: inRepository("EBRANCHFAIL", branches.branchDelete),
  branchList: inRepository("EBRANCHFAIL", branches.branchList),
  tag: inRepository("ETAGFAIL", refs.tag),
  tagDelete: inRepository("ETAGFAIL", refs.tagDelete),
  tagList: inRepository("ETAGFAIL", refs.tagList),
  checkout: inRepository("ECHECKOUTFAIL", checkout),
  updateRef: inRepository("EUPDATEREFFAIL", refs.updateRef),
  merge: inRepository("EMERGEFAIL", merge),
  stashPush: inRepository("ESTASHFAIL", stashPush),
  stashList: inRepository("ESTASHFAIL", stashList),
  stashPop: inRepository("ESTASHFAIL", stashPop),
};
