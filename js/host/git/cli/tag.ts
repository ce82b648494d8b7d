import { inBatches } from "../../base/batches.js";
import { UsageError } from "../../base/command-line.js";
import { createTag } from "../commands/refs.js";
import { cleanMessage } from "../repo/commit.js";
import { abbreviate } from "../repo/objects.js";
import { deleteRef, readRef, TAGS } from "../repo/refs.js";
import { Repository } from "../repo/repository.js";
import { lines } from "../repo/text.js";
import type { Arguments } from "./arguments.js";
import type { Commands } from "./command.js";
import { givenText } from "./commit-message.js";
import { formatRef, refField } from "./ref-format.js";
import { FILTERS, filtered, inOrder, LIST_FLAGS, LIST_USAGE, nameMatcher, refsUnder } from "./ref-list.js";

const isListing = (args: Arguments) =>
  !args.has("--delete") && (args.words.length === 0 || args.given("--list", "-n", ...FILTERS).length > 0);

async function list(repo: Repository, args: Arguments): Promise<string> {
  const matches = nameMatcher(args.words, true);
  const all = (await refsUnder(repo, TAGS)).filter(({ ref }) => matches(ref.slice(TAGS.length)));
  const items = await inOrder(repo, args, await filtered(repo, args, all), "tag.sort");
  const [format, count] = [args.value("--format"), args.integer("-n", 0) ?? Number(args.has("-n"))];
  const rows = await inBatches(items, async (item) => {
    if (format !== undefined) return formatRef(repo, item, format);
    const name = item.ref.slice(TAGS.length);
    if (count === 0) return name;
    const message = (await refField(repo, item, "contents")).replace(/\n$/, "");
    return `${name.padEnd(15)} ${message.split("\n", count).join("\n    ")}`;
  });
  return lines(rows);
}

async function remove(repo: Repository, names: string[]) {
  let [stdout, stderr] = ["", ""];
  for (const name of names) {
    const oid = await readRef(repo, TAGS + name);
    if (oid) {
      await deleteRef(repo, TAGS + name);
      stdout += `Deleted tag '${name}' (was ${await abbreviate(repo, oid)})\n`;
    } else stderr += `error: tag '${name}' not found.\n`;
  }
  return { stdout, stderr, exitCode: Number(stderr !== "") };
}

export const tagCommands: Commands = {
  tag: {
    usage: `[-l] [-n[<lines>]] ${LIST_USAGE} [<pattern>...] | [-f] [-a] [-m <message> | -F <file>] <name> [<object>] | -d <name>...`,
    flags: [
      "-l|--list",
      "-n[=]",
      ...LIST_FLAGS,
      "-d|--delete",
      "-f|--force",
      "-a|--annotate",
      "-m|--message=",
      "-F|--file=",
      "--no-sign",
    ],
    readsOnly: isListing,
    async run(invocation) {
      const { call, args } = invocation;
      const repo = await Repository.open(call);
      const [creating] = args.given("--force", "--annotate", "--message", "--file");
      if (creating && (isListing(args) || args.has("--delete")))
        throw new UsageError(`${creating.name} is only for making a tag`);
      if (isListing(args)) return list(repo, args);
      args.oneOf("--delete", "--list", ...FILTERS);
      if (args.has("--delete")) return remove(repo, args.words);
      if (repo.config.boolean("tag.gpgSign") && !args.has("--no-sign"))
        throw new Error("tag.gpgSign is set, and signing is not supported");
      const [name, object] = args.operands(["<name>"], 2);
      const message = await givenText(repo, invocation);
      if (message === undefined && args.has("--annotate"))
        throw new Error("no tag message: there is no editor, so give -m");
      const { old, oid } = await createTag(
        repo,
        { name, object, force: args.has("--force") },
        message && cleanMessage(message, "#"),
      );
      return old && old !== oid ? `Updated tag '${name}' (was ${await abbreviate(repo, old)})\n` : "";
    },
  },
};
