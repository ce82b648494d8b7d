// The subcommands that list what is tracked, untracked or ignored.

import { excludes, Ignores } from "../repo/ignores.js";
import type { IndexEntry } from "../repo/index-file.js";
import { Pathspec, parentsOf, relativeTo, sorted } from "../repo/paths.js";
import { Repository } from "../repo/repository.js";
import { resolveAs } from "../repo/revisions.js";
import { unstagedChanges } from "../repo/status.js";
import { lines } from "../repo/text.js";
import { isSame, Mode, snapshotOfTree } from "../repo/trees.js";
import { collapsed, directoriesOf, findUntracked } from "../repo/untracked.js";
import { Worktree } from "../repo/worktree.js";
import type { Arguments } from "./arguments.js";
import type { Commands } from "./command.js";
import { pathPrinter } from "./status.js";

interface Row {
  tag: string;
  path: string;
  /** The mode, oid and stage. */
  details?: string;
}

const ignoring = (args: Arguments) => ({
  withIgnored: !args.has("--exclude-standard"),
  patterns: args.values("--exclude"),
});

async function otherRows(tree: Worktree, spec: Pathspec, args: Arguments): Promise<Row[]> {
  const onlyIgnored = args.has("--ignored");
  const found = await findUntracked(tree, { ...ignoring(args), spec, entersIgnored: onlyIgnored });
  const plain = [...found.files, ...found.repositories];
  let paths = sorted(onlyIgnored ? found.ignored : plain);
  if (args.has("--directory")) {
    const directories = onlyIgnored
      ? found.ignoredDirectories.filter((path) => found.directories.has(path))
      : found.directories;
    const all = [...paths, ...(args.has("--no-empty-directory") ? [] : directories)];
    paths = collapsed(all, found.directories, onlyIgnored ? plain : []);
    // Git also lists what is ignored in a directory that holds nothing else.
    if (onlyIgnored) {
      const mixed = new Set(plain.flatMap(directoriesOf));
      const inner = collapsed(all, new Set(directories));
      const between = inner
        .flatMap(directoriesOf)
        .filter((path) => found.directories.has(path) && !mixed.has(path));
      paths = sorted(new Set([...paths, ...inner, ...between]));
    }
  }
  return paths
    .filter((path) => !tree.index.tracks(path.replace(/\/$/, "")))
    .map((path) => ({ tag: "?", path }));
}

async function trackedRows(
  tree: Worktree,
  spec: Pathspec,
  args: Arguments,
  listsAll: boolean,
): Promise<Row[]> {
  const { index } = tree;
  const ignores = args.has("--ignored") ? new Ignores(tree, ignoring(args)) : undefined;
  const [wantsDeleted, wantsModified] = [args.has("--deleted"), args.has("--modified")];
  const changed = new Set(wantsModified ? (await unstagedChanges(tree, spec)).map(({ path }) => path) : []);
  const rows: Row[] = [];
  for (const path of sorted(spec.select(index.paths()))) {
    const [merged, conflict] = [index.get(path), index.conflicts.get(path) ?? []];
    if (ignores && !(await ignores.covers(path, merged?.mode === Mode.submodule))) continue;
    const isDeleted = wantsDeleted && !merged?.isSkipped && !(await tree.stat(path));
    const file = wantsModified && !merged ? (await tree.look([path])).get(path) : undefined;
    for (const [stage, entry] of [merged, ...conflict].entries() as Iterable<
      [number, IndexEntry | undefined]
    >) {
      if (!entry) continue;
      const tags = [
        listsAll && (stage > 0 || !args.has("--unmerged")) && (stage > 0 ? "M" : entry.isSkipped ? "S" : "H"),
        isDeleted && "R",
        wantsModified && (merged ? changed.has(path) : !isSame(entry, file)) && "C",
      ].filter((tag) => tag !== false);
      const details = `${entry.mode.toString(8)} ${entry.oid} ${stage}`;
      for (const tag of tags)
        rows.push({ tag: entry.isAssumed && args.has("-v") ? tag.toLowerCase() : tag, path, details });
    }
  }
  return rows;
}

