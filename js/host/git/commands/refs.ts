// The methods for tags, and for refs of any kind.

import { signatures } from "../repo/identity.js";
import { personLine, readObject, writeObject } from "../repo/objects.js";
import * as refs from "../repo/refs.js";
import type { Repository } from "../repo/repository.js";
import { resolveCommit, resolveRevision } from "../repo/revisions.js";
import type { Options } from "./options.js";

/** With a message, the tag is annotated. */
export async function createTag(
  repo: Repository,
  { name, object = "HEAD", force }: Options<"tag">,
  message?: string,
) {
  const ref = refs.TAGS + refs.checkedName("tag", name);
  const old = await refs.readRef(repo, ref);
  if (old && !force) throw new Error(`tag '${name}' already exists`);
  let oid = await resolveRevision(repo, object);
  const { type } = await readObject(repo, oid);
  if (message !== undefined) {
    const tagger = personLine((await signatures(repo)).committer);
    oid = await writeObject(
      repo,
      "tag",
      Buffer.from(`object ${oid}\ntype ${type}\ntag ${name}\ntagger ${tagger}\n\n${message}`),
    );
  }
  await refs.updateRef(repo, ref, oid, `tag: tagging ${object}`);
  return { old, oid };
}

export async function tag(repo: Repository, options: Options<"tag">): Promise<void> {
  await createTag(repo, options);
}

export async function tagDelete(repo: Repository, { name }: Options<"tagDelete">): Promise<void> {
  if (!(await refs.readRef(repo, refs.TAGS + name))) throw new Error(`tag '${name}' not found`);
  await refs.deleteRef(repo, refs.TAGS + name);
}

export function tagList(repo: Repository): Promise<string[]> {
  return refs.listRefs(repo, refs.TAGS);
}

export async function updateRef(repo: Repository, options: Options<"updateRef">): Promise<void> {
  const { ref, value, force, symbolic } = options;
  const checkFull = (name: string) => {
    if (!refs.checkedName("ref", name).startsWith("refs/"))
      throw new Error(`'${name}' does not start with refs/`);
    return name;
  };
  if (ref !== "HEAD") checkFull(ref);
  if (!force && (await refs.readRef(repo, ref))) throw new Error(`'${ref}' already exists`);
  if (symbolic) {
    if (value === ref) throw new Error(`'${ref}' cannot name itself`);
    return refs.pointRef(repo, ref, checkFull(value), "");
  }
  const resolve = ref === "HEAD" || ref.startsWith(refs.BRANCHES) ? resolveCommit : resolveRevision;
  await (ref === "HEAD" ? refs.updateRef : refs.pointRef)(repo, ref, await resolve(repo, String(value)), "");
}
