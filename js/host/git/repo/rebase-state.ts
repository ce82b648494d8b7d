// A rebase that has stopped, in the files that stock git keeps for one. Either can go on with the other's.
import { inBatches } from "../../base/batches.js";
import type { GitCommit } from "../../workspace/clients/git.js";
import { firstLine } from "./apply-merge.js";
import { personLine } from "./objects.js";
import type { Repository } from "./repository.js";
import { resolveCommit } from "./revisions.js";
import { commitAt } from "./walk.js";

const DIRECTORY = "rebase-merge";
const DETACHED = "detached HEAD";
/** Any other file stands for an option or a step that only stock git has. */
const UNDERSTOOD = new Set(
  `author-script autostash done drop_redundant_commits end git-rebase-todo git-rebase-todo.backup head-name interactive message
  msgnum no-reschedule-failed-exec onto orig-head patch quiet rewritten-list stopped-sha`.split(/\s+/),
);

export interface Origin {
  /** Unset for a detached HEAD. */
  ref: string | undefined;
  head: string;
  onto: string;
  /** The stash that `--autostash` made, which comes back at the end. */
  stash: string | undefined;
}

export interface Progress extends Origin {
  /** The last is the one that it stopped at. */
  done: GitCommit[];
  todo: GitCommit[];
}

const fileOf = (repo: Repository, name: string) => repo.own(`${DIRECTORY}/${name}`);
const namesIn = async (repo: Repository) =>
  (await repo.files.list(repo.own(DIRECTORY))).map(({ name }) => name);

export async function isRebasing(repo: Repository): Promise<boolean> {
  if (await repo.files.stat(repo.own("rebase-apply")))
    throw new Error("git am or git rebase --apply is under way, which is not supported");
  return (await repo.files.stat(repo.own(DIRECTORY))) !== undefined;
}

export async function readOrigin(repo: Repository): Promise<Origin> {
  if (!(await isRebasing(repo))) throw new Error("no rebase in progress");
  const read = async (name: string) => (await repo.files.readText(fileOf(repo, name))).trim();
  const ref = await read("head-name");
  return {
    ref: ref === DETACHED ? undefined : ref,
    head: await resolveCommit(repo, await read("orig-head")),
    onto: await resolveCommit(repo, await read("onto")),
    stash: (await read("autostash")) || undefined,
  };
}

export async function readProgress(repo: Repository): Promise<Progress & { message: string }> {
  const origin = await readOrigin(repo);
  const foreign = (await namesIn(repo)).find((name) => !UNDERSTOOD.has(name));
  if (foreign) throw new Error(`a rebase that has ${DIRECTORY}/${foreign} is not supported`);
  const picks = async (name: string) => {
    const lines = (await repo.files.readText(fileOf(repo, name))).match(/^[^#\s].*/gm) ?? [];
    return inBatches(lines, async (line) => {
      const [verb, revision = ""] = line.split(" ");
      if (verb !== "pick" && verb !== "p") throw new Error(`the rebase step '${verb}' is not supported`);
      return commitAt(repo, await resolveCommit(repo, revision));
    });
  };
  const message = await repo.files.readText(fileOf(repo, "message"));
  return { ...origin, done: await picks("done"), todo: await picks("git-rebase-todo"), message };
}

export async function writeProgress(repo: Repository, progress: Progress, message: string): Promise<void> {
  const { ref, head, onto, stash, done, todo } = progress;
  const { oid, author } = done.at(-1) as GitCommit;
  const list = (commits: GitCommit[]) =>
    commits.map((each) => `pick ${each.oid} ${firstLine(each.message)}\n`).join("");
  const variables = {
    NAME: author.name,
    EMAIL: author.email,
    DATE: `@${personLine(author).split("> ").at(-1)}`,
  };
  const contents = {
    "head-name": `${ref ?? DETACHED}\n`,
    "orig-head": `${head}\n`,
    onto: `${onto}\n`,
    done: list(done),
    "git-rebase-todo": list(todo),
    msgnum: `${done.length}\n`,
    end: `${done.length + todo.length}\n`,
    "stopped-sha": `${oid}\n`,
    message,
    "author-script": Object.entries(variables)
      .map(([name, value]) => `GIT_AUTHOR_${name}='${value.replace(/['!]/g, "'\\$&'")}'\n`)
      .join(""),
    ...(stash && { autostash: `${stash}\n` }),
    interactive: "",
    drop_redundant_commits: "",
  };
  await inBatches(Object.entries(contents), ([name, text]) => repo.files.write(fileOf(repo, name), text));
}

export async function forgetRebase(repo: Repository): Promise<void> {
  await inBatches(await namesIn(repo), (name) => repo.files.remove(fileOf(repo, name)));
  await repo.files.prune(repo.own(DIRECTORY));
}
