// Merges the versions of one file: its mode, and its content.

import type { AttributeValues } from "./attributes.js";
import { kindOf } from "./changes.js";
import { type LineMergeOptions, mergeLines, type Sides } from "./line-merge.js";
import { isBinary, linesOf, readAs, writeObject } from "./objects.js";
import { asBytes } from "./paths.js";
import type { Repository } from "./repository.js";
import { type Entry, Mode } from "./trees.js";

const MARKER_SIZE = 7;

export interface MergeOptions {
  labels: Sides<string>;
  /** `-X ours` or `-X theirs` */
  favor?: "ours" | "theirs" | undefined;
  /** The attributes of a path in the working tree. */
  attributesOf?: (path: string) => Promise<AttributeValues>;
  /** Above 0 while merge bases are merged with each other. */
  depth?: number;
}

/** A file on one side, and the path that it has there. */
export interface Placed extends Entry {
  path: string;
}

export interface MergedFile {
  entry: Entry;
  isClean: boolean;
  messages: string[];
}

type Versions = { base?: Placed | undefined; ours: Placed; theirs: Placed };

/** `isNested` is for a result that may go into another conflict, and so needs longer markers. */
export async function mergeFile(
  repo: Repository,
  path: string,
  versions: Versions,
  options: MergeOptions,
  isNested = false,
): Promise<MergedFile> {
  const { base, ours, theirs } = versions;
  const takesTheirMode = ours.mode === theirs.mode || ours.mode === base?.mode;
  const mode = takesTheirMode ? theirs.mode : ours.mode;
  const modesAgree = takesTheirMode || theirs.mode === base?.mode;
  const result = (oid: string, isClean = true, messages: string[] = []) => {
    return { entry: { oid, mode }, isClean: isClean && modesAgree, messages };
  };
  if (ours.oid === theirs.oid || ours.oid === base?.oid) return result(theirs.oid);
  if (theirs.oid === base?.oid) return result(ours.oid);
  if (mode === Mode.submodule) throw new Error(`cannot merge the submodule '${path}'`);
  if (mode === Mode.link) {
    if (options.depth) return { entry: base ?? ours, isClean: false, messages: [] };
    return result(versions[options.favor ?? "ours"].oid, options.favor !== undefined);
  }
  const { content, isClean, messages } = await mergeContent(repo, path, versions, options, isNested);
  return result(await writeObject(repo, "blob", content), isClean, [...messages, `Auto-merging ${path}`]);
}

async function mergeContent(
  repo: Repository,
  path: string,
  { base, ours, theirs }: Versions,
  { labels: names, favor, attributesOf, depth = 0 }: MergeOptions,
  isNested: boolean,
): Promise<{ content: Buffer; isClean: boolean; messages: string[] }> {
  const hasMoved = ours.path !== theirs.path || (base && base.path !== ours.path);
  const label = (name: string, file: Placed | undefined) =>
    hasMoved ? `${name}:${file?.path ?? path}` : name;
  const labels = {
    base: label(names.base, base),
    ours: label(names.ours, ours),
    theirs: label(names.theirs, theirs),
  };
  const contents = {
    base: base && kindOf(base) === kindOf(ours) ? await readAs(repo, "blob", base.oid) : Buffer.alloc(0),
    ours: await readAs(repo, "blob", ours.oid),
    theirs: await readAs(repo, "blob", theirs.oid),
  };

  const attributes = await attributesOf?.(path);
  const driver = attributes?.get("merge") ?? repo.config.get("merge.default");
  if (typeof driver === "string" && repo.config.get(`merge.${driver}.driver`) !== undefined)
    throw new Error(`cannot run the merge driver '${driver}' for '${path}'`);
  if (driver === false || driver === "binary" || Object.values(contents).some(isBinary)) {
    if (depth > 0 || favor) return { content: contents[favor ?? "base"], isClean: true, messages: [] };
    const warning = `warning: Cannot merge binary files: ${path} (${labels.ours} vs. ${labels.theirs})`;
    return { content: contents.ours, isClean: false, messages: [warning] };
  }

  // Latin-1 gives every byte back, whatever the file's real encoding.
  const each = <From, To>(sides: Sides<From>, map: (side: From) => To): Sides<To> => ({
    base: map(sides.base),
    ours: map(sides.ours),
    theirs: map(sides.theirs),
  });
  const givenSize = Number.parseInt(String(attributes?.get("conflict-marker-size")), 10);
  const options: LineMergeOptions = {
    labels: each(labels, asBytes),
    markerSize: (givenSize > 0 ? givenSize : MARKER_SIZE) + 2 * depth + Number(isNested),
    style: repo.config.get("merge.conflictStyle") ?? "merge",
    favor: driver === "union" ? driver : favor,
  };
  if (!["merge", "diff3", "zdiff3"].includes(options.style))
    throw new Error(`unknown style '${options.style}' given for 'merge.conflictstyle'`);
  const lines = each(contents, (content) => linesOf(content.toString("latin1")));
  const { text, isClean } = mergeLines(lines, options);
  return { content: Buffer.from(text, "latin1"), isClean, messages: [] };
}
