// One end of a channel, as workers, message ports and broadcast channels all use it.

import { intrinsic, load, op, table } from "../../core/index.js";
import { type Described, growable, type Packed, pack, transferListOf, unpack } from "../../shared/clone.js";
import type { Hold } from "../../shared/hold.js";
import { errors } from "../../shared/validate.js";
import { UNDEFINED_DATA } from "../events/event.js";
import { dispatchTrusted, Event, type EventTarget, MessageEvent } from "../events.js";

export type Transfer = Iterable<object> | { transfer?: Iterable<object> } | undefined | null;

/** A `message` or a `messageerror`. */
export type Received = InstanceType<typeof MessageEvent>;

/** How a transferred object travels: cloned, or as a buffer's bytes. A number is a resizable one's maximum. */
type Form = "clone" | "bytes" | number;

/** What goes beside the cloned value. */
type Extras = [hasShared: boolean, mayHoldGrowable: boolean, forms: Form[], transferred: Uint8Array[]];

/** Those that have been started, by port. */
const targets = table<EventTarget>();
/** Each is open for as long as its port is ours and can still get a message. */
const holds = table<Hold>();

/** Collects the ports that are released for the message being packed. */
let leaving: number[] | undefined;

export function transferOf(given: Transfer): object[] {
  if (given === undefined || given === null) return [];
  if (typeof given !== "object") throw errors().invalidArgType("transfer", ["Array", "Object"], given);
  return transferListOf(Symbol.iterator in given ? given : given.transfer);
}

function formOf(item: ArrayBuffer | Described): Form {
  if (Array.isArray(item)) return "clone";
  return intrinsic("growableLength")(item) === undefined ? "bytes" : item.maxByteLength;
}

/** A getter in the value may post a message of its own. */
function packNoting(ports: number[] | undefined, value: unknown, transfer: object[]): Packed {
  const outer = leaving;
  leaving = ports;
  try {
    return pack(value, transfer);
  } finally {
    leaving = outer;
  }
}

/** Throws if `value` cannot be cloned. A port that is closed takes it, and drops it. */
export function post(port: number, value: unknown, transfer: object[]): void {
  const ports = transfer.length > 0 ? [] : undefined;
  const { bytes, shared, transferred, mayHoldGrowable } = packNoting(ports, value, transfer);
  let extras: Extras | undefined;
  if (shared.length + transferred.length > 0 || mayHoldGrowable) {
    const parts = transferred.map((item) => (Array.isArray(item) ? pack(item).bytes : new Uint8Array(item)));
    extras = [shared.length > 0, mayHoldGrowable, transferred.map(formOf), parts];
    if (shared.length > 0) intrinsic("exportShared")(shared);
  }
  if (!op<boolean>("port.post", port, ports, bytes, extras)) return;
  // The queue has copies, which are charged to us. The originals must not count as well.
  for (const item of [bytes.buffer, ...transferred]) intrinsic("moveBuffer")(item as ArrayBuffer);
  op("memory.check");
}

export function holdWhileOpen(port: number, hold: Hold): void {
  holds[port] = hold;
  hold.open();
}

export const isOpen = (port: number) => holds[port] !== undefined;

function forget(port: number): void {
  delete targets[port];
  holds[port]?.close();
  delete holds[port];
}

/** Messages go to `target` as events from now on. */
export function start(port: number, target: EventTarget): void {
  targets[port] = target;
  op("port.start", port);
}

/** Messages wait from now on. `target` still hears when the other end has closed. */
export function pause(port: number, target: EventTarget): void {
  targets[port] = target;
  op("port.pause", port);
}

export function close(port: number): void {
  forget(port);
  op("port.close", port);
}

/** Lets another agent, or another object in this one, take the port over. */
export function release(port: number): void {
  forget(port);
  leaving?.push(port);
  op("port.release", port);
}

export function backlog(port: number): number {
  return op("port.backlog", port);
}

function toEvent(bytes: Uint8Array, extras: Extras | undefined): Received {
  // By index, because a replaced iterator must not hide that there is memory to charge.
  const { 0: hasShared, 1: mayHoldGrowable, 2: forms, 3: parts } = extras ?? [false, false, [], []];
  const shared = hasShared ? intrinsic("importShared")() : [];
  const revive = (part: Uint8Array, index: number) => {
    const form = forms[index];
    if (typeof form === "number") return growable().resizableFrom(part, form);
    if (form === "bytes") return part.buffer as ArrayBuffer;
    return unpack({ bytes: part, shared, transferred: [], mayHoldGrowable }).value as Described;
  };
  try {
    const { value, transferred } = unpack({ bytes, shared, transferred: parts.map(revive), mayHoldGrowable });
    const data = value === undefined ? UNDEFINED_DATA : value;
    if (transferred.length === 0) return new MessageEvent("message", { data });
    const { isMessagePort } = load<typeof import("../message-channel.js")>("web/message-channel");
    return new MessageEvent("message", { data, ports: transferred.filter(isMessagePort) });
  } catch (error) {
    return new MessageEvent("messageerror", { data: error });
  }
}

/** Takes the next message at once, if one is waiting. */
export function receive(port: number): Received | undefined {
  const parts = op<[Uint8Array, Extras | undefined] | undefined>("port.receive", port);
  return parts && toEvent(parts[0], parts[1]);
}

/** Called by the event loop with a message, or with none once the other end has closed. */
export function deliver(port: number, bytes: Uint8Array | undefined, extras: Extras | undefined): void {
  const target = targets[port];
  if (!target) return;
  if (bytes) {
    dispatchTrusted(target, toEvent(bytes, extras));
    return;
  }
  forget(port);
  if (Symbol.toStringTag in target && target[Symbol.toStringTag] === "MessagePort") {
    dispatchTrusted(target, new Event("close"));
  }
}
