// Asking the gate for something, and waiting for its answer.

import { callRules } from "../../shared/plain-data.js";
import { type OpArgument, op } from "./engine.js";
import { type Fault, toError } from "./errors.js";
import { apply, isView, table } from "./primordials.js";
import { settings } from "./settings.js";
import { load } from "./units.js";
import { encodeArguments, richness } from "./values.js";

interface Waiter {
  id: number;
  answered: Promise<void> | undefined;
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

function nextId(): number {
  // Zero is for the request that blocks.
  lastId = (lastId + 1) >>> 0 || 1;
  return lastId;
}

function keepWake(wake: () => void): void {
  (newest as Waiter).wake = wake;
}

/** For a message that has just been sent. Await the waiter's `answered`, and then call `answerOf`. */
function expectAnswer(id: number): Waiter {
  if (newest) older[newest.id] = newest;
  const waiter: Waiter = {
    id,
    answered: undefined,
    wake: undefined as never,
    isOk: false,
    answer: undefined,
  };
  newest = waiter;
  waiter.answered = new Promise(keepWake);
  return waiter;
}

/** The error is made after the await, where V8 can trace the guest's awaits back to the line that asked. */
function answerOf<Answer>(waiter: Waiter): Answer {
  if (!waiter.isOk) throw toError(waiter.answer as Fault);
  return waiter.answer as Answer;
}

/** Asks for one of the gate's services, which are not host calls. */
export async function request<Answer>(
  service: string,
  a?: OpArgument,
  b?: OpArgument,
  c?: OpArgument,
): Promise<Answer> {
  const id = nextId();
  op("request", id, service, a, b, c);
  const waiter = expectAnswer(id);
  await waiter.answered;
  return answerOf(waiter);
}

function sendToFiles(id: number, name: string, args: OpArgument[]): unknown {
  const message: OpArgument[] = ["call", id, "node:fs", name];
  for (let index = 0; index < args.length; index++) {
    const argument = args[index] as { length?: number; byteLength?: number } | undefined;
    if ((argument?.byteLength ?? argument?.length ?? 0) > settings.maxFileCallBytes) {
      throw callRules(name, "request", settings.maxFileCallBytes).tooLong();
    }
    message[message.length] = args[index];
  }
  return apply(op, undefined, message);
}

/** Makes a `node:fs` call, and holds this isolate until it is answered. */
export const callFilesSync = <Answer>(name: string, args: OpArgument[]) =>
  sendToFiles(0, name, args) as Answer;

export async function callFiles<Answer>(name: string, args: OpArgument[]): Promise<Answer> {
  const id = nextId();
  sendToFiles(id, name, args);
  const waiter = expectAnswer(id);
  await waiter.answered;
  return answerOf(waiter);
}

/** The guest's side of one function of a host module. */
export function hostFunction(module: string, name: string): (...args: unknown[]) => Promise<unknown> {
  // A module may have hundreds of functions, of which a run calls few.
  let rules: ReturnType<typeof callRules> | undefined;
  const named = {
    // This makes it a dictionary. Otherwise V8 would make a hidden class for each name.
    __proto__: null,
    async [name](...args: unknown[]) {
      rules ??= callRules(`An argument of ${module} ${name}`, "request", settings.maxCallBytes, richness());
      const text = encodeArguments(args, rules);
      const id = nextId();
      op("call", id, module, name, text);
      const waiter = expectAnswer(id);
      await waiter.answered;
      const answer = answerOf(waiter);
      if (!isView(answer)) return answer;
      return load<typeof import("../shared/answer-bytes.js")>("shared/answer-bytes").decodeAnswer(
        answer as Uint8Array,
      );
    },
  };
  return named[name] as (...args: unknown[]) => Promise<unknown>;
}
