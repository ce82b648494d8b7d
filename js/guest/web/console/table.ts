import { intrinsic } from "../../core/index.js";
import { getStringWidth, inspect } from "../../shared/inspect.js";
import { types } from "../../shared/types.js";

/** A cell may be missing. */
type Column = [heading: string, cells: string[]];
type Show = (value: unknown) => string;

const isObject = (value: unknown): value is Record<string, unknown> =>
  (typeof value === "object" && value !== null) || typeof value === "function";

/** Reads an iterator without using it up. */
function collectionColumns(data: object, show: Show): Column[] | undefined {
  const isCollection = types.isMap(data) || types.isSet(data);
  if (!isCollection && !types.isMapIterator(data) && !types.isSetIterator(data)) return undefined;
  const [items, arePairs] = intrinsic("previewEntries")(data) as [unknown[], boolean];
  const cells = items.map(show);
  const columns: Column[] =
    arePairs && !types.isSetIterator(data)
      ? [
          ["Key", cells.filter((_, index) => index % 2 === 0)],
          ["Values", cells.filter((_, index) => index % 2 === 1)],
        ]
      : [["Values", cells]];
  return [["(iteration index)", (columns[0] as Column)[1].map((_, index) => `${index}`)], ...columns];
}

function recordColumns(data: object, wanted: string[] | undefined, show: Show): Column[] {
  const byKey: Record<string, string[]> = Object.create(null);
  const primitives: string[] = [];
  Object.values(data).forEach((item, row) => {
    if (!wanted && !isObject(item)) primitives[row] = show(item);
    for (const key of wanted ?? (isObject(item) ? Object.keys(item) : [])) {
      byKey[key] ??= [];
      if (isObject(item) && Object.hasOwn(item, key)) byKey[key][row] = show(item[key]);
    }
  });
  const columns: Column[] = [["(index)", Object.keys(data)], ...Object.entries(byKey)];
  return primitives.length > 0 ? [...columns, ["Values", primitives]] : columns;
}

export function drawTable(data: object, wanted: string[] | undefined, inspectOptions: object): string {
  const show: Show = (value) => {
    const isWide = isObject(value) && !Array.isArray(value) && Object.keys(value).length > 2;
    const depth = isWide && !types.isTypedArray(value) ? -1 : 0;
    return inspect(value, { depth, maxArrayLength: 3, breakLength: Infinity, ...inspectOptions });
  };
  const columns = collectionColumns(data, show) ?? recordColumns(data, wanted, show);
  const widths = columns.map(([heading, cells]) =>
    cells.reduce((width, cell) => Math.max(width, getStringWidth(cell)), getStringWidth(heading)),
  );
  const rule = (left: string, middle: string, right: string) =>
    left + widths.map((width) => "─".repeat(width + 2)).join(middle) + right;
  const line = (cells: string[]) => {
    const padded = cells.map((cell, at) => cell + " ".repeat((widths[at] as number) - getStringWidth(cell)));
    return `│ ${padded.join(" │ ")} │`;
  };
  return [
    rule("┌", "┬", "┐"),
    line(columns.map(([heading]) => heading)),
    rule("├", "┼", "┤"),
    ...(columns[0] as Column)[1].map((_, row) => line(columns.map(([, cells]) => cells[row] ?? ""))),
    rule("└", "┴", "┘"),
  ].join("\n");
}
