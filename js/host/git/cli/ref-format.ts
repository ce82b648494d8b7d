// The `%(field)`s of for-each-ref, branch and tag, for printing and for sorting.

import type { GitPerson } from "../../workspace/clients/git.js";
import { abbreviate, parseCommit, parseTag, peel, readObject } from "../repo/objects.js";
import { BRANCHES, followRef, headRef, readRef, unambiguousName } from "../repo/refs.js";
import type { Repository } from "../repo/repository.js";
import { splitMessage } from "../repo/text.js";
import { upstreamOf } from "../repo/upstream.js";
import { aheadBehind } from "../repo/walk.js";
import { checkedOutBranches } from "../repo/worktrees.js";
import { dateFormatter } from "./date-format.js";

export interface ListedRef {
  /** A full name, or what stands for a detached HEAD. */
  ref: string;
  oid: string;
}

const unsupported = (field: string) => new Error(`unknown field name: ${field}`);

async function nameField(
  repo: Repository,
  ref: string,
  form: string | undefined,
): Promise<string | undefined> {
  if (form === undefined || !ref.startsWith("refs/")) return ref;
  if (form === "short") return unambiguousName(repo, ref);
  const [, end, count] = /^([lr]?)strip=(-?\d+)$/.exec(form) ?? [];
  if (!count) return undefined;
  const parts = ref.split("/");
  return (end === "r" ? parts.reverse().slice(Number(count)).reverse() : parts.slice(Number(count))).join(
    "/",
  );
}

async function upstreamField(repo: Repository, { ref, oid }: ListedRef, form: string | undefined) {
  const upstream = ref.startsWith(BRANCHES) ? await upstreamOf(repo, ref.slice(BRANCHES.length)) : undefined;
  if (!upstream?.ref) return "";
  if (form === "remotename" || form === "remoteref")
    return form === "remotename" ? upstream.remote : upstream.merge;
  if (!form || !/^(trackshort|track(,nobracket)?)$/.test(form)) return nameField(repo, upstream.ref, form);
  const tip = await readRef(repo, upstream.ref);
  const { ahead = 0, behind = 0 } = tip ? await aheadBehind(repo, oid, tip) : {};
  if (form === "trackshort") return tip ? (behind ? "<" : "") + (ahead ? ">" : "") || "=" : "";
  const text = tip
    ? [ahead && `ahead ${ahead}`, behind && `behind ${behind}`].filter(Boolean).join(", ")
    : "gone";
  return text && form === "track" ? `[${text}]` : text;
}

function personField(person: GitPerson | undefined, part: string, form: string | undefined) {
  if (part === "date") return person ? dateFormatter(form)(person) : "";
  if (!person) return "";
  if (part === "name") return form ? undefined : person.name;
  if (form === "localpart") return person.email.split("@")[0];
  return form === "trim" ? person.email : form ? undefined : `<${person.email}>`;
}

async function objectField(repo: Repository, oid: string, name: string, form: string | undefined) {
  if (name === "objectname") {
    const [isShort, least] = /^short(?:=(\d+))?$/.exec(form ?? "") ?? [];
    return isShort ? abbreviate(repo, oid, least ? Number(least) : undefined) : form ? undefined : oid;
  }
  const { type, bytes } = await readObject(repo, oid);
  const commit = type === "commit" ? parseCommit(oid, bytes) : undefined;
  const tag = type === "tag" ? parseTag(oid, bytes) : undefined;
  const people = {
    author: commit?.author,
    committer: commit?.committer,
    tagger: tag?.tagger,
    creator: commit?.committer ?? tag?.tagger,
  };
  const [, role, part = ""] = /^(author|committer|tagger|creator)(name|email|date)$/.exec(name) ?? [];
  if (role) return personField(people[role as keyof typeof people], part, form);
  const contents = (commit ?? tag)?.message ?? "";
  const { subject, body } = splitMessage(contents);
  const plain = {
    objecttype: type,
    objectsize: String(bytes.length),
    tree: commit?.tree ?? "",
    parent: commit?.parent.join(" ") ?? "",
    object: tag?.object ?? "",
    type: tag?.type ?? "",
    tag: tag?.name ?? "",
    ...{ contents, subject, body, "contents:subject": subject, "contents:body": body },
  };
  return new Map(Object.entries(plain)).get(form === undefined ? name : `${name}:${form}`);
}

async function findField(repo: Repository, item: ListedRef, field: string): Promise<string | undefined> {
  const [, star, name = "", form] = /^(\*?)([^:]*)(?::(.*))?$/s.exec(field) ?? [];
  if (star) {
    const { oid } = await peel(repo, item.oid);
    const value = await objectField(repo, oid, name, form);
    return value && oid === item.oid ? "" : value;
  }
  switch (name) {
    case "refname":
      return nameField(repo, item.ref, form);
    case "symref": {
      const { ref } = await followRef(repo, item.ref);
      return ref === item.ref ? "" : nameField(repo, ref, form);
    }
    case "upstream":
      return upstreamField(repo, item, form);
    case "HEAD":
      return !item.ref.startsWith("refs/") || item.ref === (await headRef(repo)) ? "*" : " ";
    case "worktreepath":
      return (await checkedOutBranches(repo)).get(item.ref)?.dir ?? "";
    case "color":
      // The output is no terminal.
      return "";
    default:
      return objectField(repo, item.oid, name, form);
  }
}

export async function refField(repo: Repository, item: ListedRef, field: string): Promise<string> {
  const value = await findField(repo, item, field);
  if (value === undefined) throw unsupported(field);
  return value;
}

export async function formatRef(repo: Repository, item: ListedRef, format: string): Promise<string> {
  let text = "";
  for (const [piece, field, hex] of format.matchAll(/%\(([^)]*)\)|%([0-9a-f]{2})|%[%(]?|[^%]+/gi)) {
    if (piece === "%(") throw new Error(`malformed format string ${format}`);
    if (field !== undefined) text += await refField(repo, item, field);
    else text += hex ? String.fromCharCode(Number.parseInt(hex, 16)) : piece === "%%" ? "%" : piece;
  }
  return text;
}
