const BATCH = 64;

/** Maps a batch at a time. A failure waits for the rest of its batch, so that nothing is left at work. */
export async function inBatches<Item, Result>(
  items: Iterable<Item>,
  work: (item: Item) => Promise<Result>,
): Promise<Result[]> {
  const all = [...items];
  const results: Result[] = [];
  for (let start = 0; start < all.length; start += BATCH) {
    for (const outcome of await Promise.allSettled(all.slice(start, start + BATCH).map(work))) {
      if (outcome.status === "rejected") throw outcome.reason;
      results.push(outcome.value);
    }
  }
  return results;
}

/** The value of `key`, which is made on first use. */
export function remembered<Key, Value>(memory: Map<Key, Value>, key: Key, make: () => Value): Value {
  if (!memory.has(key)) memory.set(key, make());
  return memory.get(key) as Value;
}
