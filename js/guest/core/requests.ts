// Asking the gate for something, and waiting for its answer.

import { callRules, encode } from "../../shared/plain-data.js";
import { type OpArgument, op } from "./engine.js";
import { type Fault, toError } from "./errors.js";
import { apply, table } from "./primordials.js";
import { settings } from "./settings.js";

interface Waiter {
  id: number;
  wake: () => void;
  isOk: boolean;
  answer: unknown;
}

/** The newest is kept apart, since it is usually the only one and a table with gaps is slow. */
let newest: Waiter | undefined;
const older = table<Waiter>();
let lastId = 0;

export function onReply(id: number, isOk: boolean, answer: unknown): void {
  const waiter = newest?.id === id ? newest : older[id];
  if (!waiter) return;
  if (waiter === newest) newest = undefined;
  else delete older[id];
  waiter.isOk = isOk;
  waiter.answer = answer;
  waiter.wake();
}

/** `message` is the op's arguments, with a gap for the id. */
async function ask<Answer>(message: OpArgument[]): Promise<Answer> {
  lastId = (lastId + 1) >>> 0;
  const id = lastId;
  message[1] = id;
  apply(op, undefined, message);
  const waiter: Waiter = { id, wake: undefined as never, isOk: false, answer: undefined };
  if (newest) older[newest.id] = newest;
  newest = waiter;
  await new Promise<void>((wake) => {
    waiter.wake = wake;
  });
  // Made here, where V8 can trace the guest's awaits back to the line that asked.
  if (!waiter.isOk) throw toError(waiter.answer as Fault);
  return waiter.answer as Answer;
}

/** Asks for one of the gate's services, which are not host calls. */
export function request<Answer>(
  service: string,
  a?: OpArgument,
  b?: OpArgument,
  c?: OpArgument,
): Promise<Answer> {
  return ask(["request", 0, service, a, b, c]);
}

/** Makes a `node:fs` host call. */
export async function callFiles<Answer>(name: string, args: OpArgument[]): Promise<Answer> {
  const message: OpArgument[] = ["call", 0, "node:fs", name];
  for (let index = 0; index < args.length; index++) {
    const argument = args[index] as { length?: number; byteLength?: number } | undefined;
    if ((argument?.byteLength ?? argument?.length ?? 0) > settings.maxCallBytes) {
      throw callRules(name, "request", settings.maxCallBytes).tooLong();
    }
    message[message.length] = args[index];
  }
  return await ask(message);
}

/** The guest's side of one function of a host module. */
export function hostFunction(module: string, name: string): (...args: unknown[]) => Promise<unknown> {
  const rules = callRules(`An argument of ${module} ${name}`, "request", settings.maxCallBytes);
  const named = {
    async [name](...args: unknown[]) {
      let text = "";
      for (let index = 0; index < args.length; index++) {
        text += (index === 0 ? "" : ",") + encode(args[index], rules);
        if (text.length > rules.maxLength) throw rules.tooLong();
      }
      return await ask(["call", 0, module, name, `[${text}]`]);
    },
  };
  return named[name] as (...args: unknown[]) => Promise<unknown>;
}
