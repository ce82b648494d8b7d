import { load, op, settings } from "../core/index.js";
import { dataCloneError } from "../shared/clone.js";
import { declareKind } from "../shared/cloneable.js";
import { Hold } from "../shared/hold.js";
import {
  defineInterface,
  INTERNAL,
  PlatformObject,
  requireArguments,
  requireInternal,
} from "../shared/interface.js";
import {
  defineHandler,
  dispatchTrusted,
  Event,
  EventTarget,
  getEventListeners,
  watchMessageListeners,
} from "./events.js";
import * as endpoint from "./worker/endpoint.js";

/** No port has this number, so whatever is done with it does nothing. */
const DETACHED = 0;

const isLikeNode = settings.profile === "node";

export let receiveOn: (port: MessagePort) => endpoint.Received | undefined;
export let isMessagePort: (value: unknown) => value is MessagePort;

export class MessagePort extends EventTarget {
  #port: number;
  #isStarted = false;
  readonly #hold = new Hold("script");

  static {
    isMessagePort = (value) => typeof value === "object" && value !== null && #port in value;
    receiveOn = (instance) => endpoint.receive(instance.#port);
    declareKind({
      name: "MessagePort",
      unit: "web/message-channel",
      is: isMessagePort,
      canTransfer: (instance) => instance.#port !== DETACHED,
      transfer(instance) {
        const port = instance.#port;
        instance.#port = DETACHED;
        endpoint.release(port);
        return port;
      },
      revive(port) {
        op("port.adopt", port);
        return new MessagePort(INTERNAL, port);
      },
    });
  }

  constructor(key: unknown, port: number) {
    requireInternal(key);
    super();
    this.#port = port;
    // As in Node, its listeners reference it.
    this.#hold.hasRef = false;
    endpoint.holdWhileOpen(port, this.#hold);
    watchMessageListeners(this, (isHeard) => {
      this.#hold.hasRef = isHeard;
      if (!isHeard) this.#pause();
    });
  }

  postMessage(...args: [value: unknown, transfer?: endpoint.Transfer]): void {
    requireArguments(args, "value");
    const transfer = endpoint.transferOf(args[1]);
    if (transfer.includes(this)) throw dataCloneError("A MessagePort cannot be transferred through itself.");
    endpoint.post(this.#port, args[0], transfer);
  }

  /** As in Node, a listener starts the port too. */
  override addEventListener(...args: Parameters<EventTarget["addEventListener"]>): void {
    super.addEventListener(...args);
    if (args[0] === "message") this.start();
    else if (args[0] === "close" && !this.#isStarted) this.#pause();
  }

  /** As in Node, messages wait while nothing listens for them. */
  #pause(): void {
    if (!isLikeNode || this.#port === DETACHED) return;
    this.#isStarted = false;
    endpoint.pause(this.#port, this);
  }

  start(): void {
    this.#isStarted = true;
    if (this.#port !== DETACHED) endpoint.start(this.#port, this);
  }

  close(): void {
    if (isLikeNode && endpoint.isOpen(this.#port) && getEventListeners(this, "close").length > 0) {
      load<typeof import("./timers.js")>("web/timers").setImmediate(() =>
        dispatchTrusted(this, new Event("close")),
      );
    }
    endpoint.close(this.#port);
    this.#port = DETACHED;
  }

  ref(): void {
    this.#hold.hasRef = true;
  }

  unref(): void {
    this.#hold.hasRef = false;
  }

  hasRef(): boolean {
    return this.#hold.hasRef;
  }
}

defineInterface(MessagePort, "MessagePort", []);
defineHandler(MessagePort.prototype, "message", (port) => port.start());
defineHandler(MessagePort.prototype, "messageerror");
defineHandler(MessagePort.prototype, "close");
if (isLikeNode)
  load<typeof import("./worker/emitter-methods.js")>("web/worker/emitter-methods").addTo(
    MessagePort.prototype,
  );

export class MessageChannel extends PlatformObject {
  readonly port1: MessagePort;
  readonly port2: MessagePort;

  constructor() {
    super();
    const [first, second] = op<[number, number]>("port.pair");
    this.port1 = new MessagePort(INTERNAL, first);
    this.port2 = new MessagePort(INTERNAL, second);
    op("memory.check");
  }
}

defineInterface(MessageChannel, "MessageChannel");
