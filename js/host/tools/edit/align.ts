import { diffArrays } from "diff";

/** Comparing is quadratic in the lines that differ. It is given up past this many. */
export const MAX_COMPARED_CHANGES = 200;

/** For each line of `after`, the line of `before` that it is, or else the one whose place it takes. */
export function originsOf(before: string[], after: string[]): number[] {
  const last = before.length - 1;
  const parts = diffArrays(before, after, { maxEditLength: MAX_COMPARED_CHANGES });
  if (!parts) {
    const places = new Map(before.map((line, index) => [line, index]));
    let origin = -1;
    return after.map((line) => {
      const next = Math.min(origin + 1, last);
      origin = before[next] === line ? next : (places.get(line) ?? next);
      return origin;
    });
  }
  const origins: number[] = [];
  let [next, firstRemoved] = [0, 0];
  for (const { added, removed, count } of parts) {
    if (removed) next += count;
    else if (added) {
      for (let n = 0; n < count; n++) origins.push(Math.max(0, Math.min(firstRemoved + n, next - 1)));
    } else {
      for (let n = 0; n < count; n++) origins.push(next++);
      firstRemoved = next;
    }
  }
  return origins;
}
