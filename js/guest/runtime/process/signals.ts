// Handlers for the application's `kill(name)`. The gate is told which names have one.

import { fail, request, settings } from "../../core/index.js";
import { requirePermission } from "../../shared/permissions.js";
import { errors, validateFunction, validateOneOf } from "../../shared/validate.js";

type Handler = (name: string) => unknown;

const NAMES = ["SIGINT", "SIGTERM", "SIGHUP"];

const handlers = new Map(NAMES.map((name) => [name, new Set<Handler>()]));
let isListening = false;

function admit(call: string): void {
  requirePermission("signals", call);
  if (!settings.isWorker) return;
  throw errors().codedError(Error, "ERR_PROVIDER_UNAVAILABLE", `${call} is not available in a worker.`);
}

function handlersFor(call: string, name: unknown, handler: unknown): Set<Handler> {
  admit(call);
  validateOneOf(name, "name", NAMES);
  validateFunction(handler, "handler");
  return handlers.get(name) as Set<Handler>;
}

const watched = () => NAMES.filter((name) => handlers.get(name)?.size);

async function listen(): Promise<void> {
  isListening = true;
  while (watched().length > 0) {
    const name = await request<string | undefined>("signal.next");
    if (name !== undefined) for (const handler of [...(handlers.get(name) ?? [])]) handler(name);
  }
  isListening = false;
}

function tellGate(): void {
  request("signal.watch", watched()).catch(fail);
  if (!isListening) listen().catch(fail);
}

export function onSignal(name: string, handler: Handler): void {
  if (handlersFor("onSignal", name, handler).add(handler).size === 1) tellGate();
}

export function offSignal(name: string, handler: Handler): void {
  const registered = handlersFor("offSignal", name, handler);
  if (registered.delete(handler) && registered.size === 0) tellGate();
}

export function signals(): string[] {
  admit("signals");
  return [...NAMES];
}
