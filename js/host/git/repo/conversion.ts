// What becomes of a file's bytes on the way into the repository, and out of it.

import type { AttributeValues } from "./attributes.js";
import type { Repository } from "./repository.js";

export interface LineEndings {
  /** Only text is converted, and only if that is safe. */
  isGuessed: boolean;
  /** The working tree has CRLF. The repository has LF either way. */
  wantsCrlf: boolean;
}

export interface EndingSettings {
  autocrlf: boolean | "input";
  prefersCrlf: boolean;
}

export function endingSettings(repo: Repository): EndingSettings {
  const isInput = repo.config.get("core.autocrlf")?.toLowerCase() === "input";
  const autocrlf = isInput ? "input" : (repo.config.boolean("core.autocrlf") ?? false);
  const prefersCrlf = autocrlf ? !isInput : repo.config.get("core.eol")?.toLowerCase() === "crlf";
  return { autocrlf, prefersCrlf };
}

/** `undefined` if the bytes stay as they are. */
export function lineEndings(attributes: AttributeValues, settings: EndingSettings): LineEndings | undefined {
  const text = [attributes.get("text"), attributes.get("crlf")].find(
    (value) => typeof value === "boolean" || value === "auto" || value === "input",
  );
  if (text === false) return undefined;
  const eol = attributes.get("eol");
  if (eol === "lf" || eol === "crlf") return { isGuessed: text === "auto", wantsCrlf: eol === "crlf" };
  if (text === undefined && !settings.autocrlf) return undefined;
  return {
    isGuessed: text === undefined || text === "auto",
    wantsCrlf: text !== "input" && settings.prefersCrlf,
  };
}

/** Throws if git would do more to the file than convert its line endings. */
export function refuseFilters(repo: Repository, path: string, attributes: AttributeValues): void {
  const refuse = (what: string) => new Error(`'${path}' needs ${what}, which is not supported`);
  if (attributes.get("ident") === true) throw refuse("the ident attribute");
  const encoding = attributes.get("working-tree-encoding");
  if (typeof encoding === "string" && !/^(utf-?8)?$/i.test(encoding))
    throw refuse(`the encoding ${encoding}`);
  const filter = attributes.get("filter");
  if (typeof filter !== "string") return;
  const commands = ["clean", "smudge", "process"].map((name) => repo.config.get(`filter.${filter}.${name}`));
  if (commands.some(Boolean) || repo.config.boolean(`filter.${filter}.required`))
    throw refuse(`the filter '${filter}'`);
}

/** Git's guess, for line endings, that content is text. */
function isText(content: Buffer): boolean {
  let printable = 0;
  let other = content.at(-1) === 0x1a ? -1 : 0;
  for (let at = 0; at < content.length; at++) {
    const byte = content[at] as number;
    if (byte === 0 || (byte === 13 && content[at + 1] !== 10)) return false;
    if (byte === 10 || byte === 13) continue;
    if (byte === 127 || (byte < 32 && byte !== 8 && byte !== 9 && byte !== 12 && byte !== 27)) other++;
    else printable++;
  }
  return printable >> 7 >= other;
}

function replaced(content: Buffer, ending: RegExp, by: string): Buffer {
  return Buffer.from(content.toString("latin1").replace(ending, by), "latin1");
}

/** `staged` gives what the index has, since a guess leaves alone a file that was committed with CRLF. */
export async function toStored(
  content: Buffer,
  { isGuessed }: LineEndings,
  staged: () => Promise<Buffer | undefined>,
): Promise<Buffer> {
  if (!content.includes("\r\n") || (isGuessed && !isText(content))) return content;
  const before = isGuessed ? await staged() : undefined;
  return before?.includes("\r\n") && isText(before) ? content : replaced(content, /\r\n/g, "\n");
}

export function toWorking(content: Buffer, { isGuessed, wantsCrlf }: LineEndings): Buffer {
  if (!wantsCrlf || (isGuessed && (content.includes(13) || !isText(content)))) return content;
  return replaced(content, /\r?\n/g, "\r\n");
}
