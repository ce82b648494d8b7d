import { apply, defineProperty, fail } from "../core/index.js";
import { defineInterface, PlatformObject, requireArguments } from "../shared/interface.js";
import { errors, type Signal, validateAbortSignal, validateObject } from "../shared/validate.js";
import { type Event, stateOf } from "./events/event.js";

export { CustomEvent, ErrorEvent, Event, MessageEvent, PromiseRejectionEvent } from "./events/event.js";

export type EventListener = ((event: never) => unknown) | { handleEvent(event: never): unknown };

export interface ListenerOptions {
  capture?: boolean;
  once?: boolean;
  passive?: boolean;
  signal?: Signal;
}

interface Listener {
  callback: EventListener;
  capture: boolean;
  once: boolean;
  passive: boolean;
  /** Stops listening to the signal that would remove this listener. */
  release?: () => void;
}

let listenersIn: (target: unknown) => Map<string, Set<Listener>> | undefined;

/** A worker's global object is an event target too, though it cannot be constructed as one. */
const globalListeners = new Map<string, Set<Listener>>();

const messageWatchers = new WeakMap<object, (isHeard: boolean) => void>();

/** `watcher` is told when `target` gets its first listener for messages, and when it loses its last. */
export function watchMessageListeners(target: EventTarget, watcher: (isHeard: boolean) => void): void {
  messageWatchers.set(listenersOf(target), watcher);
}

function listenersOf(target: unknown): Map<string, Set<Listener>> {
  const listeners = (target ?? globalThis) === globalThis ? globalListeners : listenersIn(target);
  if (!listeners) throw errors().invalidThis("EventTarget");
  return listeners;
}

function find(target: unknown, type: string, callback: EventListener, capture: boolean) {
  for (const listener of listenersOf(target).get(type) ?? []) {
    if (listener.callback === callback && listener.capture === capture) return listener;
  }
  return undefined;
}

function add(target: unknown, type: string, listener: Listener): void {
  const listeners = listenersOf(target);
  if (type === "message" && !listeners.has(type)) messageWatchers.get(listeners)?.(true);
  listeners.set(type, (listeners.get(type) ?? new Set<Listener>()).add(listener));
}

function remove(target: unknown, type: string, listener: Listener): void {
  const listeners = listenersOf(target);
  listeners.get(type)?.delete(listener);
  if (listeners.get(type)?.size === 0) {
    listeners.delete(type);
    if (type === "message") messageWatchers.get(listeners)?.(false);
  }
  listener.release?.();
}

function isListener(callback: unknown): callback is EventListener {
  if (callback === undefined || callback === null) return false;
  if (typeof callback === "function" || typeof callback === "object") return true;
  throw errors().invalidArgType("listener", "EventListener", callback);
}

function readOptions(options: unknown): ListenerOptions {
  if (typeof options === "boolean") return { capture: options };
  if (options === undefined || options === null) return {};
  if (typeof options !== "function" && !Array.isArray(options)) validateObject(options, "options");
  return options as ListenerOptions;
}

function dispatch(target: EventTarget, event: Event, isTrusted: boolean): boolean {
  const listeners = listenersOf(target);
  const state = stateOf(event);
  if (!state) throw errors().invalidArgType("event", "Event", event);
  if (state.isDispatching) {
    const message = `The event "${state.type}" is already being dispatched`;
    throw errors().codedError(Error, "ERR_EVENT_RECURSION", message);
  }
  state.target = target;
  state.isTrusted = isTrusted;
  state.isDispatching = true;
  for (const listener of [...(listeners.get(state.type) ?? [])]) {
    if (state.isStoppedAtOnce) break;
    if (!listeners.get(state.type)?.has(listener)) continue;
    if (listener.once) remove(target, state.type, listener);
    state.isInPassiveListener = listener.passive;
    const { callback } = listener;
    try {
      if (typeof callback === "function") apply(callback, target, [event]);
      else callback.handleEvent?.(event as never);
    } catch (error) {
      fail(error);
    }
  }
  state.isInPassiveListener = false;
  state.isDispatching = false;
  return !state.isCanceled;
}

export class EventTarget extends PlatformObject {
  readonly #listeners = new Map<string, Set<Listener>>();

  static {
    listenersIn = (value) =>
      typeof value === "object" && value && #listeners in value ? value.#listeners : undefined;
  }

  addEventListener(
    ...args: [type: string, listener: EventListener | null, options?: boolean | ListenerOptions]
  ): void {
    requireArguments(args, "type", "listener");
    const { capture, once, passive, signal } = readOptions(args[2]);
    validateAbortSignal(signal, "options.signal");
    const [type, callback] = [`${args[0]}`, args[1]];
    if (!isListener(callback) || signal?.aborted || find(this, type, callback, !!capture)) return;
    const listener: Listener = { callback, capture: !!capture, once: !!once, passive: !!passive };
    if (signal) {
      const onAbort = () => remove(this, type, listener);
      signal.addEventListener("abort", onAbort);
      listener.release = () => signal.removeEventListener("abort", onAbort);
    }
    add(this, type, listener);
  }

  removeEventListener(
    ...args: [type: string, listener: EventListener | null, options?: boolean | ListenerOptions]
  ): void {
    requireArguments(args, "type", "listener");
    const [type, callback, options] = [`${args[0]}`, args[1], args[2]];
    const capture = typeof options === "boolean" ? options : !!options?.capture;
    const listener = isListener(callback) && find(this, type, callback, capture);
    if (listener) remove(this, type, listener);
  }

  dispatchEvent(...args: [event: Event]): boolean {
    requireArguments(args, "event");
    return dispatch(this ?? globalThis, args[0], false);
  }
}

defineInterface(EventTarget, "EventTarget", []);

export function isEventTarget(value: unknown): value is EventTarget {
  return listenersIn(value) !== undefined;
}

export function getEventListeners(target: EventTarget, type: string): EventListener[] {
  return Array.from(listenersOf(target).get(type) ?? [], (listener) => listener.callback);
}

/** Dispatches an event with `isTrusted` set. False if a listener canceled it. */
export function dispatchTrusted(target: EventTarget, event: Event): boolean {
  return dispatch(target, event, true);
}

/** Gives `owner`, a prototype or the global object, the attribute `on<type>`. `onSet` hears of each handler. */
export function defineHandler<Target extends object>(
  owner: Target,
  type: string,
  onSet?: (target: Target) => void,
): void {
  const slots = new WeakMap<object, { handler: unknown; listener: Listener }>();
  defineProperty(owner, `on${type}`, {
    enumerable: true,
    configurable: true,
    get(this: Target) {
      return slots.get(listenersOf(this))?.handler ?? null;
    },
    set(this: Target, handler: unknown) {
      const key = listenersOf(this);
      const slot = slots.get(key);
      if (typeof handler !== "function") {
        if (slot) remove(this, type, slot.listener);
        slots.delete(key);
        return;
      }
      // A handler that replaces another keeps its place among the listeners.
      const callback = (event: Event) => apply(slots.get(key)?.handler as () => void, this, [event]);
      const listener = slot?.listener ?? { callback, capture: false, once: false, passive: false };
      slots.set(key, { handler, listener });
      add(this, type, listener);
      onSet?.(this);
    },
  });
}

export function reportError(...args: [error: unknown]): void {
  requireArguments(args, "error");
  fail(args[0]);
}
