// One end of a channel, as workers, message ports and broadcast channels all use it.

import { intrinsic, load, op, table } from "../../core/index.js";
import { dispatchTrusted, Event, type EventTarget, MessageEvent } from "../../web/events.js";
import { type Described, type Packed, pack, transferListOf, unpack } from "../clone.js";
import { errors } from "../validate.js";

export type Transfer = Iterable<object> | { transfer?: Iterable<object> } | undefined | null;

/** What goes beside the cloned value: flags, and each transferred object as raw bytes or as a clone. */
type Extras = [hasShared: boolean, mayHoldGrowable: boolean, areRaw: boolean[], transferred: Uint8Array[]];

/** Those that have been started, by port. */
const targets = table<EventTarget>();

export function transferOf(given: Transfer): object[] {
  if (given === undefined || given === null) return [];
  if (typeof given !== "object") throw errors().invalidArgType("transfer", ["Array", "Object"], given);
  return transferListOf(Symbol.iterator in given ? given : given.transfer);
}

const isRaw = (item: Packed["transferred"][number]) =>
  !Array.isArray(item) && intrinsic("growableLength")(item) === undefined;

/** Throws if `value` cannot be cloned. A port that is closed takes it, and drops it. */
export function post(port: number, value: unknown, transfer: object[]): void {
  const { bytes, shared, transferred, mayHoldGrowable } = pack(value, transfer);
  let extras: Extras | undefined;
  if (shared.length + transferred.length > 0 || mayHoldGrowable) {
    const parts = transferred.map((item) =>
      isRaw(item) ? new Uint8Array(item as ArrayBuffer) : pack(item).bytes,
    );
    extras = [shared.length > 0, mayHoldGrowable, transferred.map(isRaw), parts];
    if (shared.length > 0) intrinsic("exportShared")(shared);
  }
  if (!op<boolean>("port.post", port, bytes, extras)) return;
  // The queue has copies, which are charged to us. The originals must not count as well.
  for (const item of [bytes.buffer, ...transferred]) intrinsic("moveBuffer")(item as ArrayBuffer);
  op("memory.check");
}

/** Messages go to `target` as events from now on. */
export function start(port: number, target: EventTarget): void {
  targets[port] = target;
  op("port.start", port);
}

export function close(port: number): void {
  delete targets[port];
  op("port.close", port);
}

/** Lets another agent, or another object in this one, take the port over. */
export function release(port: number): void {
  delete targets[port];
  op("port.release", port);
}

export function backlog(port: number): number {
  return op("port.backlog", port);
}

function toEvent(bytes: Uint8Array, extras: Extras | undefined): Event {
  const [hasShared, mayHoldGrowable, areRaw, parts] = extras ?? [false, false, [], []];
  const shared = hasShared ? intrinsic("importShared")() : [];
  const revive = (part: Uint8Array, index: number) =>
    areRaw[index]
      ? (part.buffer as ArrayBuffer)
      : (unpack({ bytes: part, shared, transferred: [], mayHoldGrowable }).value as Described);
  try {
    const { value, transferred } = unpack({ bytes, shared, transferred: parts.map(revive), mayHoldGrowable });
    if (transferred.length === 0) return new MessageEvent("message", { data: value });
    const { isMessagePort } = load<typeof import("../../web/message-channel.js")>("web/message-channel");
    return new MessageEvent("message", { data: value, ports: transferred.filter(isMessagePort) });
  } catch (error) {
    return new MessageEvent("messageerror", { data: error });
  }
}

/** Called by the event loop with a message, or with none once the other end has closed. */
export function deliver(port: number, bytes: Uint8Array | undefined, extras: Extras | undefined): void {
  const target = targets[port];
  if (!target) return;
  if (bytes) {
    dispatchTrusted(target, toEvent(bytes, extras));
    return;
  }
  delete targets[port];
  if (Symbol.toStringTag in target && target[Symbol.toStringTag] === "MessagePort") {
    dispatchTrusted(target, new Event("close"));
  }
}
