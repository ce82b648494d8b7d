/** One side of a file's patch. */
export interface PatchSide {
  /** Quoted, without `a/` or `b/`. Only a rename needs it. */
  name: string;
  /** In octal. */
  mode: string;
  /** As long as it is to be printed. */
  oid: string;
}

/** The lines between `diff --git` and the hunks. A side is missing for a file that is new or deleted. */
export function extendedHeader(
  old: PatchSide | undefined,
  next: PatchSide | undefined,
  { similarity = 100, isCopy = false } = {},
): string {
  let head = "";
  if (!old) head += `new file mode ${next?.mode}\n`;
  else if (!next) head += `deleted file mode ${old.mode}\n`;
  else if (old.mode !== next.mode) head += `old mode ${old.mode}\nnew mode ${next.mode}\n`;
  const verb = isCopy ? "copy" : "rename";
  if (old && next && old.name !== next.name)
    head += `similarity index ${similarity}%\n${verb} from ${old.name}\n${verb} to ${next.name}\n`;
  if (old?.oid === next?.oid) return head;
  const none = "0".repeat((old ?? next)?.oid.length ?? 0);
  return `${head}index ${old?.oid ?? none}..${next?.oid ?? none}${old?.mode === next?.mode ? ` ${old?.mode}` : ""}\n`;
}
