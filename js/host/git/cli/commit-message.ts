// Where the message of `git commit` comes from. There is no editor, so it is as if one had been closed unchanged.

import type { GitCommit, GitIdentity } from "../../workspace/clients/git.js";
import { cleanMessage, subjectOf } from "../repo/commit.js";
import { readCommit } from "../repo/objects.js";
import type { Repository } from "../repo/repository.js";
import { resolveCommit } from "../repo/revisions.js";
import { type Invocation, Refusal } from "./command.js";

const TRAILER = /^[A-Za-z0-9-]+[ \t]*:/;
const MADE_BY_GIT = /^(Signed-off-by: |\(cherry picked from commit )/;
const SCISSORS = " ------------------------ >8 ------------------------\n";

/** Whether the last paragraph, which must not be the subject, is one of trailers. */
function endsInTrailers(message: string): boolean {
  const start = message.lastIndexOf("\n\n");
  if (start < 0) return false;
  const rows = message
    .slice(start + 2)
    .split("\n")
    .filter((row) => /^\S/.test(row));
  const trailers = rows.filter((row) => TRAILER.test(row) || MADE_BY_GIT.test(row)).length;
  return (
    trailers > 0 &&
    (trailers === rows.length || (rows.some((row) => MADE_BY_GIT.test(row)) && trailers * 4 >= rows.length))
  );
}

/** Adds a line at the end of the text, before any comments, unless it is already the last. */
export function withTrailer(message: string, trailer: string, comment: string): string {
  const rows = message.split("\n");
  const end = rows.findLastIndex((row) => row !== "" && !row.startsWith(comment)) + 1;
  const [text, rest] = [rows.slice(0, end).join("\n"), rows.slice(end).join("\n")];
  if (rows[end - 1] === trailer) return message;
  return `${text}\n${endsInTrailers(text) ? "" : "\n"}${trailer}\n${rest}`;
}

async function readMessageFile({ inputs }: Invocation, name: string): Promise<string> {
  const bytes = await inputs.read(name);
  if (!bytes) throw new Error(`could not read log file '${name}': No such file or directory`);
  if (!Buffer.from(bytes.toString()).equals(bytes))
    throw new Error(`the commit message in '${name}' is not UTF-8`);
  return bytes.toString();
}

export async function givenText(repo: Repository, invocation: Invocation): Promise<string | undefined> {
  const { args } = invocation;
  const [file, fixed] = [args.value("--file"), args.value("--fixup")];
  if (file !== undefined) return readMessageFile(invocation, file);
  const paragraphs = args.values("--message");
  if (fixed !== undefined) {
    if (/^(amend|reword):/.test(fixed))
      throw new Error("--fixup=amend: and --fixup=reword: are not supported");
    paragraphs.unshift(
      `fixup! ${subjectOf((await readCommit(repo, await resolveCommit(repo, fixed))).message)}`,
    );
  }
  if (paragraphs.length === 0) return undefined;
  return paragraphs.map((text) => (text === "" || text.endsWith("\n") ? text : `${text}\n`)).join("\n");
}

/** `reused` is the commit that `-C` or `--amend` names. */
export async function commitMessage(
  repo: Repository,
  invocation: Invocation,
  reused: GitCommit | undefined,
  committer: GitIdentity,
): Promise<string> {
  const { args } = invocation;
  const { config, files } = repo;
  const given = await givenText(repo, invocation);
  const isEdited = args.toggle("edit") ?? (given === undefined && !args.has("--reuse-message"));
  const editor = repo.env.GIT_EDITOR ?? config.get("core.editor") ?? "true";
  if (isEdited && editor !== "true" && editor !== ":")
    throw new Refusal(1, "error: an editor cannot be run. Give the message with -m or -F, or use --no-edit.");
  const cleanup = args.value("--cleanup") ?? config.get("commit.cleanup") ?? "default";
  if (!["default", "strip", "whitespace", "verbatim", "scissors"].includes(cleanup))
    throw new Error(`Invalid cleanup mode ${cleanup}`);
  const comment = config.get("core.commentString") ?? config.get("core.commentChar") ?? "#";
  const stripsComments = cleanup === "strip" || (cleanup === "default" && isEdited);
  if (isEdited && (comment === "auto" || cleanup === "verbatim" || cleanup === "whitespace"))
    throw new Error("this clean-up of an edited message is not supported: use -m, -F or --no-edit");

  let message = given ?? reused?.message;
  message ??= (await files.readText(repo.own("SQUASH_MSG"))) + (await files.readText(repo.own("MERGE_MSG")));
  if (cleanup === "scissors" && isEdited)
    message = `\n${message}`.split(`\n${comment}${SCISSORS}`, 1)[0] as string;
  if (cleanup !== "verbatim") message = cleanMessage(message, stripsComments ? comment : undefined);
  if (args.has("--signoff"))
    message = withTrailer(message, `Signed-off-by: ${committer.name} <${committer.email}>`, comment);
  for (const trailer of args.values("--trailer")) {
    const [, key, value = ""] = /^([A-Za-z0-9-]+)[ \t]*[:=](.*)$/.exec(trailer) ?? [];
    if (!key || config.settings.some(([name]) => name.startsWith("trailer.")))
      throw new Error("--trailer takes '<key>: <value>', and trailer.* settings are not supported");
    message = withTrailer(message, `${key}: ${value.trim()}`, comment);
  }
  if (cleanup !== "verbatim") message = cleanMessage(message);
  const isEmpty =
    cleanup === "verbatim"
      ? message === ""
      : message.split("\n").every((row) => row === "" || row.startsWith("Signed-off-by: "));
  if (isEmpty && !args.has("--allow-empty-message"))
    throw new Refusal(
      1,
      `Aborting commit due to empty commit message.${isEdited ? "\nThere is no editor: give it with -m or -F." : ""}`,
    );
  return message;
}
