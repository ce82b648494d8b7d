import { setImmediate } from "node:timers/promises";

const SLICE_MS = 10;
let sliceStart = 0;

/** Lets the event loop turn, if it has not done so here for a while. */
export async function breathe(): Promise<void> {
  if (performance.now() - sliceStart < SLICE_MS) return;
  await setImmediate();
  sliceStart = performance.now();
}