export const listCommands: Commands = {
  "ls-files": {
    usage:
      "[-c] [-s] [-u] [-m] [-d] [-o [--directory [--no-empty-directory]]] [-i] [--exclude-standard] [-x <pattern>] " +
      "[-t | -v] [-z] [--full-name] [--deduplicate] [--error-unmatch] [--ref <tree>] [<pathspec>...]",
    flags: [
      ...[
        "-c|--cached",
        "-s|--stage",
        "-u|--unmerged",
        "-m|--modified",
        "-d|--deleted",
        "-o|--others",
        "-i|--ignored",
      ],
      ...["--directory", "--no-empty-directory", "--exclude-standard", "-x|--exclude="],
      ...["-t", "-v", "-z", "--full-name", "--deduplicate", "--error-unmatch", "--ref="],
    ],
    readsOnly: true,
    async run({ call, args, place }) {
      const repo = await Repository.open(call);
      const spec = Pathspec.typed(place, args.words.length > 0 ? args.words : ["."]);
      const hasAny = (...names: string[]) => names.some((name) => args.has(name));
      const shown = pathPrinter(repo, args.has("--full-name") ? undefined : place, args.has("-z"));
      const ref = args.value("--ref");
      if (ref !== undefined) {
        if (
          hasAny(
            "--stage",
            "--unmerged",
            "--modified",
            "--deleted",
            "--others",
            "--ignored",
            "-t",
            "-v",
            "--error-unmatch",
          )
        )
          throw new Error("--ref lists only names");
        const snapshot = await snapshotOfTree(repo, await resolveAs(repo, ref, "tree"));
        return lines(sorted(spec.select(snapshot.keys())).map(shown), args.has("-z"));
      }
      if (args.has("--ignored") && !hasAny("--others", "--cached"))
        throw new Error("ls-files -i must be used with either -o or -c");
      if (args.has("--ignored") && !hasAny("--exclude-standard", "--exclude"))
        throw new Error("ls-files --ignored needs some exclude pattern");

      const tree = await Worktree.open(repo);
      const [hasDetails, hasTags] = [hasAny("--stage", "--unmerged"), hasAny("-t", "-v")];
      const listsAll = hasDetails || args.has("--cached") || !hasAny("--modified", "--deleted", "--others");
      const rows = [
        ...(args.has("--others") ? await otherRows(tree, spec, args) : []),
        ...(await trackedRows(tree, spec, args, listsAll)),
      ];
      const texts = rows.map(
        ({ tag, path, details }) =>
          (hasTags ? `${tag} ` : "") + (hasDetails && details ? `${details}\t` : "") + shown(path),
      );
      const isUnique = args.has("--deduplicate") && !hasDetails && !hasTags;
      const missing =
        args.has("--error-unmatch") && args.words.length > 0
          ? spec.unmatched(rows.map(({ path }) => path))
          : [];
      return {
        stdout: lines(isUnique ? [...new Set(texts)] : texts, args.has("-z")),
        stderr: lines(
          missing.map(
            ({ spelling }) => `error: pathspec '${spelling}' did not match any file(s) known to git`,
          ),
        ),
        exitCode: missing.length > 0 ? 1 : 0,
      };
    },
  },

  "check-ignore": {
    usage: "[-q | -v [-n]] [--no-index] (<path>... | --stdin [-z])",
    flags: ["-q|--quiet", "-v|--verbose", "-n|--non-matching", "--no-index", "--stdin", "-z"],
    readsOnly: true,
    async run({ call, args, place, inputs }) {
      const [isRaw, isVerbose] = [args.has("-z"), args.has("--verbose")];
      if (args.has("--stdin") === args.words.length > 0) throw new Error("give either paths or --stdin");
      if (isRaw && !args.has("--stdin")) throw new Error("-z only makes sense with --stdin");
      if (args.has("--quiet") && (args.words.length > 1 || isVerbose))
        throw new Error("--quiet is only valid with a single pathname, and without --verbose");
      if (args.has("--non-matching") && !isVerbose)
        throw new Error("--non-matching is only valid with --verbose");
      const words = args.has("--stdin")
        ? inputs
            .stdin()
            .toString()
            .split(isRaw ? "\0" : /\r?\n/)
            .filter(Boolean)
        : args.words;
      const tree = await Worktree.open(await Repository.open(call));
      const ignores = new Ignores(tree);
      const quote = pathPrinter(tree.repo, undefined, isRaw);
      const tracked = new Set(
        args.has("--no-index") ? [] : tree.index.paths().flatMap((path) => [...parentsOf(path), path]),
      );
      const rows: string[] = [];
      let exitCode = 1;
      for (const word of words) {
        if (/^:/.test(word) || (word[0] === '"' && args.has("--stdin") && !isRaw))
          throw new Error(`pathspec magic and quoting are not supported here: ${word}`);
        const path = relativeTo(place.dir, place.fromTop(word));
        const isDirectory = word.endsWith("/") || (await tree.stat(path))?.isDirectory === true;
        const found = path === "" || tracked.has(path) ? undefined : await ignores.verdict(path, isDirectory);
        const verdict = isVerbose || excludes(found) ? found : undefined;
        if (verdict) exitCode = 0;
        else if (!args.has("--non-matching")) continue;
        const source = verdict
          ? [quote(verdict.file), verdict.rule.line, Buffer.from(verdict.rule.text, "latin1")]
          : ["", "", ""];
        rows.push(
          isVerbose ? source.join(isRaw ? "\0" : ":") + (isRaw ? "\0" : "\t") + quote(word) : quote(word),
        );
      }
      return { stdout: args.has("--quiet") ? "" : lines(rows, isRaw), exitCode };
    },
  },
};
