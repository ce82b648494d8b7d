// The subcommands that read from a server.

import { ALL_HISTORY } from "../remote/download.js";
import { type FetchRequest, fetchRefs } from "../remote/fetch.js";
import { typedRefspecs } from "../remote/refspec.js";
import { currentBranch, defaultRemote, findRemote, remoteNames } from "../remote/remotes.js";
import { Server } from "../remote/server.js";
import { Matcher, parseGlob } from "../repo/glob.js";
import { BRANCHES, TAGS } from "../repo/refs.js";
import { findGitdir, Repository } from "../repo/repository.js";
import { shownUrl } from "../repo/urls.js";
import type { Arguments } from "./arguments.js";
import type { Commands } from "./command.js";
import { fetchTable } from "./ref-changes.js";

export const FETCH_USAGE =
  "[-q] [-f] [-p] [--[no-]tags] [--depth <n> | --deepen <n> | --unshallow] [--all | <remote> [<refspec>...]]";
export const FETCH_FLAGS = [
  ...["-q|--quiet", "-f|--force", "-p|--prune", "--no-prune", "-t|--tags", "--no-tags", "--all"],
  ...["--depth=", "--deepen=", "--unshallow", "--no-progress", "--no-recurse-submodules"],
];

/** Fetches from each remote in turn. `url` and `merges` are the last one's that had something to merge. */
export async function fetchFrom(repo: Repository, names: string[], request: FetchRequest, isQuiet = false) {
  const result = {
    stdout: "",
    stderr: "",
    exitCode: 0,
    url: "",
    merges: [] as Awaited<ReturnType<typeof fetchRefs>>["merges"],
  };
  for (const [at, name] of names.entries()) {
    const remote = findRemote(repo.config, name, "fetch");
    const server = await Server.connect(repo, remote.url, "git-upload-pack");
    const { merges, changes } = await fetchRefs(repo, remote, server, { ...request, append: at > 0 });
    if (!isQuiet && names.length > 1) result.stdout += `Fetching ${name}\n`;
    result.stderr += fetchTable(
      remote.url,
      changes.filter(({ flag }) => !isQuiet || flag === "!"),
    );
    if (changes.some(({ flag }) => flag === "!")) result.exitCode = 1;
    if (merges.length > 0) Object.assign(result, { url: remote.url, merges });
  }
  return result;
}

export function fetchableRemotes({ config }: Repository): string[] {
  const isSkipped = (name: string) =>
    config.boolean(`remote.${name}.skipFetchAll`) ?? config.boolean(`remote.${name}.skipDefaultUpdate`);
  return remoteNames(config).filter((name) => !isSkipped(name));
}

/** What the reflog says of a command line. */
export function actionOf(command: string, args: Arguments): string {
  return [command, ...args.typed.map((word) => (word.includes("://") ? shownUrl(word) : word))].join(" ");
}

export async function fetchAsTyped(repo: Repository, args: Arguments, action: string) {
  const [name, ...refspecs] = args.words;
  if (args.has("--all") && name !== undefined)
    throw new Error("fetch --all does not take a repository argument");
  const extent = args.oneOf("--depth", "--deepen", "--unshallow");
  const isShallow = repo.shallow.size > 0;
  if (extent === "--unshallow" && !isShallow)
    throw new Error("--unshallow on a complete repository does not make sense");
  const depth = extent === "--unshallow" ? ALL_HISTORY : extent && args.integer(extent, 1);
  const isRelative = extent === "--deepen";
  const takesAll = args.has("--all") || (name === undefined && repo.config.boolean("fetch.all"));
  const names = takesAll
    ? fetchableRemotes(repo)
    : [name ?? defaultRemote(repo, await currentBranch(repo), "fetch")];
  const hasNone = name === undefined && remoteNames(repo.config).length === 0 && names[0] === "origin";
  const request = {
    refspecs: typedRefspecs(refspecs),
    tags: args.toggle("tags"),
    prune: args.toggle("prune"),
    force: args.has("--force"),
    ...(isRelative && !isShallow ? {} : { depth, isRelative }),
    action,
  };
  return fetchFrom(repo, hasNone ? [] : names, request, args.has("--quiet"));
}

export const fetchCommands: Commands = {
  fetch: {
    usage: FETCH_USAGE,
    flags: [...FETCH_FLAGS.filter((flag) => flag !== "--no-tags"), "-n|--no-tags"],
    run: async ({ call, args }) => fetchAsTyped(await Repository.open(call), args, actionOf("fetch", args)),
  },

  "ls-remote": {
    usage: "[-q] [--heads] [--tags] [--refs] [--symref] [--exit-code] [--get-url] [<remote> [<pattern>...]]",
    flags: [
      "-q|--quiet",
      "-b|--branches|--heads",
      "-t|--tags",
      "--refs",
      "--symref",
      "--exit-code",
      "--get-url",
    ],
    readsOnly: true,
    async run({ call, args }) {
      const repo = (await findGitdir(call.files, call.dir)) ? await Repository.open(call) : undefined;
      const [typed, ...patterns] = args.words;
      const name = typed ?? (repo && defaultRemote(repo, await currentBranch(repo), "fetch"));
      if (name === undefined) throw new Error("No remote configured to list refs from.");
      const { url } = findRemote(repo?.config, name, "fetch");
      if (args.has("--get-url")) return `${url}\n`;
      const server = await Server.connect(repo ?? call, url, "git-upload-pack");
      const kinds = [args.has("--heads") && BRANCHES, args.has("--tags") && TAGS].filter(
        (kind) => kind !== false,
      );
      const globs = patterns.map((pattern) => parseGlob(`*/${pattern}`, true));
      const isListed = (ref: string) =>
        (kinds.length === 0 || kinds.some((kind) => ref.startsWith(kind))) &&
        (!args.has("--refs") || (ref !== "HEAD" && !ref.endsWith("^{}"))) &&
        (globs.length === 0 || globs.some((glob) => glob && new Matcher(ref).test(glob, [`/${ref}`])));
      let stdout = "";
      for (const [ref, oid] of server.refs) {
        const [target, peeled] = [args.has("--symref") && server.symbolic.get(ref), server.peeled.get(ref)];
        if (isListed(ref)) stdout += `${target ? `ref: ${target}\t${ref}\n` : ""}${oid}\t${ref}\n`;
        if (peeled && isListed(`${ref}^{}`)) stdout += `${peeled}\t${ref}^{}\n`;
      }
      const stderr = typed === undefined && !args.has("--quiet") ? `From ${shownUrl(url)}\n` : "";
      return { stdout, stderr, exitCode: stdout === "" && args.has("--exit-code") ? 2 : 0 };
    },
  },
};
