// The options that judge a commit by itself: by its parents, dates, people and message.

import type { GitCommit, GitPerson } from "../../workspace/clients/git.js";
import { type Dialect, LinePattern } from "../repo/line-pattern.js";
import type { Arguments } from "./arguments.js";
import { parseDateLimit } from "./date-limits.js";

export const FILTER_FLAGS = [
  ...["--merges", "--no-merges", "--min-parents=", "--max-parents=", "--after|--since=", "--before|--until="],
  ...["--author=", "--committer=", "--grep=", "--all-match", "--invert-grep", "-i|--regexp-ignore-case"],
  ...["-E|--extended-regexp", "-F|--fixed-strings", "-P|--perl-regexp", "--basic-regexp"],
];

export function dateLimit(args: Arguments, name: "--since" | "--until"): number | undefined {
  const text = args.value(name);
  return text === undefined ? undefined : parseDateLimit(text);
}

export function commitFilter(
  args: Arguments,
  shown: (person: GitPerson) => GitPerson,
): (commit: GitCommit) => boolean {
  const syntax = args.last("--extended-regexp", "--fixed-strings", "--perl-regexp", "--basic-regexp");
  const dialect = (syntax?.name.split("-")[2] ?? "basic") as Dialect;
  const [authors = [], committers = [], messages = []] = ["--author", "--committer", "--grep"].map((name) =>
    args.values(name).map((pattern) => new LinePattern(pattern, dialect, args.has("--regexp-ignore-case"))),
  );
  const fewest = args.has("--merges") ? 2 : (args.integer("--min-parents", 0) ?? 0);
  const most = args.has("--no-merges") ? 1 : (args.integer("--max-parents", 0) ?? Number.POSITIVE_INFINITY);
  const until = dateLimit(args, "--until") ?? Number.POSITIVE_INFINITY;
  const isBy = (patterns: LinePattern[], { name, email }: GitPerson) =>
    patterns.length === 0 || patterns.some((pattern) => pattern.test(`${name} <${email}>`));
  const says = (message: string) => {
    const rows = message.replace(/\n$/, "").split("\n");
    const isSaid = (pattern: LinePattern) => rows.some((row) => pattern.test(row));
    if (args.has("--invert-grep")) return !messages.some(isSaid);
    return args.has("--all-match") ? messages.every(isSaid) : messages.some(isSaid);
  };
  return ({ parent, author, committer, message }) =>
    parent.length >= fewest &&
    parent.length <= most &&
    committer.timestamp <= until &&
    isBy(authors, shown(author)) &&
    isBy(committers, shown(committer)) &&
    (messages.length === 0 || says(message));
}
