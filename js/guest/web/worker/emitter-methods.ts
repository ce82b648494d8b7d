// Node's message ports are emitters too, whose listeners get a message's data in place of its event.

import { apply, define } from "../../core/index.js";
import { validateFunction } from "../../shared/validate.js";
import { CustomEvent, type EventListener, type EventTarget, getEventListeners } from "../events.js";

type Listener = (value: unknown) => void;

/** The listener of the guest's that each event listener stands for. */
const originals = new WeakMap<EventListener, Listener>();

const wrapperOf = (target: EventTarget, type: string, listener: Listener) =>
  getEventListeners(target, type).find((wrapper) => (originals.get(wrapper) ?? wrapper) === listener);

function listen(target: EventTarget, type: string, listener: Listener, once: boolean): EventTarget {
  validateFunction(listener, "listener");
  if (wrapperOf(target, type, listener)) return target;
  const wrapper = (event: { data?: unknown; detail?: unknown }) =>
    apply(listener, target, [
      event instanceof CustomEvent ? event.detail : "data" in event ? event.data : event,
    ]);
  originals.set(wrapper, listener);
  target.addEventListener(type, wrapper, { once });
  return target;
}

const methods = {
  on(this: EventTarget, type: string, listener: Listener) {
    return listen(this, type, listener, false);
  },

  once(this: EventTarget, type: string, listener: Listener) {
    return listen(this, type, listener, true);
  },

  off(this: EventTarget, type: string, listener: Listener) {
    this.removeEventListener(type, wrapperOf(this, type, listener) ?? null);
    return this;
  },

  removeAllListeners(this: EventTarget, only?: string) {
    for (const type of only === undefined ? ["message", "messageerror", "close"] : [only]) {
      for (const listener of getEventListeners(this, type)) this.removeEventListener(type, listener);
    }
    return this;
  },

  listenerCount(this: EventTarget, type: string) {
    return getEventListeners(this, type).length;
  },

  emit(this: EventTarget, type: string, detail?: unknown) {
    const isHeard = getEventListeners(this, type).length > 0;
    this.dispatchEvent(new CustomEvent(type, { detail }));
    return isHeard;
  },

  /** A port has no limit to lift. */
  setMaxListeners(this: EventTarget) {
    return this;
  },
};

export function addTo(prototype: EventTarget): void {
  const all = { ...methods, addListener: methods.on, removeListener: methods.off };
  for (const [name, method] of Object.entries(all)) define(prototype, name, method, false);
}
