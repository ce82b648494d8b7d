// The events that the gate has packed, which stay so until a handle reads them.

import type { Events, ExitEvent } from "../../native/generated.js";
import type { BackendEvent } from "../../workspace/runs/backend-types.js";
import { type Batch, costOf, type EventLog, TURN_COST } from "../../workspace/runs/event-log.js";
import { fromGuest } from "./host-calls.js";

/** An event's `seq`, whether it is of stderr, and its length. */
const FIELDS = 3;

const NO_OUTPUT = new Float64Array(0);
const NO_BYTES = new Uint8Array(0);

/** Appends batches that a reader can each take in one turn of the event loop. */
export function appendEvents(log: EventLog, events: Events, isLast = events.exit !== undefined): void {
  const { output = NO_OUTPUT, bytes = NO_BYTES, exit } = events;
  let [first, firstByte, byte, cost] = [0, 0, 0, 0];
  for (let at = 0; at < output.length; at += FIELDS) {
    if (cost >= TURN_COST) {
      log.append(batchOf(log.id, output.subarray(first, at), bytes.subarray(firstByte, byte)), false);
      [first, firstByte, cost] = [at, byte, 0];
    }
    const length = output[at + 2] as number;
    byte += length;
    cost += costOf(length);
  }
  log.append(batchOf(log.id, output.subarray(first), bytes.subarray(firstByte), exit), isLast);
}

function batchOf(id: string, output: Float64Array, bytes: Uint8Array, exit?: ExitEvent): Batch {
  return (after) => {
    const events: BackendEvent[] = [];
    let offset = 0;
    for (let at = 0; at < output.length; at += FIELDS) {
      const seq = output[at] as number;
      const start = offset;
      offset += output[at + 2] as number;
      if (seq <= after) continue;
      const value = new Uint8Array(bytes.subarray(start, offset));
      events.push({ id, seq, name: output[at + 1] ? "stderr" : "stdout", value });
    }
    if (exit && exit.seq > after)
      events.push({ id, seq: exit.seq, name: "exit", ...(fromGuest(exit.fields) as { code: number }) });
    return events;
  };
}
