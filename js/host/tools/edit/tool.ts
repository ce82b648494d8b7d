import { toBytes } from "../../base/bytes.js";
import { invalid, isObject } from "../../base/validate.js";
import { change, checkChangeOptions, DEFAULT_MAX_FILE_BYTES, orFailure } from "../change.js";
import type { ToolDefinition, ToolFailure } from "../definition.js";
import { z } from "../peers.js";
import type { FileStore } from "../store.js";
import { compareLines, compareStored, linesSpanned } from "./changes.js";
import { joinWithin, numberedDiff, unifiedPatch } from "./diff.js";
import { applyReplacements, type Edit, editName, locateEdits } from "./match.js";
import { BOM, EditedText, linesOf } from "./text.js";

export interface EditLimits {
  /** The largest file that can be edited. @default 2097152 */
  maxBytes?: number | undefined;
  /** Edits that span more lines are applied with no `diff` or `patch`. @default 2000 */
  maxDiffLines?: number | undefined;
  /** Where `diff` and `patch` are each cut. @default 131072 */
  maxDiffBytes?: number | undefined;
}

export interface EditToolOptions extends EditLimits {
  store: FileStore;
}

export interface EditInput {
  path: string;
  edits: Edit[];
}

interface EditReport {
  diff: string;
  patch: string;
  firstChangedLine?: number;
  diffTruncated?: true;
}

export type EditOutput = ({ path: string; editsApplied: number } & EditReport) | ToolFailure;

export function defineEdit(options: EditToolOptions): ToolDefinition<EditInput, EditOutput> {
  checkChangeOptions("edit", options, ["maxBytes", "maxDiffLines", "maxDiffBytes"]);
  const {
    store,
    maxBytes = DEFAULT_MAX_FILE_BYTES,
    maxDiffLines = 2000,
    maxDiffBytes = 128 * 1024,
  } = options;

  async function load(path: string): Promise<{ file: EditedText; mode: number | undefined }> {
    const checkSize = (size: number) => {
      if (size <= maxBytes) return;
      throw new RangeError(
        `File too large to edit: ${path} has ${size} bytes, and the limit is ${maxBytes}.`,
      );
    };
    const stat = await store.stat(path);
    if (stat) checkSize(stat.size);
    const bytes = stat && (await store.readAll(path));
    if (!stat || !bytes) throw new Error(`File not found: ${path}`);
    checkSize(bytes.length);
    return { file: new EditedText(bytes, path), mode: stat.mode };
  }

  async function edit(path: string, edits: readonly Edit[]): Promise<EditOutput> {
    const { file, mode } = await load(path);
    const plainEdits = edits.map((given) => plainEdit(given, file));
    const replacements = await locateEdits(file.plain, plainEdits, path);
    const plain = applyReplacements(file.plain, replacements);
    if (plain === file.plain) throw new Error(`No changes to ${path}: the edits leave its text as it is.`);
    const stored = file.toStored(plain);

    // Made before the write, so that no error can follow a change to the file.
    let report: EditReport = { diff: "", patch: "", diffTruncated: true };
    if (linesSpanned(file.plain, replacements) <= maxDiffLines) {
      const shown = compareLines(file.plain, replacements, await linesOf(file.plain), await linesOf(plain));
      const isPlain = stored === plain && file.stored === file.plain;
      const exact = isPlain ? shown : compareStored(shown, await linesOf(file.stored), await linesOf(stored));
      const diff = joinWithin(numberedDiff(shown), maxDiffBytes);
      const patch = joinWithin(unifiedPatch(exact, path), maxDiffBytes);
      const firstChangedLine = (shown.changes[0]?.newStart ?? 0) + 1;
      report = { diff: diff.text, patch: patch.text, firstChangedLine };
      if (diff.isCut || patch.isCut) report.diffTruncated = true;
    }
    await store.write(path, toBytes(stored), mode === undefined ? undefined : { mode });
    return { path, editsApplied: edits.length, ...report };
  }

  return {
    description:
      "Change a text file by replacing parts of it. Each `oldText` must occur exactly once in the file as it is " +
      "before this call, and must not overlap another. Keep it short, with just enough of the text around it to " +
      "be unique. Put all the changes to a file in one call: either all of them apply, or none does.",
    inputSchema: z.object({
      path: z.string().describe("The path of the file."),
      edits: z
        .array(
          z.strictObject({
            oldText: z.string().describe("The text to replace, exactly as the file has it."),
            newText: z.string().describe("What takes its place."),
          }),
        )
        .describe("One or more replacements."),
    }),
    outputSchema: orFailure(
      z.object({
        path: z.string(),
        editsApplied: z.number().int(),
        diff: z.string(),
        patch: z.string(),
        firstChangedLine: z.number().int().optional(),
        diffTruncated: z.boolean().optional(),
      }),
    ),
    execute: (input) => change(store, input.path, "path", () => edit(input.path, editsOf(input))),
  };
}

/** The edits of a call that no schema may have checked, in any of the forms that models send. */
function editsOf(input: { edits?: unknown; oldText?: unknown; newText?: unknown }): Edit[] {
  const listed = typeof input.edits === "string" ? parseEdits(input.edits) : (input.edits ?? []);
  if (!Array.isArray(listed))
    throw invalid("edits", "an array with at least one { oldText, newText }", listed);
  const { oldText, newText } = input;
  const edits: unknown[] = oldText == null && newText == null ? listed : [...listed, { oldText, newText }];
  if (edits.length === 0) throw new Error("edits must have at least one { oldText, newText }.");
  return edits.map((edit, index) => {
    if (!isObject(edit)) throw invalid(`edits[${index}]`, "an object with oldText and newText", edit);
    const textOf = (field: keyof Edit) => {
      const [name, text] = [editName(index, edits.length, field), (edit as Partial<Edit>)[field]];
      if (typeof text !== "string") throw invalid(name, "a string", text);
      if (/\p{Surrogate}/u.test(text)) throw new Error(`${name} has half of a surrogate pair.`);
      return text;
    };
    return { oldText: textOf("oldText"), newText: textOf("newText") };
  });
}

function parseEdits(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

function plainEdit({ oldText, newText }: Edit, file: EditedText): Edit {
  // Text that was copied from the start of the file may have brought the BOM along.
  const copiedBom = file.hasBom && oldText.startsWith(BOM);
  const plain = (text: string) => file.toPlain(copiedBom && text.startsWith(BOM) ? text.slice(1) : text);
  return { oldText: plain(oldText), newText: plain(newText) };
}
