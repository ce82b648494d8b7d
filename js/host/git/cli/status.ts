import { booleanOf } from "../repo/config.js";
import { Pathspec } from "../repo/paths.js";
import { pathQuoter } from "../repo/quote.js";
import { withRenames } from "../repo/renames.js";
import { Repository } from "../repo/repository.js";
import { type StatusOptions, statusAgainst } from "../repo/status.js";
import { lines } from "../repo/text.js";
import { Worktree } from "../repo/worktree.js";
import type { Arguments } from "./arguments.js";
import type { Commands, Place } from "./command.js";
import { describeHead } from "./status-head.js";
import { longStatus, type Report } from "./status-long.js";
import { shortStatus, statusV2 } from "./status-short.js";

/** Gives the user's spelling of a path, with the final slash of a directory kept. */
export function pathPrinter(repo: Repository, place: Place | undefined, isRaw = false) {
  const quote = isRaw ? String : pathQuoter(repo);
  if (!place || place.cwd === place.dir) return quote as (path: string) => string;
  return (path: string) =>
    quote(path.endsWith("/") ? `${place.fromCwd(path) || "."}/` : place.fromCwd(path) || "./");
}

function untrackedMode(repo: Repository, given: string | undefined): StatusOptions["untracked"] {
  const mode = given ?? repo.config.get("status.showUntrackedFiles") ?? "normal";
  if (mode === "all" || mode === "normal") return mode;
  return booleanOf("--untracked-files", mode) ? "normal" : "no";
}

interface Request extends Pick<StatusOptions, "spec" | "ignored">, Pick<Report, "refusedBy"> {
  untracked?: string;
  findsRenames?: boolean;
  /** Absent for paths from the top. */
  place: Place | undefined;
  isRaw?: boolean;
  /** What the index is compared with, if that is not HEAD. */
  base?: { oid: string | undefined };
}

export async function reportOn(tree: Worktree, request: Request): Promise<Report> {
  const { repo } = tree;
  const { config } = repo;
  const head = await describeHead(repo);
  const base = (request.base ?? head).oid;
  const untracked = untrackedMode(repo, request.untracked);
  if (untracked === "no" && request.ignored === "matching")
    throw new Error("Unsupported combination of ignored and untracked-files arguments");
  const status = await statusAgainst(tree, base, { ...request, untracked });
  if (request.findsRenames ?? config.boolean("status.renames") ?? config.boolean("diff.renames") ?? true) {
    status.staged = await withRenames(repo, status.staged);
    status.unstaged = await withRenames(repo, status.unstaged);
  }
  const place = config.boolean("status.relativePaths") === false ? undefined : request.place;
  const shown = pathPrinter(repo, place, request.isRaw);
  return {
    tree,
    head,
    status,
    shown,
    listsUntracked: untracked !== "no",
    refusedBy: request.refusedBy,
    isInitial: !base,
  };
}

function formatOf(repo: Repository, args: Arguments): "long" | "short" | "v1" | "v2" {
  const chosen = args.last("--long", "--short", "--porcelain")?.name;
  if (chosen === "--long" && args.has("-z"))
    throw new Error("options '--long' and '-z' cannot be used together");
  if (chosen === "--long" || chosen === "--short") return chosen === "--long" ? "long" : "short";
  if (!chosen && !args.has("-z")) return repo.config.boolean("status.short") ? "short" : "long";
  const version = args.value("--porcelain") ?? "v1";
  if (!/^v?[12]$/.test(version)) throw new Error(`unsupported porcelain version '${version}'`);
  return version.endsWith("1") ? "v1" : "v2";
}

export const statusCommands: Commands = {
  status: {
    usage:
      "[-s | --long | --porcelain[=v1|v2]] [-b] [-z] [-u[no|normal|all]] [--ignored[=<mode>]] [--no-renames] [<pathspec>...]",
    flags: [
      ...["-s|--short", "--long", "--porcelain[=]", "-b|--branch", "--no-branch", "--null|-z"],
      ...["-u|--untracked-files[=]", "--ignored[=]", "--renames", "--no-renames"],
    ],
    readsOnly: true,
    async run({ call, args, place }) {
      const repo = await Repository.open(call);
      const format = formatOf(repo, args);
      const isRaw = args.has("-z");
      const ignored = args.has("--ignored") ? (args.value("--ignored") ?? "traditional") : "no";
      if (ignored !== "no" && ignored !== "traditional" && ignored !== "matching")
        throw new Error(`Invalid ignored mode '${ignored}'`);
      const report = await reportOn(await Worktree.open(repo), {
        spec: Pathspec.typed(place, args.words),
        untracked: args.has("--untracked-files") ? (args.value("--untracked-files") ?? "all") : undefined,
        ignored,
        findsRenames: args.toggle("renames"),
        place: isRaw || format === "v1" ? undefined : place,
        isRaw,
      });
      if (format === "long") return longStatus(report);
      const isPorcelain = format !== "short";
      const withBranch =
        args.toggle("branch") ?? (!isPorcelain && repo.config.boolean("status.branch") === true);
      const layout = { withBranch, isRaw, isPorcelain };
      return lines(format === "v2" ? await statusV2(report, layout) : shortStatus(report, layout), isRaw);
    },
  },
};
