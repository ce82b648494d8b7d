// Calls that wait for an answer from outside, and calls that must not be made twice.

import { encode } from "../../../shared/plain-data.js";
import { codedError } from "../../base/errors.js";
import { invalid } from "../../base/validate.js";
import type { JsonValue, PendingCall } from "../../workspace/runs/types.js";
import type { Storage } from "../../workspace/storage.js";
import type { Settings } from "./options.js";

const MAX_JSON_LENGTH = 262_144;

const unsafe = new WeakSet<object>();

/**
 * Marks a host function whose effect must not happen twice, and returns it. If a `"replay"` run is interrupted
 * during a call of it, the run fails in place of calling it again.
 */
export function unsafeToRepeat<Fn extends (...args: never[]) => unknown>(fn: Fn): Fn {
  if (typeof fn !== "function") throw invalid("The argument of unsafeToRepeat", "a function", fn);
  unsafe.add(fn);
  return fn;
}

export const isUnsafeToRepeat = (fn: object | undefined) => fn !== undefined && unsafe.has(fn);

export function encodeForWait(what: "payload" | "answer", value: unknown): string {
  const tooLong = () =>
    codedError("ERR_WAIT_LIMIT", `The ${what} may have at most ${MAX_JSON_LENGTH} characters of JSON text.`);
  const rules = {
    subject: `The ${what}`,
    isLenient: false,
    toBase64: undefined,
    maxLength: MAX_JSON_LENGTH,
    tooLong,
  };
  const text = encode(value, rules);
  if (text.length > MAX_JSON_LENGTH) throw tooLong();
  return text;
}

/** As the addon has it. `payload` is JSON text. */
interface StoredWait {
  id: string;
  call: number;
  since: number;
  payload: string;
}

function pendingCallOf(backend: string, { id, call, since, payload }: StoredWait): PendingCall {
  return { id, backend, callId: `${id}:${call}`, payload: JSON.parse(payload) as JsonValue, since };
}

/** The run is safe whatever the listener does, so its failure is only logged. */
export function announceWait({ id: backend, onWait }: Settings, storage: Storage, wait: StoredWait): void {
  if (!onWait) return;
  // A wait that was lost with its owner is announced by the next.
  Promise.resolve(storage.keeper?.committed())
    .then(
      () => onWait(pendingCallOf(backend, wait)),
      () => {},
    )
    .catch((error) => console.error("workcell: onWait failed:", error));
}

/** Those of one run, if `id` is given. */
export async function pendingCalls(storage: Storage, backend: string, id?: string): Promise<PendingCall[]> {
  const waits = await storage.call<StoredWait[]>((native) => native.waits(backend));
  return waits
    .filter((wait) => id === undefined || wait.id === id)
    .map((wait) => pendingCallOf(backend, wait));
}

/** It only stores the answer. Whoever has the run's backend resumes it. */
export async function storeAnswer(
  storage: Storage,
  backend: string,
  { id, callId, answer }: { id: string; callId: string; answer: unknown },
): Promise<void> {
  const text = encodeForWait("answer", answer);
  const number = Number(callId.slice(id.length + 1));
  // No call has the number 0.
  const call = callId === `${id}:${number >>> 0}` ? number : 0;
  await storage.call((native) => native.respond(backend, id, call, text));
}
