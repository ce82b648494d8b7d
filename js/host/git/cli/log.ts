// The subcommands that list commits.

import { UsageError } from "../../base/command-line.js";
import { remembered } from "../../base/remembered.js";
import { parseTag, readObject } from "../repo/objects.js";
import { asBytes, type Pathspec, sortedBy } from "../repo/paths.js";
import { Repository } from "../repo/repository.js";
import { lines, splitMessage } from "../repo/text.js";
import { Mode, readTree } from "../repo/trees.js";
import type { Commands, Invocation } from "./command.js";
import { CommitPrinter, type Entry } from "./commit-printer.js";
import {
  limited,
  SELECTION_FLAGS,
  SELECTION_USAGE,
  selectCommits,
  startingPoints,
} from "./commit-selection.js";
import { DIFF_FLAGS, DIFF_USAGE, DiffOptions } from "./diff-options.js";
import { type Listing, PRETTY_FLAGS, PRETTY_USAGE, Pretty } from "./pretty.js";
import { type Named, splitRevisions } from "./revision-words.js";

const LOG_FLAGS = [...SELECTION_FLAGS, ...PRETTY_FLAGS, ...DIFF_FLAGS, "-m", "--cc", "--follow"];
const OPERANDS = "[<rev> | <range>]... [--] [<path>...]";

async function prepare(invocation: Invocation) {
  const { args, call } = invocation;
  const repo = await Repository.open(call);
  const { revisions, paths, spec } = await splitRevisions(repo, invocation);
  const starts = await startingPoints(repo, args, revisions);
  if (args.has("--follow") && paths.length !== 1) throw new Error("--follow requires exactly one pathspec");
  const selection = { starts, spec: paths.length > 0 && !args.has("--follow") ? spec : undefined };
  return { repo, args, spec, selection, pretty: await Pretty.open(repo, args) };
}

async function all<Item>(items: AsyncIterable<Item>): Promise<Item[]> {
  const found: Item[] = [];
  for await (const item of items) found.push(item);
  return found;
}

async function printHistory(printer: CommitPrinter, selected: AsyncIterable<Listing>): Promise<void> {
  const { args } = printer;
  let listings: AsyncIterable<Listing> | Listing[] = selected;
  let visible: Set<string> | undefined;
  if (args.has("--graph")) {
    for (const other of [
      "--reverse",
      "--no-walk",
      "--follow",
      "--left-right",
      "-m",
      "-S",
      "-G",
      "--diff-filter",
    ])
      args.oneOf("--graph", other);
    listings = await all(selected);
    visible = new Set(listings.map(({ commit }) => commit.oid));
  }
  async function* shown(): AsyncGenerator<Entry[]> {
    for await (const listing of listings) {
      const entries = await printer.entriesOf(listing);
      if (entries.length > 0) yield entries;
    }
  }
  for (const entry of (await limited(args, shown())).flat()) await printer.print(entry, visible);
}

async function printObject(
  printer: CommitPrinter,
  { name, oid: start }: Named,
  spec: Pathspec | undefined,
  seen: Set<string>,
): Promise<void> {
  const { repo, pretty } = printer;
  const section = (text: string) => {
    printer.text += (printer.hasPrinted ? "\n" : "") + asBytes(text);
    printer.hasPrinted = true;
  };
  for (let oid: string | undefined = start; oid; ) {
    const { type, bytes }: { type: string; bytes: Buffer } = await readObject(repo, oid);
    if (type === "blob") printer.text += bytes.toString("latin1");
    else if (type === "tree") {
      const names = (await readTree(repo, oid)).map(
        (entry) => entry.name + (entry.mode === Mode.tree ? "/" : ""),
      );
      section(`tree ${name}\n\n${lines(names)}`);
    } else if (type === "commit" && !seen.has(oid)) {
      seen.add(oid);
      const starts = [{ name, oid }];
      for await (const listing of selectCommits(repo, printer.args, { starts, spec, walks: false }))
        for (const entry of await printer.entriesOf(listing)) await printer.print(entry);
    }
    if (type !== "tag") return;
    const tag = parseTag(oid, bytes);
    section(`tag ${tag.name}\n${tag.tagger ? pretty.signature("Tagger", tag.tagger) : ""}\n${tag.message}`);
    oid = tag.object;
  }
}

