import { posix } from "node:path";
import { inBatches } from "../../base/batches.js";
import { UsageError } from "../../base/command-line.js";
import { type Dialect, LinePattern, type Span } from "../repo/line-pattern.js";
import { isBinary, readAs } from "../repo/objects.js";
import { Pathspec, sorted } from "../repo/paths.js";
import { pathQuoter } from "../repo/quote.js";
import { Repository } from "../repo/repository.js";
import { findRevision, resolveCommit } from "../repo/revisions.js";
import { type Entry, isRegular, Mode, snapshotOf } from "../repo/trees.js";
import { findUntracked } from "../repo/untracked.js";
import { Worktree } from "../repo/worktree.js";
import type { Arguments } from "./arguments.js";
import type { Commands, Invocation } from "./command.js";

const DIALECTS = {
  "--basic-regexp": "basic",
  "--extended-regexp": "extended",
  "--fixed-strings": "fixed",
  "--perl-regexp": "perl",
} as const;

interface Source {
  /** `<revision>:`, or nothing. */
  label: string;
  path: string;
  read(): Promise<Buffer | undefined>;
}

function dialectOf(args: Arguments, { config }: Repository): Dialect {
  const flag = args.last(...Object.keys(DIALECTS))?.name as keyof typeof DIALECTS | undefined;
  const configured = Object.values(DIALECTS).find((dialect) => dialect === config.get("grep.patternType"));
  return flag
    ? DIALECTS[flag]
    : (configured ?? (config.boolean("grep.extendedRegexp") ? "extended" : "basic"));
}

/** Prints what the options ask for, of one file after another. */
class Search {
  readonly #args: Arguments;
  readonly #patterns: LinePattern[];
  readonly #before: number;
  readonly #after: number;
  readonly #most: number;
  readonly #isNumbered: boolean;

  constructor(args: Arguments, repo: Repository, patterns: string[]) {
    this.#args = args;
    this.#patterns = patterns
      .flatMap((pattern) => pattern.split("\n"))
      .map((pattern) => new LinePattern(pattern, dialectOf(args, repo), args.has("--ignore-case")));
    const context = (side: string) => args.integer(args.last(side, "--context")?.name ?? side, 0) ?? 0;
    this.#before = context("--before-context");
    this.#after = context("--after-context");
    this.#most = args.integer("--max-count", 0) ?? Infinity;
    this.#isNumbered = args.toggle("line-number") ?? repo.config.boolean("grep.lineNumber") ?? false;
    if (this.#hasContext && args.has("--only-matching"))
      throw new UsageError("-o with context is not supported");
  }

  get #hasContext(): boolean {
    return this.#before + this.#after > 0;
  }

