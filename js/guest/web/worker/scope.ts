// A worker from the inside: its global object, its entry and how it reports a failure.

import {
  abort,
  define,
  defineProperty,
  type Entry,
  fail,
  linkEntry,
  load,
  op,
  settings,
} from "../../core/index.js";
import { Hold } from "../../shared/hold.js";
import { defineInterface, requireArguments } from "../../shared/interface.js";
import { errors } from "../../shared/validate.js";
import {
  defineHandler,
  dispatchTrusted,
  EventTarget,
  getEventListeners,
  PromiseRejectionEvent,
  watchMessageListeners,
} from "../events.js";
import * as endpoint from "./endpoint.js";

const scope = globalThis as unknown as EventTarget;
let port = 0;
let isReporting = false;

class WorkerGlobalScope extends EventTarget {
  constructor() {
    super();
    throw errors().illegalConstructor();
  }
}

class DedicatedWorkerGlobalScope extends WorkerGlobalScope {}

const members = {
  WorkerGlobalScope,
  DedicatedWorkerGlobalScope,

  postMessage(...args: [value: unknown, transfer?: endpoint.Transfer]): void {
    requireArguments(args, "value");
    endpoint.post(port, args[0], endpoint.transferOf(args[1]));
  },

  /** The event loop ends the worker once this task and its microtasks are done. */
  close(): void {
    op("run.return", "null");
  },
};

function defineLocation(): void {
  let location: object | undefined;
  const get = () => {
    location ??= load<typeof import("../../shared/file-url.js")>("shared/file-url").pathToFileURL(
      settings.entry,
    );
    return location;
  };
  defineProperty(scope, "location", { get, enumerable: true, configurable: true });
}

/** True if one of the worker's own listeners has dealt with it. One that throws is not asked again. */
function intercept(thrown: unknown): boolean {
  if (isReporting || getEventListeners(scope, "error").length === 0) return false;
  const { errorEventFor } = load<typeof import("./error-event.js")>("web/worker/error-event");
  isReporting = true;
  const isHandled = !dispatchTrusted(scope, errorEventFor(thrown, settings.entry));
  isReporting = false;
  return isHandled;
}

export async function runWorker(name: string, ownPort: number): Promise<void> {
  port = ownPort;
  op("port.adopt", port);
  settings.isWorker = true;
  settings.intercept = intercept;
  defineInterface(WorkerGlobalScope, "WorkerGlobalScope");
  defineInterface(DedicatedWorkerGlobalScope, "DedicatedWorkerGlobalScope");
  Object.setPrototypeOf(scope, DedicatedWorkerGlobalScope.prototype);
  for (const [key, value] of Object.entries({ ...members, name })) define(scope, key, value, false);
  defineProperty(scope, "queued", { get: () => endpoint.backlog(port), configurable: true });
  for (const type of ["message", "messageerror", "error", "unhandledrejection"]) defineHandler(scope, type);
  defineLocation();
  const listening = new Hold("script");
  watchMessageListeners(scope, (isHeard) => (isHeard ? listening.open() : listening.close()));

  let entry: Entry;
  try {
    entry = linkEntry();
  } catch (error) {
    return abort(error, "", "ERR_LINK");
  }
  op("loop.idle");
  try {
    await entry.run();
  } catch (error) {
    fail(error);
  }
  endpoint.start(port, scope);
}

/** Messages wait for the entry to finish, unless it has nothing left to wait for but a message. */
export function onIdle(): void {
  if (getEventListeners(scope, "message").length > 0) endpoint.start(port, scope);
  else op("loop.idle");
}

/** True if one of the worker's own listeners has dealt with it. */
export function interceptRejection(promise: Promise<unknown>, reason: unknown): boolean {
  const event = new PromiseRejectionEvent("unhandledrejection", { cancelable: true, promise, reason });
  return !dispatchTrusted(scope, event);
}
