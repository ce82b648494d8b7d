// Serves calls on the workspaces that this node owns. No answer leaves before all that it reflects is committed.

import { AsyncResource } from "node:async_hooks";
import type { ServerHttp2Stream } from "node:http2";
import { unlessAborted } from "../workspace/runs/abort.js";
import type { Call, Serve } from "./calls.js";
import { decode } from "./codec.js";
import { MOVED, ownerLost, Unreachable } from "./errors.js";
import type { Session } from "./session.js";
import type { Tenancies } from "./tenancies.js";
import { Tenancy } from "./tenancy.js";
import { type Head, messagesOf, NOT_THE_OWNER, sendValues, TAKEN, valuesOf } from "./wire.js";

export class Owner {
  readonly #tenancies: Tenancies;
  readonly #session: Session;
  readonly #serve: Serve;
  /** Host functions and claims must not see the async context of whichever call came first. */
  readonly #outside = new AsyncResource("workcell.cluster");

  constructor(tenancies: Tenancies, session: Session, serve: Serve) {
    this.#tenancies = tenancies;
    this.#session = session;
    this.#serve = serve;
  }

  find(id: string): ReturnType<Tenancies["find"]> {
    return this.#outside.runInAsyncScope(() => this.#tenancies.find(id));
  }

  /** Begins the call, and gives its answers. Rejects with `Unreachable` if it has to be made elsewhere, or later. */
  async take(tenancy: Tenancy, call: Call): Promise<AsyncGenerator<unknown>> {
    if (call.tenure !== undefined && call.tenure !== tenancy.tenure) throw ownerLost();
    const mayJoin = call.continuesWork || (!call.startsWork && tenancy.hasRunsAtWork);
    if (this.#tenancies.isClosing && !mayJoin) await unlessAborted(tenancy.ended, call.signal);
    if (tenancy.leaving.aborted) throw new Unreachable(MOVED);
    if (!this.#session.isLive) throw new Unreachable("its owner has lost its session with the database");
    call.signal?.throwIfAborted();
    const answers = this.#answer(tenancy, call);
    await this.#outside.runInAsyncScope(() => answers.next());
    return answers;
  }

  /** Serves one stream of another node's. */
  async receive(stream: ServerHttp2Stream): Promise<void> {
    const gone = new AbortController();
    stream.once("close", () => gone.abort());
    const messages = messagesOf(stream);
    let answers: AsyncIterable<unknown>;
    try {
      const { value: head } = await messages.next();
      const { hasUpload, request, ...call } = decode(head) as Head;
      if (call.id === undefined) answers = answerOf(this.#tenancies.verify());
      else {
        const tenancy = await this.find(call.id);
        if (!(tenancy instanceof Tenancy)) throw new Unreachable("it has another owner");
        const upload = hasUpload ? (valuesOf(messages, ownerLost) as AsyncIterable<Uint8Array>) : undefined;
        answers = await this.take(tenancy, {
          ...call,
          request: Buffer.from(request),
          upload,
          signal: gone.signal,
        });
      }
    } catch (error) {
      if (error instanceof Unreachable && !stream.destroyed) {
        return stream.respond({ ":status": NOT_THE_OWNER }, { endStream: true });
      }
      answers = answerOf(Promise.reject(error));
    }
    if (!stream.destroyed) stream.respond({ ":status": TAKEN });
    await sendValues(stream, answers);
  }

  /** Its first step begins the work, and gives nothing. */
  async *#answer(
    tenancy: Tenancy,
    { request, upload, signal, follows = false }: Call,
  ): AsyncGenerator<unknown> {
    const letGo = this.#tenancies.hold(tenancy, follows);
    const over = new AbortController();
    const end = (event?: Event) => {
      if (!over.signal.aborted) letGo();
      over.abort((event?.target as AbortSignal | undefined)?.reason);
    };
    for (const cause of [signal, tenancy.leaving]) cause?.addEventListener("abort", end);
    let work: AsyncIterator<unknown> | undefined;
    try {
      work = this.#serve(decode(request), { tenancy, upload, signal: over.signal })[Symbol.asyncIterator]();
      let step = Promise.allSettled([work.next()]);
      yield;
      for (let isFirst = true; ; isFirst = false) {
        const [outcome] = await unlessAborted(step, over.signal);
        if (outcome.status === "fulfilled" && outcome.value.done && !isFirst) return;
        // Only a read of an owner that has been replaced needs the fence, and later answers belong to the same read.
        await unlessAborted(isFirst ? tenancy.confirmed() : tenancy.committed(), signal);
        if (outcome.status === "rejected") throw outcome.reason;
        if (outcome.value.done) return;
        yield outcome.value.value;
        step = Promise.allSettled([work.next()]);
      }
    } finally {
      for (const cause of [signal, tenancy.leaving]) cause?.removeEventListener("abort", end);
      end();
      work?.return?.().catch(() => {});
    }
  }
}

function answerOf(outcome: Promise<unknown>): AsyncIterable<unknown> {
  outcome.catch(() => {});
  return (async function* () {
    yield await outcome;
  })();
}
