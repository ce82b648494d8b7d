// Prints changes as patches. Content is handled as Latin-1, one character to a byte, so that any bytes survive.

import { posix } from "node:path";
import { base85Lines } from "../../base/base85.js";
import { inBatches } from "../../base/batches.js";
import { ignoring } from "../../base/errors.js";
import { extendedHeader } from "../../base/patch-header.js";
import { deflate } from "../store/codecs.js";
import { Attributes } from "./attributes.js";
import { type Change, contentOf, kindOf, type Version } from "./changes.js";
import { diffLines, type LineDiffOptions, type LineEdit } from "./line-diff.js";
import { abbreviate, isBinary, linesOf } from "./objects.js";
import { asBytes, fromBytes } from "./paths.js";
import { pathQuoter } from "./quote.js";
import type { Repository } from "./repository.js";

const MAX_HEADING_BYTES = 80;

export interface PatchOptions extends LineDiffOptions {
  context?: number | undefined;
  /** Takes binary files for text. */
  asText?: boolean;
  /** Prints binary files so that they can be applied. */
  withBinary?: boolean;
  /** By default, paths are quoted as `core.quotePath` says. */
  quote?: (path: string) => string;
  prefixes?: readonly [string, string];
  /** The least digits of an oid. */
  abbrev?: number | undefined;
}

/** Two versions of a file, compared. A binary file has no lines. */
export interface Comparison {
  before: string[];
  after: string[];
  edits: LineEdit[];
  binary?: { before: number; after: number };
}

const attributesOf = new WeakMap<Repository, Attributes>();

/** The `diff` attribute decides, or else the contents. */
export async function isTakenForBinary(repo: Repository, path: string, contents: Buffer[]): Promise<boolean> {
  // To git, nothing lies beyond a symbolic link.
  const read = async (file: string) =>
    (await repo.files.readText(posix.join(repo.dir, file)).catch(ignoring("EPATHOUTSIDE"))) ?? "";
  const attributes = attributesOf.get(repo) ?? new Attributes(repo, read);
  attributesOf.set(repo, attributes);
  const driver = (await attributes.of(path)).get("diff");
  if (typeof driver === "boolean") return !driver;
  return (driver ? repo.config.boolean(`diff.${driver}.binary`) : undefined) ?? contents.some(isBinary);
}

export async function compare(
  repo: Repository,
  change: Change,
  options: PatchOptions = {},
): Promise<Comparison> {
  const [a, b] = await Promise.all([contentOf(repo, change.before), contentOf(repo, change.after)]);
  if (!options.asText && (await isTakenForBinary(repo, change.path, [a, b])))
    return { before: [], after: [], edits: [], binary: { before: a.length, after: b.length } };
  const [before, after] = [linesOf(a.toString("latin1")), linesOf(b.toString("latin1"))];
  return { before, after, edits: diffLines(before, after, options) };
}

export async function formatPatch(
  repo: Repository,
  changes: Change[],
  options: PatchOptions = {},
): Promise<Buffer> {
  const quote = options.quote ?? pathQuoter(repo);
  // A file that becomes a link is one that goes and another that comes.
  const parts = changes.flatMap((change): Change[] => {
    const { path, before, after } = change;
    return before && after && kindOf(before) !== kindOf(after)
      ? [
          { path, before },
          { path, after },
        ]
      : [change];
  });
  const sections = await inBatches(parts, (change) => section(repo, change, quote, options));
  return Buffer.from(sections.join(""), "latin1");
}

async function section(
  repo: Repository,
  change: Change,
  quote: (path: string) => string,
  options: PatchOptions,
) {
  const { path, before, after, renamed, isUnmerged } = change;
  if (isUnmerged) return asBytes(`* Unmerged path ${path}\n`);
  const { prefixes = ["a/", "b/"], context = 3 } = options;
  const oldPath = renamed?.from ?? path;
  const comparison = before?.oid === after?.oid ? undefined : await compare(repo, change, options);
  const isLiteral = comparison?.binary && options.withBinary;
  const side = async (version: Version | undefined, name: string) =>
    version && {
      name: quote(name),
      mode: version.mode.toString(8),
      oid: isLiteral ? version.oid : await abbreviate(repo, version.oid, options.abbrev),
    };
  const [a, b] = [quote(prefixes[0] + (change.oldLabel ?? oldPath)), quote(prefixes[1] + path)];
  const extended = extendedHeader(await side(before, oldPath), await side(after, path), renamed);
  const head = asBytes(`diff --git ${a} ${b}\n${extended}`);
  if (!comparison) return head;

  const literal = (content: Buffer) => `literal ${content.length}\n${base85Lines(deflate(content))}\n`;
  if (isLiteral)
    return `${head}GIT binary patch\n${literal(await contentOf(repo, after))}${literal(await contentOf(repo, before))}`;
  const [from, to] = [before ? a : "/dev/null", after ? b : "/dev/null"];
  if (comparison.binary) return head + asBytes(`Binary files ${from} and ${to} differ\n`);
  if (comparison.edits.length === 0) return renamed || before?.mode !== after?.mode ? head : "";
  const ended = (name: string) => (name.includes(" ") ? `${name}\t` : name);
  return head + asBytes(`--- ${ended(from)}\n+++ ${ended(to)}\n`) + formatHunks(comparison, context);
}

function formatHunks({ before, after, edits }: Comparison, context: number): string {
  const hunks: LineEdit[][] = [];
  for (const [at, edit] of edits.entries()) {
    const previous = edits[at - 1];
    if (!previous || edit.oldStart - previous.oldEnd > 2 * context) hunks.push([]);
    hunks.at(-1)?.push(edit);
  }
  const range = (start: number, count: number) =>
    count === 1 ? start + 1 : `${count ? start + 1 : start},${count}`;
  let [text, heading, searched] = ["", "", 0];
  const print = (sign: string, lines: string[], start: number, end: number) => {
    for (const line of lines.slice(start, end))
      text += line.endsWith("\n") ? sign + line : `${sign}${line}\n\\ No newline at end of file\n`;
  };
  for (const hunk of hunks) {
    const [first, last] = [hunk[0] as LineEdit, hunk.at(-1) as LineEdit];
    const [above, below] = [
      Math.min(context, first.oldStart),
      Math.min(context, before.length - last.oldEnd),
    ];
    const [oldStart, newStart] = [first.oldStart - above, first.newStart - above];
    const found = before.slice(searched, oldStart).findLast((line) => /^[A-Za-z_$]/.test(line));
    if (found) heading = ` ${headingOf(found)}`;
    searched = oldStart;
    const ranges = `-${range(oldStart, last.oldEnd + below - oldStart)} +${range(newStart, last.newEnd + below - newStart)}`;
    text += `@@ ${ranges} @@${heading}\n`;
    let at = newStart;
    for (const edit of hunk) {
      print(" ", after, at, edit.newStart);
      print("-", before, edit.oldStart, edit.oldEnd);
      print("+", after, edit.newStart, edit.newEnd);
      at = edit.newEnd;
    }
    print(" ", after, at, at + below);
  }
  return text;
}

/** The start of a line, up to the first bytes that are not UTF-8. */
function headingOf(line: string): string {
  const start = line.slice(0, MAX_HEADING_BYTES).replace(/[ \t\r\n]+$/, "");
  return asBytes(fromBytes(start).split("\ufffd", 1).join(""));
}
