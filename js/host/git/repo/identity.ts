import type { GitIdentity, GitIdentityOptions, GitPerson } from "../../workspace/clients/git.js";
import { MissingIdentityError } from "../errors.js";
import type { Repository } from "./repository.js";

type Candidate = Partial<GitIdentity> | undefined;

function isComplete(candidate: Candidate): candidate is GitIdentity {
  return [candidate?.name, candidate?.email].every((part) => typeof part === "string" && part.trim() !== "");
}

function signNow(candidates: Candidate[]): GitPerson {
  const identity = candidates.find(isComplete);
  if (!identity) throw new MissingIdentityError();
  const [name, email] = [identity.name.trim(), identity.email.trim()];
  if (/[<>\n\r\0]/.test(name + email))
    throw new Error("a name or email cannot hold '<', '>' or a line break");
  const now = new Date();
  return {
    name,
    email,
    timestamp: Math.floor(now.getTime() / 1000),
    timezoneOffset: now.getTimezoneOffset(),
  };
}

/** Who makes a commit now. `lastResort` comes after every other source. */
export async function signatures(
  repo: Repository,
  { author, committer, env }: GitIdentityOptions,
  lastResort?: GitIdentity,
): Promise<{ author: GitPerson; committer: GitPerson }> {
  const fromEnv = (role: string) => ({ name: env?.[`GIT_${role}_NAME`], email: env?.[`GIT_${role}_EMAIL`] });
  const configured = { name: await repo.setting("user.name"), email: await repo.setting("user.email") };
  const shared = [fromEnv("AUTHOR"), configured, repo.defaultIdentity];
  return {
    author: signNow([author, ...shared, lastResort]),
    committer: signNow([committer, fromEnv("COMMITTER"), ...shared, author, lastResort]),
  };
}
