const BATCH = 64;

/** Maps a batch at a time. A failure waits for the rest of its batch, so that nothing is left at work. */
export async function inBatches<Item, Result>(
  items: Iterable<Item>,
  work: (item: Item) => Promise<Result>,
  afterEach?: () => Promise<void>,
): Promise<Result[]> {
  const all = [...items];
  const results: Result[] = [];
  for (let start = 0; start < all.length; start += BATCH) {
    for (const outcome of await Promise.allSettled(all.slice(start, start + BATCH).map(work))) {
      if (outcome.status === "rejected") throw outcome.reason;
      results.push(outcome.value);
    }
    await afterEach?.();
  }
  return results;
}
