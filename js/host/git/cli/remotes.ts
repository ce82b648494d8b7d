// `git remote`.

import { UsageError } from "../../base/command-line.js";
import { branchesRefspec, checkedUrl, remoteAdd, remoteRemove, renameRemote } from "../commands/setup.js";
import { defaultBranchOf } from "../remote/clone.js";
import { fetchSpecsOf, prune } from "../remote/fetch.js";
import { findRemote, remoteNames, urlsOf } from "../remote/remotes.js";
import { Server } from "../remote/server.js";
import { sorted } from "../repo/paths.js";
import { deleteRef, pointRef, REMOTES, readRef, shortName } from "../repo/refs.js";
import { Repository } from "../repo/repository.js";
import { shownUrl } from "../repo/urls.js";
import type { Arguments } from "./arguments.js";
import { type Command, type Commands, Refusal } from "./command.js";
import { fetchableRemotes, fetchFrom } from "./fetch.js";

function existing({ config }: Repository, name: string): string {
  if (remoteNames(config).includes(name)) return name;
  throw new Refusal(2, `error: No such remote '${name}'`);
}

function unused({ config }: Repository, name: string): string {
  if (!remoteNames(config).includes(name)) return name;
  throw new Refusal(3, `error: remote ${name} already exists.`);
}

function connect(repo: Repository, name: string): Promise<Server> {
  return Server.connect(repo, findRemote(repo.config, existing(repo, name), "fetch").url, "git-upload-pack");
}

interface Action {
  options: string[];
  run(repo: Repository, args: Arguments): ReturnType<Command["run"]>;
}

const remove: Action = {
  options: [],
  run: (repo, args) => remoteRemove(repo, { name: existing(repo, args.operands(["", "<name>"])[1]) }),
};

const ACTIONS: Record<string, Action> = {
  "": {
    options: ["--verbose"],
    async run({ config }, args) {
      const rows = (name: string) => [
        `${name}\t${urlsOf(config, name, "fetch")[0]} (fetch)\n`,
        ...urlsOf(config, name, "push").map((url) => `${name}\t${url} (push)\n`),
      ];
      return sorted(remoteNames(config))
        .flatMap((name) => (args.has("--verbose") ? rows(name) : `${name}\n`))
        .join("");
    },
  },
  add: {
    options: ["--fetch"],
    async run(repo, args) {
      const [, name, url] = args.operands(["", "<name>", "<url>"]);
      await remoteAdd(repo, { name: unused(repo, name), url });
      if (!args.has("--fetch")) return "";
      return {
        ...(await fetchFrom(repo, [name], { action: `fetch ${name}` })),
        stdout: `Updating ${name}\n`,
      };
    },
  },
  remove,
  rm: remove,
  rename: {
    options: [],
    run(repo, args) {
      const [, from, to] = args.operands(["", "<old>", "<new>"]);
      return renameRemote(repo, existing(repo, from), unused(repo, to));
    },
  },
  "get-url": {
    options: ["--push", "--all"],
    async run(repo, args) {
      const name = existing(repo, args.operands(["", "<name>"])[1]);
      const urls = urlsOf(repo.config, name, args.has("--push") ? "push" : "fetch");
      return `${urls.slice(0, args.has("--all") ? undefined : 1).join("\n")}\n`;
    },
  },
  "set-url": {
    options: ["--push", "--add"],
    run(repo, args) {
      const [, name, url] = args.operands(["", "<name>", "<url>"]);
      const key = `remote.${existing(repo, name)}.${args.has("--push") ? "pushurl" : "url"}`;
      if (!args.has("--add") && repo.config.all(key).length > 1)
        throw new Error(`${key} has multiple values`);
      return repo.configure(key, checkedUrl(url), args.has("--add"));
    },
  },
  "set-branches": {
    options: ["--add"],
    async run(repo, args) {
      const [, name, ...branches] = args.operands(["", "<name>"], Number.POSITIVE_INFINITY);
      const key = `remote.${existing(repo, name)}.fetch`;
      if (!args.has("--add")) await repo.configure(key, undefined);
      for (const branch of branches) await repo.configure(key, branchesRefspec(name, branch), true);
    },
  },
  "set-head": {
    options: ["--auto", "--delete"],
    async run(repo, args) {
      const how = args.oneOf("--auto", "--delete");
      const [, name = "", typed] = args.operands(how ? ["", "<name>"] : ["", "<name>", "<branch>"]);
      const head = `${REMOTES}${name}/HEAD`;
      if (how === "--delete") return deleteRef(repo, head);
      const branch = typed ?? shortName(defaultBranchOf(await connect(repo, name)) ?? "");
      const target = `${REMOTES}${name}/${branch}`;
      if (!branch) throw new Refusal(1, "error: Cannot determine remote HEAD");
      if (!(await readRef(repo, target))) throw new Refusal(1, `error: Not a valid ref: ${target}`);
      await pointRef(repo, head, target, "remote set-head");
      return how ? `${name}/HEAD set to ${branch}\n` : "";
    },
  },
  prune: {
    options: [],
    async run(repo, args) {
      const [, name] = args.operands(["", "<name>"]);
      const remote = findRemote(repo.config, name, "fetch");
      const pruned = await prune(repo, await connect(repo, name), fetchSpecsOf(repo, remote));
      const rows = pruned.map(({ to }) => ` * [pruned] ${to.replace(REMOTES, "")}\n`);
      return rows.length > 0 ? `Pruning ${name}\nURL: ${shownUrl(remote.url)}\n${rows.join("")}` : "";
    },
  },
  update: {
    options: ["--prune"],
    run(repo, args) {
      const names = args.words.length > 1 ? args.words.slice(1) : fetchableRemotes(repo);
      return fetchFrom(repo, names, { prune: args.has("--prune") || undefined, action: "fetch" });
    },
  },
};

const FLAGS = [
  "-v|--verbose",
  "-f|--fetch",
  "--push",
  "--all",
  "--add",
  "-a|--auto",
  "-d|--delete",
  "-p|--prune",
];

export const remoteCommands: Commands = {
  remote: {
    usage:
      "[-v] | add [-f] <name> <url> | remove <name> | rename <old> <new> | get-url [--push] [--all] <name> | set-url [--push] [--add] <name> <url> | set-branches [--add] <name> <branch>... | set-head <name> (-a | -d | <branch>) | prune <name> | update [-p] [<name>...]",
    flags: FLAGS,
    readsOnly: ({ words: [name] }) => name === undefined || name === "get-url",
    async run({ call, args }) {
      const [name = ""] = args.words;
      const action = Object.hasOwn(ACTIONS, name) ? ACTIONS[name] : undefined;
      if (!action) throw new UsageError(`'git remote ${name}' is not supported`);
      const stray = FLAGS.map((flag) => flag.replace(/.*\|/, "")).find(
        (flag) => args.has(flag) && !action.options.includes(flag),
      );
      if (stray) throw new UsageError(`${`git remote ${name}`.trim()} does not take ${stray}`);
      return action.run(await Repository.open(call), args);
    },
  },
};
