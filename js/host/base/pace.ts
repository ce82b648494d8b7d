import { setImmediate } from "node:timers/promises";
import { inBatches } from "./batches.js";

const SLICE_MS = 10;
let sliceStart = 0;

/** Lets the event loop turn, if it has not done so here for a while. */
export async function breathe(): Promise<void> {
  if (performance.now() - sliceStart < SLICE_MS) return;
  await setImmediate();
  sliceStart = performance.now();
}

/** `inBatches` for Node's thread, which work that never has to wait would hold. */
export function inPacedBatches<Item, Result>(
  items: Iterable<Item>,
  work: (item: Item) => Promise<Result>,
): Promise<Result[]> {
  return inBatches(items, work, breathe);
}
