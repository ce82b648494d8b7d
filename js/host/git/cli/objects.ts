// The subcommands that read and write objects directly.

import { posix } from "node:path";
import { UsageError } from "../../base/command-line.js";
import { isWithin } from "../../base/paths.js";
import { abbreviate, blobOid, type ObjectType, readObject, writeObject } from "../repo/objects.js";
import { parentsOf, relativeTo } from "../repo/paths.js";
import { pathQuoter } from "../repo/quote.js";
import { findGitdir, Repository } from "../repo/repository.js";
import { findRevision, resolveAs, resolveRevision } from "../repo/revisions.js";
import { lines } from "../repo/text.js";
import { Mode, type NamedEntry, readTree } from "../repo/trees.js";
import { Worktree } from "../repo/worktree.js";
import type { Commands, Invocation } from "./command.js";

const typeOf = ({ mode }: NamedEntry) =>
  mode === Mode.tree ? "tree" : mode === Mode.submodule ? "commit" : "blob";
const columnsOf = (entry: NamedEntry, oid = entry.oid) =>
  `${entry.mode.toString(8).padStart(6, "0")} ${typeOf(entry)} ${oid}`;

async function lsTree({ call, args, place }: Invocation): Promise<string> {
  const repo = await Repository.open(call);
  const [revision, ...typed] = args.several("<tree-ish>");
  const cwd = args.has("--full-tree") ? repo.dir : place.cwd;
  // A final slash asks for what a directory holds.
  const wanted = (typed.length > 0 ? typed : ["."]).map(
    (word) => relativeTo(repo.dir, posix.resolve(cwd, word)) + (/(^|\/)\.{0,2}$/.test(word) ? "/" : ""),
  );
  const leading = new Set(wanted.flatMap(parentsOf));
  const isWanted = (path: string) =>
    wanted.some((each) => each === "/" || each === path || path.startsWith(each.replace(/\/?$/, "/")));
  const quote = args.has("-z") ? String : pathQuoter(repo);
  const only = args.oneOf("--name-only", "--object-only", "--long");
  const showsTrees = args.has("-t") || (args.has("-d") && args.has("-r"));
  const childrenOf = async (oid: string, prefix: string) =>
    (await readTree(repo, oid)).map((entry) => ({ ...entry, name: prefix + entry.name })).reverse();
  const pending = await childrenOf(await resolveAs(repo, revision as string, "tree", place.cwd), "");
  let text = "";
  for (let entry = pending.pop(); entry; entry = pending.pop()) {
    const [path, type] = [entry.name, typeOf(entry)];
    if (!isWanted(path) && !(type === "tree" && leading.has(path))) continue;
    const descends = type === "tree" && (args.has("-r") || leading.has(path));
    if (descends) for (const child of await childrenOf(entry.oid, `${path}/`)) pending.push(child);
    if (descends ? !showsTrees : type === "blob" && args.has("-d")) continue;
    const relative = posix.relative(cwd, posix.join(repo.dir, path));
    const name = quote(
      args.has("--full-name") ? path : /^(\.\.\/?)*$/.test(relative) ? `${relative || "."}/` : relative,
    );
    const oid = args.has("--abbrev")
      ? await abbreviate(repo, entry.oid, args.integer("--abbrev", 0))
      : entry.oid;
    const size =
      only === "--long" && (type === "blob" ? String((await readObject(repo, entry.oid)).bytes.length) : "-");
    const row = `${columnsOf(entry, oid)}${size ? ` ${size.padStart(7)}` : ""}\t${name}`;
    text +=
      (only === "--name-only" ? name : only === "--object-only" ? oid : row) + (args.has("-z") ? "\0" : "\n");
  }
  return text;
}

export const objectCommands: Commands = {
  "ls-tree": {
    usage:
      "[-r] [-d] [-t] [-z] [-l | --name-only | --object-only] [--full-name] [--full-tree] [--abbrev[=<n>]] <tree-ish> [<path>...]",
    flags: [
      "-r",
      "-d",
      "-t",
      "-z",
      "-l|--long",
      "--name-status|--name-only",
      "--object-only",
      "--full-name",
      "--full-tree",
      "--abbrev[=]",
    ],
    readsOnly: true,
    run: lsTree,
  },

  "cat-file": {
    usage: "(-p | -t | -s | -e | <type>) <object>",
    flags: ["-p", "-t", "-s", "-e"],
    readsOnly: true,
    async run({ call, args, place: { cwd } }) {
      const repo = await Repository.open(call);
      const mode = args.oneOf("-p", "-t", "-s", "-e");
      if (!mode) {
        const [type, name] = args.operands(["<type>", "<object>"]);
        return (await readObject(repo, await resolveAs(repo, name, type as ObjectType, cwd))).bytes;
      }
      const [name] = args.operands(["<object>"]);
      if (mode === "-e" && /^[0-9a-f]{40}$/.test(name))
        return { exitCode: (await findRevision(repo, name)) ? 0 : 1 };
      const oid = await resolveRevision(repo, name, cwd);
      const { type, bytes } = await readObject(repo, oid);
      if (mode !== "-p") return mode === "-e" ? "" : `${mode === "-t" ? type : bytes.length}\n`;
      if (type !== "tree") return bytes;
      const quote = pathQuoter(repo);
      return lines((await readTree(repo, oid)).map((entry) => `${columnsOf(entry)}\t${quote(entry.name)}`));
    },
  },

  "hash-object": {
    usage: "[-w] [-t blob] [--no-filters] [--stdin] [<file>...]",
    flags: ["-w", "-t=", "--stdin", "--no-filters"],
    readsOnly: (args) => !args.has("-w"),
    async run({ call, args, place, inputs }) {
      const type = args.value("-t") ?? "blob";
      const repo =
        args.has("-w") || (await findGitdir(call.files, call.dir)) ? await Repository.open(call) : undefined;
      const converts = repo && !repo.isBare && !args.has("--no-filters") && args.words.length > 0;
      const worktree = converts ? await Worktree.open(repo) : undefined;
      const contents: Uint8Array[] = args.has("--stdin") ? [inputs.stdin()] : [];
      for (const word of args.words) {
        const file = posix.resolve(place.cwd, word);
        const path = worktree && isWithin(call.dir, file) && relativeTo(call.dir, file);
        const content =
          path && (await worktree.stat(path))?.isFile
            ? await worktree.content(path)
            : await inputs.read(file);
        if (!content) throw new Error(`could not open '${word}' for reading`);
        contents.push(content);
      }
      if (type !== "blob") throw new UsageError(`-t ${type} is not supported`);
      const oids = contents.map((content) =>
        repo && args.has("-w") ? writeObject(repo, "blob", content) : blobOid(content),
      );
      return lines(await Promise.all(oids));
    },
  },
};
