import { parseCommit, personOf, readObject } from "../repo/objects.js";
import { NO_OID, readReflog } from "../repo/reflog.js";
import { unambiguousName } from "../repo/refs.js";
import { Repository } from "../repo/repository.js";
import { findRefName } from "../repo/revisions.js";
import { Arguments } from "./arguments.js";
import type { Commands } from "./command.js";
import { dateFormatter } from "./date-format.js";
import { Pretty } from "./pretty.js";

export const REFLOG_FLAGS = [
  "-<n>|--max-count|-n=",
  "--date=",
  "--pretty|--format=",
  "--oneline",
  "--no-decorate",
  "--no-color",
];

const ONE_LINE = "%h %gD: %gs";

/** `name` is what the user calls `ref`. */
export async function printReflog(
  repo: Repository,
  args: Arguments,
  ref: string,
  name: string,
  usual = ONE_LINE,
) {
  const chosen = args.last("--format", "--oneline");
  const format = chosen ? (chosen.value ?? ONE_LINE) : usual;
  if (!format.includes("%")) throw new Error(`the format '${format}' is not supported for a reflog`);
  const [style, most = Infinity] = [args.value("--date"), args.integer("-n", 0)];
  const prettyWords = [`--format=${format}`, ...(style ? [`--date=${style}`] : [])];
  const pretty = await Pretty.open(repo, new Arguments(prettyWords, ["--format=", "--date="]));
  const short = await unambiguousName(repo, ref);
  const rows: string[] = [];
  for (const [at, { oid, signature, message }] of (await readReflog(repo, ref)).entries()) {
    if (rows.length === most) break;
    const object = oid === NO_OID ? undefined : await readObject(repo, oid);
    if (object?.type !== "commit") continue;
    const [commit, person] = [parseCommit(oid, object.bytes), personOf(signature)];
    const selector = `@{${style ? dateFormatter(style)(person) : at}}`;
    const reflog = {
      gd: short + selector,
      gD: name + selector,
      gs: message,
      gn: person.name,
      ge: person.email,
    };
    rows.push(await pretty.format({ commit, parents: commit.parent, drawn: [], reflog }));
  }
  return rows.join("\n") + (pretty.endsEach && rows.length > 0 ? "\n" : "");
}

export const reflogCommands: Commands = {
  reflog: {
    usage: "[show] [-n <n> | -<n>] [--date=<style>] [--format=<format>] [<ref>]",
    flags: REFLOG_FLAGS,
    readsOnly: true,
    async run({ call, args }) {
      const repo = await Repository.open(call);
      const [name = "HEAD", other] = args.words.slice(Number(args.words[0] === "show"));
      if (["expire", "delete", "exists", "list"].includes(args.words[0] ?? ""))
        throw new Error(`reflog ${name} is not supported`);
      if (other !== undefined) throw new Error("only one ref's log can be shown at a time");
      const ref = await findRefName(repo, name);
      if (!ref)
        throw new Error(
          name === "HEAD" ? "your current branch does not have any commits yet" : `'${name}' is not a ref`,
        );
      return printReflog(repo, args, ref, name);
    },
  },
};
