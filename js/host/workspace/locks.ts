// The locks under which the tools change paths.

import { isWithin } from "../base/paths.js";

/** A lock on a subtree also covers what is beneath its path. */
export type LockScope = "path" | "subtree";

/** For each path in use, the end of the last call that has asked for it. */
type Queue = Map<string, Promise<void>>;

/** `paths` has every lock, and `subtrees` those that also cover what is beneath their path. */
const tables = new WeakMap<object, { paths: Queue; subtrees: Queue }>();

/** Runs `work` once every earlier call that conflicts with it has ended. Its turn is taken at once. */
export async function withPathLock<T>(
  identity: object,
  key: string,
  scope: LockScope,
  work: () => Promise<T>,
): Promise<T> {
  const table = tables.get(identity) ?? { paths: new Map(), subtrees: new Map() };
  tables.set(identity, table);
  const { paths, subtrees } = table;

  const earlier = [paths.get(key)];
  for (const [top, end] of subtrees) if (isWithin(top, key)) earlier.push(end);
  if (scope === "subtree") for (const [other, end] of paths) if (isWithin(key, other)) earlier.push(end);

  let release = () => {};
  const end = new Promise<void>((resolve) => {
    release = resolve;
  });
  const queues = scope === "subtree" ? [paths, subtrees] : [paths];
  for (const queue of queues) queue.set(key, end);
  try {
    await Promise.all(earlier);
    return await work();
  } finally {
    for (const queue of queues) if (queue.get(key) === end) queue.delete(key);
    release();
  }
}
