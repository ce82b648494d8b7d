// The owner's side: gives each request to the local workspace.

import { randomUUID } from "node:crypto";
import { codedError } from "../../base/errors.js";
import { forGuest } from "../../base/guest-call.js";
import { actingOn } from "../../workspace/acting.js";
import type { ForkOptions } from "../../workspace/checkpoints/types.js";
import { type LockScope, withPathLock } from "../../workspace/locks.js";
import { outputFilesOf, saveOutput } from "../../workspace/runs/output-files.js";
import { confinedView } from "../../workspace/storage.js";
import type { Serve } from "../calls.js";
import { ownerLost } from "../errors.js";
import { ACTING_TREES } from "./link.js";
import { borrow, Mailbox } from "./loans.js";
import type { FileStart, Note, Request } from "./requests.js";
import { RUN_OPERATIONS } from "./serve-runs.js";
import { type Context, onAbort, Stay } from "./stay.js";

export const serve: Serve = async function* (given, visit) {
  const request = given as Request;
  const { forks = [], guest, lock, acting, args } = request;
  const stay = Stay.of(visit.tenancy);
  const found = stay.find(forks);
  const workspace = found instanceof Promise ? await found : found;
  visit.signal.throwIfAborted();
  if (lock !== undefined && !stay.locks.has(lock)) throw ownerLost();
  const notes = new Mailbox<Note>();
  borrow(request, visit, notes);
  if (guest) forGuest(args[guest.at] as object, { root: guest.root, signal: visit.signal });
  const values = perform({ ...visit, request, stay, workspace });
  const tree = acting && ACTING_TREES.get(acting);
  for (let step = tree ? actingOn(tree, () => values.next()) : values.next(); ; step = values.next()) {
    const { done, value } = yield* notes.until(step);
    if (done) return;
    yield { value };
  }
};

/** Nothing ends this early. What it opens, it closes when the visit's signal aborts, which it always does at last. */
async function* perform(context: Context): AsyncGenerator<unknown> {
  const { member, method, args } = context.request;
  const holder = holderOf(context) as Record<string, unknown> | undefined;
  const work = holder?.[method];
  if (typeof work !== "function") {
    throw codedError("ENOTSUP", `The workspace's owner has no ${member ?? "workspace"}.${method}.`);
  }
  const result = await work.apply(holder, member === "cluster" ? [context, ...args] : args);
  if (result instanceof ReadableStream) yield* chunksOf(result, context.signal);
  else if (member === "cluster" && result?.[Symbol.asyncIterator]) yield* result;
  else yield result;
}

function holderOf({ workspace, request: { member, checkpoint, scope } }: Context): object | undefined {
  if (member === "cluster") return OPERATIONS;
  if (member !== "fs") return member ? workspace[member] : workspace;
  const fs = checkpoint === undefined ? workspace.fs : workspace.checkpoints.open(checkpoint);
  return scope ? confinedView(fs, scope) : fs;
}

/** A short file comes whole in the first answer, so that it holds nothing open if nobody reads it. */
async function* chunksOf(stream: ReadableStream<Uint8Array>, signal: AbortSignal) {
  const reader = stream.getReader();
  onAbort(signal, () => reader.cancel().catch(() => {}));
  const start = [await reader.read(), await reader.read()];
  const chunks = start.flatMap(({ value }) => (value ? [value] : []));
  yield { chunks, isWhole: chunks.length < start.length } satisfies FileStart;
  for (let read = await reader.read(); !read.done; read = await reader.read()) yield read.value;
}

const OPERATIONS = {
  ...RUN_OPERATIONS,

  async fork({ stay, workspace, request }: Context, options?: ForkOptions) {
    return await stay.remember(request.forks ?? [], workspace, await workspace.fork(options));
  },

  async end({ stay, workspace, request }: Context, how: "merge" | "discard") {
    await workspace[how]();
    stay.forget(request.forks ?? []);
  },

  /** It is held until the call ends. */
  async *lock({ stay, workspace, tenancy, signal }: Context, path: string, scope: LockScope) {
    const token = randomUUID();
    const over = new Promise<void>((resolve) => onAbort(signal, resolve));
    await new Promise<void>((granted) => {
      void withPathLock(workspace.fs, path, scope, () => {
        granted();
        return over;
      });
    });
    stay.locks.add(token);
    onAbort(signal, () => stay.locks.delete(token));
    yield { token, tenure: tenancy.tenure };
    await over;
  },

  saveText({ workspace, tenancy, signal }: Context, ...args: [string, string, "result", string]) {
    onAbort(signal, tenancy.countAsRun());
    return saveOutput(workspace.fs, ...args);
  },

  saveStream(
    { workspace, tenancy, signal }: Context,
    names: [string, string, string],
    content: ReadableStream,
  ) {
    onAbort(signal, tenancy.countAsRun());
    return outputFilesOf(workspace.fs)?.save(...names, content);
  },
};
