import { posix } from "node:path";
import type { GitIdentity } from "../../workspace/clients/git.js";
import type { Repository } from "./repository.js";

export type Mailmap = <Person extends GitIdentity>(person: Person) => Person;

/** Gives people the names and addresses that `.mailmap` has for them. */
export async function readMailmap(repo: Repository): Promise<Mailmap> {
  const file = posix.join(repo.dir, ".mailmap");
  const text = (await repo.files.lstat(file))?.isFile ? await repo.files.readText(file) : "";
  const keyOf = (email: string, name = "") => `${email}>${name}`.toLowerCase();
  const entries = new Map<string, Partial<GitIdentity>>();
  for (const line of text.split("\n")) {
    const [, name = "", email, oldName = "", oldEmail] =
      /^(?!#)([^<]*)<([^>]+)>(?:([^<]*)<([^>]*)>)?/.exec(line) ?? [];
    if (!email) continue;
    const key = keyOf(oldEmail ?? email, oldName.trim());
    const known = entries.get(key);
    entries.set(key, {
      name: name.trim() || known?.name,
      email: oldEmail === undefined ? known?.email : email,
    });
  }
  return (person) => {
    const proper = entries.get(keyOf(person.email, person.name)) ?? entries.get(keyOf(person.email));
    return proper
      ? { ...person, name: proper.name ?? person.name, email: proper.email ?? person.email }
      : person;
  };
}
