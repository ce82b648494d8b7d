import type { GitIdentity, GitIdentityOptions, GitPerson } from "../../workspace/clients/git.js";
import { MissingIdentityError } from "../errors.js";
import type { Repository } from "./repository.js";

type Candidate = Partial<GitIdentity> | undefined;
export type Moment = Pick<GitPerson, "timestamp" | "timezoneOffset">;

const MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split(" ");
const TIME = String.raw`(?<hour>\d\d?):(?<minute>\d\d)(?::(?<second>\d\d)(?:\.\d+)?)?`;
const ZONE = String.raw` *(?:Z|UTC|GMT|(?<sign>[-+])(?<hours>[01]\d|2[0-3])(?::?(?<minutes>[0-5]\d))?)?`;
/** Git's own, ISO 8601, RFC 2822, and what `git log` prints. */
const DATE_FORMS = [
  String.raw`(?:@(?=\d+ [-+])|@?(?=\d{9}))(?<epoch>\d{1,10})`,
  String.raw`(?<year>\d{4})[-./](?<month>\d\d?)[-./](?<day>\d\d?)[T ]${TIME}`,
  String.raw`(?:[a-z]{3},? +)?(?<day>\d\d?) (?<month>[a-z]{3}) (?<year>\d{4}) ${TIME}`,
  String.raw`(?:[a-z]{3} )?(?<month>[a-z]{3}) +(?<day>\d\d?) ${TIME} (?<year>\d{4})`,
];

/** An exact date for a commit. Without a zone it is in UTC. */
export function parseMoment(text: string): Moment {
  const found = DATE_FORMS.map((form) => new RegExp(`^${form}${ZONE}$`, "i").exec(text.trim())).find(Boolean);
  const {
    epoch,
    year,
    month = "",
    day,
    hour,
    minute,
    second = 0,
    sign,
    hours = 0,
    minutes = 0,
  } = found?.groups ?? {};
  const timezoneOffset = (Number(hours) * 60 + Number(minutes)) * (sign === "+" ? -1 : 1) || 0;
  if (epoch) return { timestamp: Number(epoch), timezoneOffset };
  const monthIndex = /\d/.test(month) ? Number(month) - 1 : MONTHS.indexOf(month.toLowerCase());
  const local = new Date(
    Date.UTC(Number(year), monthIndex, Number(day), Number(hour), Number(minute), Number(second)),
  );
  const timestamp = local.getTime() / 1000 + timezoneOffset * 60;
  const isReal = local.getUTCMonth() === monthIndex && local.getUTCHours() === Number(hour);
  if (!isReal || timestamp < 0 || Number(year) < 1970 || Number(year) > 2099)
    throw new Error(`invalid date format: ${text} (give one such as 2024-01-31T12:00:00+01:00)`);
  return { timestamp, timezoneOffset };
}

export function now(): Moment {
  const date = new Date();
  return { timestamp: Math.floor(date.getTime() / 1000), timezoneOffset: date.getTimezoneOffset() };
}

function isComplete(candidate: Candidate): candidate is GitIdentity {
  return [candidate?.name, candidate?.email].every((part) => typeof part === "string" && part.trim() !== "");
}

/** Git drops such punctuation from both ends. */
function trimmed(text: string): string {
  const isKept = (character: string) => character > " " && !",:;\"\\'".includes(character);
  const characters = [...text];
  return characters.slice(characters.findIndex(isKept), characters.findLastIndex(isKept) + 1).join("");
}

function sign(candidates: Candidate[], date: string | undefined): GitPerson {
  const identity = candidates.find(isComplete);
  if (!identity) throw new MissingIdentityError();
  const [name, email] = [trimmed(identity.name), trimmed(identity.email)];
  if (name === "") throw new MissingIdentityError();
  if (/[<>\n\r\0]/.test(name + email))
    throw new Error("a name or email cannot hold '<', '>' or a line break");
  return { name, email, ...(date ? parseMoment(date) : now()) };
}

/** Who makes a commit now. A command line passes no options, as `repo` has its environment. `lastResort` comes last. */
export async function signatures(
  repo: Repository,
  { author, committer, env: given }: GitIdentityOptions = {},
  lastResort?: GitIdentity,
): Promise<{ author: GitPerson; committer: GitPerson }> {
  const [env, isLine] = [given ?? repo.env, given === undefined];
  const inEnv = (role: string) => ({ name: env[`GIT_${role}_NAME`], email: env[`GIT_${role}_EMAIL`] });
  const inConfig = (role: string) => {
    const field = (name: string) => repo.config.get(`${role}.${name}`) || repo.config.get(`user.${name}`);
    return { name: field("name"), email: field("email") };
  };
  // Git finds the name and the email each on its own. The methods want both from one source.
  const asGit = (role: string) => {
    const sources = [inEnv(role), inConfig(role)];
    if (!isLine || !Object.values(inEnv(role)).some(Boolean)) return sources.find(isComplete);
    const field = (name: keyof GitIdentity) =>
      [...sources, repo.defaultIdentity].find((each) => each?.[name])?.[name];
    return { name: field("name"), email: field("email") };
  };

  const forCommitter = isLine
    ? [asGit("COMMITTER")]
    : [inEnv("COMMITTER"), inEnv("AUTHOR"), inConfig("COMMITTER")];
  return {
    author: sign([author, asGit("AUTHOR"), repo.defaultIdentity, lastResort], env.GIT_AUTHOR_DATE),
    committer: sign(
      [committer, ...forCommitter, repo.defaultIdentity, inEnv("AUTHOR"), author, lastResort],
      env.GIT_COMMITTER_DATE,
    ),
  };
}
