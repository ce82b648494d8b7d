// The plumbing for refs.

import { inBatches } from "../../base/batches.js";
import { abbreviate, peel, readObject } from "../repo/objects.js";
import { NO_OID } from "../repo/reflog.js";
import * as refs from "../repo/refs.js";
import { Repository } from "../repo/repository.js";
import { resolveRevision } from "../repo/revisions.js";
import { lines } from "../repo/text.js";
import type { Arguments } from "./arguments.js";
import { type Commands, Refusal } from "./command.js";
import { formatRef, type ListedRef } from "./ref-format.js";
import { filtered, inOrder, LIST_FLAGS, LIST_USAGE, nameMatcher, refsUnder } from "./ref-list.js";

/** `undefined` for the words that say "no such ref". */
const oidOrNone = async (repo: Repository, word: string) =>
  word === "" || word === NO_OID ? undefined : resolveRevision(repo, word);

async function updateRef(repo: Repository, args: Arguments): Promise<void> {
  const deletes = args.has("-d");
  const [name, ...values] = deletes ? args.operands(["<ref>"], 2) : args.operands(["<ref>", "<new>"], 3);
  const [value = "", expected] = deletes ? ["", values[0] === NO_OID ? undefined : values[0]] : values;
  if (!deletes && value === "") throw new Error("'' is not a valid object name");
  const [oid, current] = [await oidOrNone(repo, value), await refs.followRef(repo, name)];
  if (expected !== undefined && (await oidOrNone(repo, expected)) !== current.oid) {
    const problem = `cannot lock ref '${name}': is at ${current.oid ?? "nothing"} but expected ${expected || "nothing"}`;
    throw deletes ? new Refusal(1, `error: ${problem}`) : new Error(problem);
  }
  const [ref, reason] = [args.has("--no-deref") ? name : current.ref, args.value("-m") ?? ""];
  if (!oid) {
    if (ref === "HEAD") throw new Error("deleting HEAD is not supported");
    return refs.deleteRef(repo, ref);
  }
  if ((await readObject(repo, oid)).type !== "commit" && (ref === "HEAD" || ref.startsWith(refs.BRANCHES)))
    throw new Error(`trying to write non-commit object ${oid} to branch '${ref}'`);
  await (ref === current.ref ? refs.updateRef : refs.pointRef)(repo, name, oid, reason);
}

async function symbolicRef(repo: Repository, args: Arguments) {
  const [name = "HEAD", target] = args.operands([], args.has("--delete") ? 1 : 2);
  if (target !== undefined) {
    if (!target.startsWith("refs/") || !refs.isRefName(target) || target === name)
      throw new Error(`Refusing to point ${name} at '${target}', which is not another ref under refs/`);
    return refs.pointRef(repo, name, target, args.value("-m") ?? "");
  }
  const { ref } = await refs.followRef(repo, name);
  if (ref === name && args.has("--quiet") && !args.has("--delete")) return { exitCode: 1 };
  if (ref === name) throw new Error(`ref ${name} is not a symbolic ref`);
  if (!args.has("--delete")) return `${args.has("--short") ? await refs.unambiguousName(repo, ref) : ref}\n`;
  if (name === "HEAD") throw new Error("deleting 'HEAD' is not allowed");
  return refs.deleteRef(repo, name);
}

async function refsToShow(repo: Repository, args: Arguments): Promise<ListedRef[]> {
  if (args.has("--verify")) {
    if (args.words.length === 0) throw new Error("--verify requires a reference");
    return inBatches(args.words, async (ref) => {
      const oid = await refs.readRef(repo, ref);
      if (!oid) throw args.has("--quiet") ? new Refusal(1, "") : new Error(`'${ref}' - not a valid ref`);
      return { ref, oid };
    });
  }
  const prefixes = [
    ...(args.has("--branches") ? [refs.BRANCHES] : []),
    ...(args.has("--tags") ? [refs.TAGS] : []),
  ];
  const all = await inBatches(prefixes.length > 0 ? prefixes : ["refs/"], (prefix) =>
    refsUnder(repo, prefix),
  );
  const matches = ({ ref }: ListedRef) =>
    args.words.length === 0 || args.words.some((word) => `/${ref}`.endsWith(`/${word}`));
  const head = args.has("--head") && (await refs.readRef(repo, "HEAD"));
  return [...(head ? [{ ref: "HEAD", oid: head }] : []), ...all.flat().filter(matches)];
}

async function showRef(repo: Repository, args: Arguments) {
  const items = await refsToShow(repo, args);
  const least = args.integer("--hash", 0) ?? args.integer("--abbrev", 0);
  const shown = async (oid: string) => (least || args.has("--abbrev") ? abbreviate(repo, oid, least) : oid);
  const rows = await inBatches(args.has("--quiet") ? [] : items, async ({ ref, oid }) => {
    const peeled = args.has("--dereference") ? (await peel(repo, oid)).oid : oid;
    const row = (await shown(oid)) + (args.has("--hash") ? "" : ` ${ref}`);
    return peeled === oid ? [row] : [row, `${await shown(peeled)} ${ref}^{}`];
  });
  return { stdout: lines(rows.flat()), exitCode: Number(items.length === 0) };
}

async function forEachRef(repo: Repository, args: Arguments): Promise<string> {
  const matcher = (patterns: string[]) => {
    const matches = nameMatcher(patterns, false);
    return (ref: string) =>
      matches(ref) || patterns.some((start) => `${ref}/`.startsWith(start.replace(/\/?$/, "/")));
  };
  const [includes, excludes] = [matcher(args.words), matcher(args.values("--exclude"))];
  const all = (await refsUnder(repo, "refs/")).filter(
    ({ ref }) => includes(ref) && !(args.has("--exclude") && excludes(ref)),
  );
  const items = (await inOrder(repo, args, await filtered(repo, args, all))).slice(
    0,
    args.integer("--count", 0) || undefined,
  );
  const format = args.value("--format") ?? "%(objectname) %(objecttype)\t%(refname)";
  return lines(await inBatches(items, (item) => formatRef(repo, item, format)));
}

export const refCommands: Commands = {
  "update-ref": {
    usage: "[-m <reason>] [--no-deref] [--force] (<ref> <new> | -d <ref>) [<old>]",
    // A ref is replaced with or without --force.
    flags: ["-m=", "-d", "--no-deref", "--force"],
    run: async ({ call, args }) => updateRef(await Repository.open(call), args),
  },

  "symbolic-ref": {
    usage: "[--short] [-q] [<name>] | [-m <reason>] <name> <ref> | -d <name>",
    flags: ["--short", "-q|--quiet", "-m=", "-d|--delete"],
    readsOnly: (args) => args.words.length < 2 && !args.has("--delete"),
    run: async ({ call, args }) => symbolicRef(await Repository.open(call), args),
  },

  "show-ref": {
    usage:
      "[--head] [--branches] [--tags] [-d] [-s] [--abbrev[=<n>]] [-q] [<pattern>... | --verify <ref>...]",
    flags: [
      "--head",
      "--heads|--branches",
      "--tags",
      "-d|--dereference",
      "-s|--hash[=]",
      "--abbrev[=]",
      "-q|--quiet",
      "--verify",
    ],
    readsOnly: true,
    run: async ({ call, args }) => showRef(await Repository.open(call), args),
  },

  "for-each-ref": {
    usage: `[--count=<n>] ${LIST_USAGE} [--exclude=<pattern>] [<pattern>...]`,
    flags: ["--count=", "--exclude=", ...LIST_FLAGS],
    readsOnly: true,
    run: async ({ call, args }) => forEachRef(await Repository.open(call), args),
  },
};