  /** What is printed for a file, or `undefined` if it does not count as found. Context starts with its divider. */
  report(name: string, content: Buffer, isText: boolean): string | undefined {
    const has = (flag: string) => this.#args.has(flag);
    const lines = !isText && has("-I") ? [] : content.toString().split("\n");
    if (lines.at(-1) === "") lines.pop();
    const hits = this.#hits(lines);
    const end = has("--null") ? "\0" : "\n";
    if (has("--files-without-match"))
      return hits.length > 0 || (!isText && has("-I")) ? undefined : name + end;
    if (hits.length === 0) return undefined;
    if (has("--files-with-matches")) return name + end;
    const field = (text: string | number, sign: string) => text + (has("--null") ? "\0" : sign);
    const [isNamed, isNumbered] = [this.#args.last("-h", "-H")?.name !== "-h", this.#isNumbered];
    if (has("--count")) return `${isNamed ? field(name, ":") : ""}${hits.length}\n`;
    if (!isText) return `Binary file ${name} matches\n`;

    const row = (at: number, sign: string, text: string) =>
      `${isNamed ? field(name, sign) : ""}${isNumbered ? field(at + 1, sign) : ""}${text}\n`;
    if (has("--only-matching"))
      return hits
        .flatMap((at) => this.#parts(lines[at] as string).map((part) => row(at, ":", part)))
        .join("");
    const isHit = new Set(hits);
    let output = "";
    let next = -1;
    for (const hit of hits) {
      const start = Math.max(hit - this.#before, 0);
      if (this.#hasContext && start > next) output += "--\n";
      for (next = Math.max(start, next); next <= hit + this.#after && next < lines.length; next++)
        output += row(next, isHit.has(next) ? ":" : "-", lines[next] as string);
    }
    return output;
  }

  /** Joins the reports of all the files. */
  finish(reports: string[]): string {
    const output = reports.join("");
    return this.#hasContext ? output.replace(/^--\n/, "") : output;
  }

  #hits(lines: string[]): number[] {
    const [isWhole, isInverted] = [this.#args.has("--word-regexp"), this.#args.has("--invert-match")];
    const hits: number[] = [];
    for (let at = 0; at < lines.length && hits.length < this.#most; at++) {
      const line = lines[at] as string;
      const matches = this.#patterns.some((pattern) =>
        isWhole ? pattern.findWord(line, 0) : pattern.test(line),
      );
      if (matches !== isInverted) hits.push(at);
    }
    return hits;
  }

  #parts(line: string): string[] {
    const find = this.#args.has("--word-regexp") ? "findWord" : "find";
    const parts: string[] = [];
    for (let from = 0; ; ) {
      const spans: Span[] = this.#patterns.flatMap((pattern) => pattern[find](line, from) ?? []);
      const [first] = spans.sort((a, b) => a.start - b.start || b.end - a.end);
      if (!first || first.start === first.end) return parts;
      parts.push(line.slice(first.start, first.end));
      from = first.end;
    }
  }
}

/** Without `--`, the revisions end at the first word that is none, and the rest must look like paths. */
async function splitOperands(repo: Repository, cwd: string, words: string[], after: string[] | undefined) {
  if (after) return { revisions: words, paths: after };
  const paths = [...words];
  const revisions: string[] = [];
  while (paths[0] !== undefined && (await findRevision(repo, paths[0], cwd)))
    revisions.push(paths.shift() as string);
  for (const path of paths) {
    if (!/^:|[*?[]/.test(path) && !(await repo.files.lstat(posix.resolve(cwd, path))))
      throw new Error(`ambiguous argument '${path}': unknown revision or path not in the working tree.`);
  }
  return { revisions, paths };
}

function storedSources(
  repo: Repository,
  label: string,
  entries: ReadonlyMap<string, Entry>,
  limit: Pathspec,
) {
  return sorted(limit.select(entries.keys())).flatMap((path): Source[] => {
    const { oid, mode } = entries.get(path) as Entry;
    return isRegular({ mode }) ? [{ label, path, read: () => readAs(repo, "blob", oid) }] : [];
  });
}

async function workingSources(tree: Worktree, limit: Pathspec, withUntracked: boolean): Promise<Source[]> {
  const untracked = withUntracked ? (await findUntracked(tree)).files : [];
  const read = async (path: string) => {
    const staged = tree.index.get(path);
    if (staged?.isSkipped || staged?.mode === Mode.link) return undefined;
    if (staged?.isAssumed) return readAs(tree.repo, "blob", staged.oid);
    return (await tree.stat(path))?.isFile ? tree.repo.files.read(tree.absolute(path)) : undefined;
  };
  return sorted(limit.select(tree.index.paths(), untracked)).map((path) => ({
    label: "",
    path,
    read: () => read(path),
  }));
}

async function grep({ call, args, place }: Invocation) {
  const repo = await Repository.open(call);
  const patterns = args.values("-e");
  const words = [...args.before];
  let { after } = args;
  if (patterns.length === 0) {
    // Here `--` protects a pattern that starts with a dash, and another may follow.
    if (words.length === 0 && after) {
      const end = after.indexOf("--", 1);
      words.push(...after.slice(0, end < 0 ? undefined : end));
      after = end < 0 ? undefined : after.slice(end + 1);
    }
    if (words.length === 0) throw new Error("no pattern given");
    patterns.push(words.shift() as string);
  }
  const search = new Search(args, repo, patterns);
  const { revisions, paths } = await splitOperands(repo, place.cwd, words, after);
  const limit = Pathspec.typed(place, paths.length > 0 ? paths : ["."]);
  const [where, rival] = ["--cached", "--untracked"].filter((flag) => args.has(flag));
  if (where && (rival || revisions.length > 0))
    throw new Error(`${where} cannot be used with ${rival ?? "revisions"}`);

  const tree = repo.isBare && revisions.length > 0 ? undefined : await Worktree.open(repo);
  let sources: Source[] = [];
  for (const revision of revisions) {
    const snapshot = await snapshotOf(repo, await resolveCommit(repo, revision));
    sources = sources.concat(storedSources(repo, `${revision}:`, snapshot, limit));
  }
  if (tree && where === "--cached") {
    sources = storedSources(
      repo,
      "",
      new Map([...tree.index].filter(([, entry]) => !entry.isIntended)),
      limit,
    );
  } else if (tree && revisions.length === 0) sources = await workingSources(tree, limit, where !== undefined);

  const quote = pathQuoter(repo);
  const isFromTop = args.has("--full-name") || repo.config.boolean("grep.fullName");
  const reports = await inBatches(sources, async ({ label, path, read }) => {
    const content = await read();
    if (!content) return undefined;
    const marked = (await tree?.attributes(path))?.get("diff");
    const isText = args.has("--text") || (typeof marked === "boolean" ? marked : !isBinary(content));
    const shown = isFromTop ? path : place.fromCwd(path);
    return search.report(label + (args.has("--null") ? shown : quote(shown)), content, isText);
  });
  const found = reports.filter((report) => report !== undefined);
  return { stdout: args.has("--quiet") ? "" : search.finish(found), exitCode: found.length > 0 ? 0 : 1 };
}

export const grepCommands: Commands = {
  grep: {
    usage:
      "[-n] [-i] [-w] [-v] [-G|-E|-F|-P] [-l|-L|-c|-o|-q] [-h|-H] [-z] [-a|-I] [-m <n>] [-A|-B|-C <n>] [--full-name] " +
      "[--cached|--untracked] (<pattern>|-e <pattern>...) [<commit>...] [[--] <pathspec>...]",
    flags: [
      ...[
        "-n|--line-number",
        "--no-line-number",
        "-i|--ignore-case",
        "-w|--word-regexp",
        "-v|--invert-match",
      ],
      ...["-G|--basic-regexp", "-E|--extended-regexp", "-F|--fixed-strings", "-P|--perl-regexp", "-e="],
      ...[
        "-l|--name-only|--files-with-matches",
        "-L|--files-without-match",
        "-c|--count",
        "-o|--only-matching",
      ],
      ...["-q|--quiet", "-h", "-H", "-z|--null", "-a|--text", "-I", "-m|--max-count=", "--full-name"],
      ...["-A|--after-context=", "-B|--before-context=", "-<n>|-C|--context=", "--cached", "--untracked"],
      // These ask for what happens anyway.
      ...["-r|--recursive", "--no-color"],
    ],
    readsOnly: true,
    run: grep,
  },
};
