import { pushRefs, UnmatchedRefspec } from "../remote/push.js";
import { ALL_TAGS, parseRefspec, typedRefspecs } from "../remote/refspec.js";
import { currentBranch, defaultRemote, findRemote, type Remote, remoteNames } from "../remote/remotes.js";
import { refuseHooks } from "../repo/commit.js";
import { BRANCHES, expandRef, followRef, shortName } from "../repo/refs.js";
import { Repository } from "../repo/repository.js";
import { carry, writeUpstream } from "../repo/upstream.js";
import { shownUrl } from "../repo/urls.js";
import type { Arguments } from "./arguments.js";
import { type Commands, Refusal } from "./command.js";
import { pushTable } from "./ref-changes.js";

const modeOf = ({ config }: Repository) =>
  config.get("push.default")?.replace("tracking", "upstream") ?? "simple";

/** What `push.default` makes of a command line with no refspec. */
function byDefault(repo: Repository, remote: Remote, branch: string | undefined) {
  const { config } = repo;
  const mode = modeOf(repo);
  if (mode === "nothing") throw new Error('No refspec is given, and push.default is "nothing".');
  if (!["simple", "current", "upstream"].includes(mode))
    throw new Error(`push.default = ${mode} is not supported`);
  if (!branch)
    throw new Error(
      `You are not currently on a branch. Name one: git push ${shownUrl(remote.name)} HEAD:<branch>`,
    );
  const [ref, upstream] = [BRANCHES + branch, config.get(`branch.${branch}.merge`)];
  const isOwnRemote = remote.name === defaultRemote(repo, branch, "fetch");
  const setsUpstream = upstream === undefined && config.boolean("push.autoSetupRemote") === true;
  if (mode === "upstream" && !isOwnRemote)
    throw new Error(`'${remote.name}' is not the upstream of the branch '${branch}'`);
  if (mode === "current" || !isOwnRemote || setsUpstream)
    return { refspecs: [`${ref}:${ref}`], setsUpstream };
  if (!upstream || !config.get(`branch.${branch}.remote`)) {
    throw new Error(
      `The current branch ${branch} has no upstream branch. Use: git push --set-upstream ${remote.name} ${branch}`,
    );
  }
  if (mode === "simple" && upstream !== ref) {
    const choices = `git push ${remote.name} HEAD, or git push ${remote.name} HEAD:${shortName(upstream)}`;
    throw new Error(`The upstream branch of your current branch does not match its name. Use: ${choices}`);
  }
  return { refspecs: [`${ref}:${upstream}`], setsUpstream };
}

/** The settings may give a destination to a name that has none. */
async function completed(repo: Repository, remote: Remote, text: string): Promise<string> {
  const ref = text.includes(":") || text === "HEAD" ? undefined : (await expandRef(repo, text))?.ref;
  if (!ref) return text;
  for (const own of repo.config.all(`remote.${remote.name}.push`)) {
    const { source, destination, force } = parseRefspec(own, "push");
    const to = destination && carry(ref, source, destination);
    if (to) return `${force ? "+" : ""}${ref}:${to}`;
  }
  const upstream =
    ref.startsWith(BRANCHES) &&
    modeOf(repo) === "upstream" &&
    repo.config.get(`branch.${shortName(ref)}.merge`);
  return upstream ? `${ref}:${upstream}` : text;
}

async function chooseRefspecs(repo: Repository, remote: Remote, branch: string | undefined, args: Arguments) {
  const typed = typedRefspecs(args.words.slice(1));
  const scope = args.oneOf("--all", "--tags", "--delete");
  const refspecs: string[] = [];
  if (scope === "--all") {
    if (typed.length > 0) throw new Error("--all can't be combined with refspecs");
    refspecs.push(`${BRANCHES}*:${BRANCHES}*`);
  } else if (scope === "--delete") {
    if (typed.length === 0) throw new Error("--delete doesn't make sense without any refs");
    if (args.words.slice(1).some((word) => word.includes(":")))
      throw new Error("--delete only accepts plain target ref names");
    for (const text of typed) refspecs.push(`:${text.split(":")[0]}`);
  } else for (const text of typed) refspecs.push(await completed(repo, remote, text));
  if (scope === "--tags") refspecs.push(ALL_TAGS);
  if (refspecs.length === 0) refspecs.push(...repo.config.all(`remote.${remote.name}.push`));
  return refspecs.length > 0 ? { refspecs, setsUpstream: false } : byDefault(repo, remote, branch);
}

export const pushCommands: Commands = {
  push: {
    usage:
      "[-q] [-n] [-u] [-f | --force-with-lease[=<ref>[:<expect>]]] [--all | --tags | -d] [--follow-tags] [--atomic] [--no-verify] [<remote> [<refspec>...]]",
    flags: [
      ...[
        "-q|--quiet",
        "-n|--dry-run",
        "-u|--set-upstream",
        "-f|--force",
        "--force-with-lease[=]",
        "--branches|--all",
      ],
      ...[
        "--tags",
        "-d|--delete",
        "--follow-tags",
        "--no-follow-tags",
        "--atomic",
        "--no-verify",
        "--no-progress",
      ],
    ],
    async run({ call, args }) {
      const repo = await Repository.open(call);
      const { config } = repo;
      const branch = await currentBranch(repo);
      const [name = defaultRemote(repo, branch, "push")] = args.words;
      if (args.words.length === 0 && name === "origin" && remoteNames(config).length === 0) {
        throw new Error("No configured push destination. Add one: git remote add origin <url>");
      }
      const remote = findRemote(config, name, "push");
      const { refspecs, setsUpstream } = await chooseRefspecs(repo, remote, branch, args);
      if (!args.has("--no-verify")) await refuseHooks(repo, ["pre-push"]);
      const [isQuiet, dryRun, leases] = [
        args.has("--quiet"),
        args.has("--dry-run"),
        args.values("--force-with-lease"),
      ];
      const failure = `error: failed to push some refs to '${shownUrl(remote.url)}'\n`;
      const { changes, printed } = await pushRefs(repo, remote, {
        refspecs,
        force: args.has("--force"),
        leases: args.has("--force-with-lease") && leases.length === 0 ? [""] : leases,
        followTags: args.toggle("follow-tags") ?? config.boolean("push.followTags"),
        atomic: args.has("--atomic"),
        dryRun,
      }).catch((error) => {
        throw error instanceof UnmatchedRefspec
          ? new Refusal(1, `error: ${error.message}\n${failure}`)
          : error;
      });

      let stdout = "";
      for (const { flag, from, to } of setsUpstream || args.has("--set-upstream") ? changes : []) {
        const local = from && (await followRef(repo, from)).ref;
        if (flag === "!" || !local?.startsWith(BRANCHES) || !to.startsWith(BRANCHES)) continue;
        const [here, there, shown] = [shortName(local), shortName(to), shownUrl(name)];
        if (!dryRun) await writeUpstream(repo, here, { remote: name, merge: to });
        if (dryRun) stdout += `Would set upstream of '${here}' to '${there}' of '${shown}'\n`;
        else if (!isQuiet) stdout += `branch '${here}' set up to track '${shown}/${there}'.\n`;
      }
      const [made, refused] = [
        changes.filter(({ flag }) => !"=!".includes(flag)),
        changes.filter(({ flag }) => flag === "!"),
      ];
      const table = pushTable(remote.url, [...made, ...refused]);
      if (refused.length > 0) return { stdout, stderr: printed + table + failure, exitCode: 1 };
      return { stdout, stderr: printed + (isQuiet ? "" : table || "Everything up-to-date\n") };
    },
  },
};
