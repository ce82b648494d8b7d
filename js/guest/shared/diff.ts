import { diffArrays } from "diff";

/** 1 marks an item only in the first list, -1 one only in the second, and 0 one in both. */
export type Edit = [operation: 1 | 0 | -1, item: string];

/** Past `maxEditLength` differences, all of one list is reported as replaced by all of the other. */
export function editsBetween(
  first: string[],
  second: string[],
  options: { maxEditLength?: number; comparator?: (a: string, b: string) => boolean } = {},
): Edit[] {
  const changes = diffArrays(first, second, { maxEditLength: Infinity, ...options }) ?? [
    { removed: true, added: false, value: first },
    { removed: false, added: true, value: second },
  ];
  return changes.flatMap(({ removed, added, value }) =>
    value.map((item): Edit => [removed ? 1 : added ? -1 : 0, item]),
  );
}
