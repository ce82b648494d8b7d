// `Event` and its subclasses.

import { defineProperty, op } from "../../core/index.js";
import { defineInterface, requireArguments } from "../../shared/interface.js";
import { validateObject } from "../../shared/validate.js";

/** An event only holds its target, and calls nothing of it. */
type EventTarget = object;

export interface EventInit {
  bubbles?: boolean;
  cancelable?: boolean;
  composed?: boolean;
}

/** What dispatch reads and changes in an event. */
interface EventState {
  type: string;
  bubbles: boolean;
  cancelable: boolean;
  target: EventTarget | null;
  isTrusted: boolean;
  isDispatching: boolean;
  isCanceled: boolean;
  isStopped: boolean;
  isStoppedAtOnce: boolean;
  isInPassiveListener: boolean;
}

const PHASES = ["NONE", "CAPTURING_PHASE", "AT_TARGET", "BUBBLING_PHASE"];

export let stateOf: (value: unknown) => EventState | undefined;

export class Event {
  readonly #state: EventState;
  readonly #composed: boolean;
  readonly #timeStamp = op<number>("loop.now");

  static {
    stateOf = (value) => (typeof value === "object" && value && #state in value ? value.#state : undefined);
  }

  constructor(...args: [type: string, init?: EventInit]) {
    requireArguments(args, "type");
    const init = args[1] ?? {};
    if (typeof init !== "function" && !Array.isArray(init)) validateObject(init, "options");
    const { bubbles, cancelable, composed } = init as EventInit;
    this.#composed = !!composed;
    this.#state = {
      type: `${args[0]}`,
      bubbles: !!bubbles,
      cancelable: !!cancelable,
      target: null,
      isTrusted: false,
      isDispatching: false,
      isCanceled: false,
      isStopped: false,
      isStoppedAtOnce: false,
      isInPassiveListener: false,
    };
  }

  initEvent(...args: [type: string, bubbles?: boolean, cancelable?: boolean]): void {
    requireArguments(args, "type");
    if (this.#state.isDispatching) return;
    Object.assign(this.#state, { type: `${args[0]}`, bubbles: !!args[1], cancelable: !!args[2] });
  }

  stopImmediatePropagation(): void {
    this.#state.isStopped = true;
    this.#state.isStoppedAtOnce = true;
  }

  stopPropagation(): void {
    this.#state.isStopped = true;
  }

  preventDefault(): void {
    if (this.#state.cancelable && !this.#state.isInPassiveListener) this.#state.isCanceled = true;
  }

  composedPath(): EventTarget[] {
    return this.#state.isDispatching ? [this.#state.target as EventTarget] : [];
  }

  get type(): string {
    return this.#state.type;
  }

  get target(): EventTarget | null {
    return this.#state.target;
  }

  get srcElement(): EventTarget | null {
    return this.#state.target;
  }

  get currentTarget(): EventTarget | null {
    return this.#state.isDispatching ? this.#state.target : null;
  }

  get eventPhase(): number {
    return PHASES.indexOf(this.#state.isDispatching ? "AT_TARGET" : "NONE");
  }

  get bubbles(): boolean {
    return this.#state.bubbles;
  }

  get cancelable(): boolean {
    return this.#state.cancelable;
  }

  get composed(): boolean {
    return this.#composed;
  }

  get defaultPrevented(): boolean {
    return this.#state.isCanceled;
  }

  get returnValue(): boolean {
    return !this.#state.isCanceled;
  }

  get isTrusted(): boolean {
    return this.#state.isTrusted;
  }

  get timeStamp(): number {
    return this.#timeStamp;
  }

  get cancelBubble(): boolean {
    return this.#state.isStopped;
  }

  set cancelBubble(value: boolean) {
    if (value) this.#state.isStopped = true;
  }
}

defineInterface(Event, "Event", ["type", "defaultPrevented", "cancelable", "timeStamp"]);
PHASES.forEach((name, value) => {
  defineProperty(Event, name, { value, enumerable: true });
});

/** Makes a subclass of `Event` with read-only fields, which `read` takes from the constructor's options. */
function eventClass<Fields extends object>(
  name: string,
  keys: (keyof Fields & string)[],
  read: (init: Partial<Fields>) => Fields,
) {
  class Subclass extends Event {
    readonly #fields: Fields;

    static {
      for (const key of keys) {
        defineProperty(Subclass.prototype, key, {
          configurable: true,
          get(this: Subclass) {
            return this.#fields[key];
          },
        });
      }
    }

    constructor(...args: [type: string, init?: EventInit & Partial<Fields>]) {
      super(...args);
      this.#fields = read(args[1] ?? {});
    }
  }
  defineInterface(Subclass, name);
  return Subclass as unknown as new (
    type: string,
    init?: EventInit & Partial<Fields>,
  ) => Event & Fields;
}

export const CustomEvent = eventClass<{ detail: unknown }>("CustomEvent", ["detail"], (init) => ({
  detail: init.detail ?? null,
}));

/** As `data`, this gives an event whose data is undefined, where the constructor's default is null. */
export const UNDEFINED_DATA = Symbol();

const NO_PORTS: readonly object[] = Object.freeze([]);

export const MessageEvent = eventClass<{
  data: unknown;
  origin: string;
  lastEventId: string;
  source: object | null;
  ports: readonly object[];
}>(
  "MessageEvent",
  ["data", "origin", "lastEventId", "source", "ports"],
  ({ data = null, origin = "", lastEventId = "", source = null, ports }) => ({
    data: data === UNDEFINED_DATA ? undefined : data,
    origin: `${origin}`,
    lastEventId: `${lastEventId}`,
    source,
    ports: ports === undefined ? NO_PORTS : Object.freeze([...ports]),
  }),
);

export const ErrorEvent = eventClass<{
  message: string;
  filename: string;
  lineno: number;
  colno: number;
  error: unknown;
}>(
  "ErrorEvent",
  ["message", "filename", "lineno", "colno", "error"],
  ({ message = "", filename = "", lineno = 0, colno = 0, error }) => ({
    message: `${message}`,
    filename: `${filename}`,
    lineno: lineno >>> 0,
    colno: colno >>> 0,
    error,
  }),
);

export const PromiseRejectionEvent = eventClass<{ promise: unknown; reason: unknown }>(
  "PromiseRejectionEvent",
  ["promise", "reason"],
  ({ promise, reason }) => {
    validateObject(promise, "init.promise");
    return { promise, reason };
  },
);
