import { load } from "../core/index.js";
import { errors, type Signal, validateNumber } from "../shared/validate.js";
import { EventEmitterAsyncResource } from "./events/async-resource.js";
import {
  captureRejectionSymbol,
  EventEmitter,
  type EventName,
  errorMonitor,
  maxListenersOf,
} from "./events/emitter.js";
import type { OnOptions, Source } from "./events/waiting.js";

const waiting = () => load<typeof import("./events/waiting.js")>("node/events/waiting");
const web = () => load<typeof import("../web/events.js")>("web/events");

/** An `EventTarget` never warns of a leak, so its limit is only remembered. */
const targetLimits = new WeakMap<object, number>();

function asTarget(value: unknown, name: string) {
  if (web().isEventTarget(value)) return value;
  throw errors().invalidArgType(name, ["EventEmitter", "EventTarget"], value);
}

function getEventListeners(source: EventEmitter, name: EventName): unknown[] {
  if (typeof source.listeners === "function") return source.listeners(name);
  return web().getEventListeners(asTarget(source, "emitter"), name as string);
}

export default Object.assign(EventEmitter, {
  EventEmitter,
  EventEmitterAsyncResource,
  usingDomains: false,
  captureRejectionSymbol,
  errorMonitor,
  getEventListeners,

  once: (source: Source, name: EventName, options: { signal?: Signal } = {}) =>
    waiting().once(source, name, options),
  on: (source: Source, name: EventName, options: OnOptions = {}) => waiting().on(source, name, options),
  addAbortListener: (signal: Signal, listener: () => void) => waiting().addAbortListener(signal, listener),

  listenerCount(source: EventEmitter, name: EventName): number {
    return typeof source.listenerCount === "function"
      ? source.listenerCount(name)
      : getEventListeners(source, name).length;
  },

  getMaxListeners(source: EventEmitter): number {
    if (typeof source?.getMaxListeners === "function") return maxListenersOf(source);
    return targetLimits.get(asTarget(source, "emitter")) ?? EventEmitter.defaultMaxListeners;
  },

  setMaxListeners(count = EventEmitter.defaultMaxListeners, ...sources: EventEmitter[]): void {
    validateNumber(count, "setMaxListeners", 0);
    if (sources.length === 0) EventEmitter.defaultMaxListeners = count;
    for (const source of sources) {
      if (typeof source?.setMaxListeners === "function") source.setMaxListeners(count);
      else targetLimits.set(asTarget(source, "eventTargets"), count);
    }
  },
});