export const logCommands: Commands = {
  log: {
    usage: `${SELECTION_USAGE} [--graph] [--follow] ${PRETTY_USAGE} [-m | --cc] ${DIFF_USAGE} ${OPERANDS}`,
    flags: [...LOG_FLAGS, "--graph"],
    readsOnly: true,
    async run(invocation) {
      const { repo, args, spec, selection, pretty } = await prepare(invocation);
      const combines = args.has("--cc");
      const printer = new CommitPrinter(
        repo,
        args,
        pretty,
        new DiffOptions(repo, args, combines),
        spec,
        combines,
      );
      await printHistory(
        printer,
        selectCommits(repo, args, { ...selection, shown: (person) => pretty.shown(person) }),
      );
      return Buffer.from(printer.text, "latin1");
    },
  },

  show: {
    usage: "[<options of log>] [<object> | <rev>:<path> | <range>]... [--] [<path>...]",
    flags: LOG_FLAGS.map((flag) => (flag === "-s|--no-patch" ? `-q|--quiet|${flag}` : flag)),
    readsOnly: true,
    async run(invocation) {
      const { repo, args, spec, selection, pretty } = await prepare(invocation);
      const printer = new CommitPrinter(repo, args, pretty, new DiffOptions(repo, args, true), spec, true);
      if (args.has("-n") || selection.starts.some(({ isExcluded }) => isExcluded)) {
        await printHistory(printer, selectCommits(repo, args, selection));
      } else {
        const seen = new Set<string>();
        for (const named of selection.starts) await printObject(printer, named, selection.spec, seen);
      }
      return Buffer.from(printer.text, "latin1");
    },
  },

  "rev-list": {
    usage:
      "[--count] [--parents] [--abbrev-commit] [<options of log that choose commits>] (<rev> | <range>)... [--] [<path>...]",
    flags: [...SELECTION_FLAGS, "--count", "--parents", "--abbrev-commit", "--abbrev[=]", "--oneline"],
    readsOnly: true,
    async run(invocation) {
      const { args } = invocation;
      if (!args.last("--all", "--branches", "--tags", "--remotes") && args.before.length === 0)
        throw new UsageError("missing <rev>");
      const { repo, selection, pretty } = await prepare(invocation);
      const listings = await limited(args, selectCommits(repo, args, selection));
      const left = listings.filter(({ side }) => side === "<").length;
      if (args.has("--count"))
        return `${args.has("--left-right") ? `${left}\t${listings.length - left}` : listings.length}\n`;
      const rows: string[] = [];
      for (const listing of listings) {
        const subject = args.has("--oneline") ? ` ${splitMessage(listing.commit.message).subject}` : "";
        rows.push((await pretty.title(listing)).replace(/^([<>]) /, "$1") + subject);
      }
      return lines(rows);
    },
  },

  shortlog: {
    usage: "[-s] [-n] [-e] [-c] [<options of log that choose commits>] (<rev> | <range>)... [--] [<path>...]",
    flags: [
      ...["-s|--summary", "-n|--numbered", "-e|--email", "-c"],
      ...SELECTION_FLAGS.filter((flag) => flag !== "--committer="),
    ],
    readsOnly: true,
    async run(invocation) {
      const { args, inputs } = invocation;
      const hasRevision = args.before.length > 0 || args.last("--all", "--branches", "--tags", "--remotes");
      // Away from a terminal, git summarises the log on its input.
      if (!hasRevision && inputs.stdin().length > 0)
        throw new UsageError("reading a log from stdin is not supported");
      if (!hasRevision)
        return { stderr: "hint: without a revision, shortlog reads stdin. Try 'git shortlog HEAD'.\n" };
      const { repo, selection, pretty } = await prepare(invocation);
      const subjects = new Map<string, string[]>();
      for (const { commit } of await limited(args, selectCommits(repo, args, selection))) {
        const { name, email } = pretty.mailmap(args.has("-c") ? commit.committer : commit.author);
        const subject = splitMessage(commit.message)
          .subject.trimStart()
          .replace(/^\[PATCH[^\]]*\]\s*/, "");
        remembered(subjects, args.has("--email") ? `${name} <${email}>` : name, () => []).push(
          subject || "<none>",
        );
      }
      const people = sortedBy(subjects, ([name]) => name);
      if (args.has("--numbered")) people.sort(([, a], [, b]) => b.length - a.length);
      const rows = people.map(([name, own]) =>
        args.has("--summary")
          ? `${String(own.length).padStart(6)}\t${name}`
          : `${name} (${own.length}):\n${lines(own.reverse().map((subject) => `      ${subject}`))}`,
      );
      return lines(rows);
    },
  },
};
