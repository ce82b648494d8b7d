// The input of `edit`, in each of the forms that models send.

import { invalid, isObject } from "../../base/validate.js";
import { mender } from "../arguments.js";
import { checkWellFormed } from "../encoding.js";
import { z } from "../peers.js";
import { type Edit, editName } from "./match.js";

const editSchema = z.strictObject({
  oldText: z.string().describe("The text to replace, exactly as the file has it."),
  newText: z.string().describe("What takes its place."),
  replaceAll: z.boolean().optional().describe("Replace every occurrence of oldText, as to rename something."),
});

export const inputSchema = z.object({
  path: z.string().describe("The path of the file."),
  edits: z.array(editSchema).describe("One or more replacements."),
});

const mendEdit = mender(editSchema);

/** Moves an edit that stands beside `path` into `edits`, and a `replaceAll` there into each edit. */
export function withEditsListed(fields: Record<string, unknown>): Record<string, unknown> {
  const { path, edits, oldText, newText, replaceAll } = mendEdit(fields) as Record<string, unknown>;
  const listed = edits ?? [];
  if (!Array.isArray(listed)) return fields;
  const all = oldText == null && newText == null ? listed : [...listed, { oldText, newText }];
  const withDefault = (edit: unknown) => (isObject(edit) ? { replaceAll, ...edit } : edit);
  return { path, edits: replaceAll === undefined ? all : all.map(withDefault) };
}

/** The edits of a call that no schema may have checked. */
export function checkedEdits(edits: unknown): Edit[] {
  if (!Array.isArray(edits)) throw invalid("edits", "an array with at least one { oldText, newText }", edits);
  if (edits.length === 0) throw new Error("edits must have at least one { oldText, newText }.");
  return edits.map((edit: Partial<Edit>, index) => {
    if (!isObject(edit)) throw invalid(`edits[${index}]`, "an object with oldText and newText", edit);
    const textOf = (field: "oldText" | "newText") => {
      const [name, text] = [editName(index, edits.length, field), edit[field]];
      if (typeof text !== "string") throw invalid(name, "a string", text);
      checkWellFormed(name, text);
      return text;
    };
    return { oldText: textOf("oldText"), newText: textOf("newText"), replaceAll: edit.replaceAll === true };
  });
}
