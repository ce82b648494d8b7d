// Serves calls on the workspaces that this node owns. No answer leaves before all that it reflects is committed.

import { AsyncResource } from "node:async_hooks";
import type { ServerHttp2Stream } from "node:http2";
import { codedError } from "../base/errors.js";
import { unlessAborted, watch } from "../workspace/runs/abort.js";
import type { Call, Serve } from "./calls.js";
import { decode } from "./codec.js";
import { MOVED, ownerLost, Unreachable } from "./errors.js";
import type { Session } from "./session.js";
import type { Tenancies } from "./tenancies.js";
import { Tenancy } from "./tenancy.js";
import {
  drain,
  type Head,
  messagesOf,
  NOT_READY,
  NOT_THE_OWNER,
  oneAhead,
  sendValues,
  TAKEN,
  valuesOf,
} from "./wire.js";

/** Host functions and claims must not see the async context of whichever call came first, or made the cluster. */
const OUTSIDE = new AsyncResource("workcell.cluster");

const CALLER_GONE = new DOMException("The call is over.", "AbortError");

/** In the place of a request, it asks whether the workspace has runs at work. */
export const IS_AT_WORK = Buffer.alloc(0);

export class Owner {
  readonly #tenancies: Tenancies;
  readonly #session: Session;
  readonly #serve: Serve;

  constructor(tenancies: Tenancies, session: Session, serve: Serve) {
    this.#tenancies = tenancies;
    this.#session = session;
    this.#serve = serve;
  }

  /** What only goes on with earlier work must not bring back a workspace that was deleted. */
  async find({ id, follows, tenure }: Omit<Call, "request">): ReturnType<Tenancies["find"]> {
    if ((follows || tenure !== undefined) && !(await this.#tenancies.exists(id))) {
      throw tenure === undefined
        ? codedError("ENOENT", "The workspace does not exist, or was deleted.")
        : ownerLost();
    }
    return await OUTSIDE.runInAsyncScope(() => this.#tenancies.find(id));
  }

  /** Begins the call, and gives its answers. Rejects with `Unreachable` if it has to be made elsewhere, or later. */
  async take(tenancy: Tenancy, call: Call, isAwaited = () => true): Promise<AsyncGenerator<unknown>> {
    if (call.tenure !== undefined && call.tenure !== tenancy.tenure) throw ownerLost();
    const mayJoin = call.continuesWork || (!call.startsWork && tenancy.hasRunsAtWork);
    if (this.#tenancies.isClosing && !mayJoin) await unlessAborted(tenancy.ended, call.signal);
    // A call that is not yet taken can still go to the node that has the workspace by now.
    if (this.#session.isLive && !tenancy.isCertain)
      await unlessAborted(
        tenancy.confirmed().catch(() => {}),
        call.signal,
      );
    if (tenancy.leaving.aborted) throw new Unreachable(MOVED);
    if (!tenancy.isCertain) throw new Unreachable("its owner has lost its session with the database");
    // It would undo what its caller has done since.
    if (!isAwaited()) throw new Unreachable("the call may have been held up on its way");
    call.signal?.throwIfAborted();
    const answers = this.#answer(tenancy, call);
    await answers.next();
    return answers;
  }

  /** Serves one stream of another node's. */
  async receive(stream: ServerHttp2Stream, isAwaited: () => boolean): Promise<void> {
    const gone = new AbortController();
    const leave = () => gone.abort(CALLER_GONE);
    stream.once("close", leave);
    const messages = oneAhead(messagesOf(stream), leave);
    let status = TAKEN;
    let answers: AsyncIterable<unknown>;
    try {
      const { hasUpload, ...head } = decode((await messages.next()).value) as Head;
      if (head.id === undefined) answers = answerOf(this.#tenancies.verify());
      else {
        const tenancy = await this.find(head);
        if (!(tenancy instanceof Tenancy)) throw new Unreachable(MOVED);
        const next = () => (gone.signal.aborted ? Promise.reject(CALLER_GONE) : messages.next());
        const upload = hasUpload ? (valuesOf({ next }, ownerLost) as AsyncIterable<Uint8Array>) : undefined;
        const call = { ...head, request: Buffer.from(head.request), upload, signal: gone.signal };
        answers = await this.take(tenancy, call, isAwaited);
      }
    } catch (error) {
      if (error instanceof Unreachable) status = error.cause === MOVED ? NOT_THE_OWNER : NOT_READY;
      answers = answerOf(Promise.reject(error));
    }
    if (stream.destroyed || stream.closed) return leave();
    stream.respond({ ":status": status });
    if (status === TAKEN) await sendValues(stream, answers);
    stream.end();
    leave();
    await drain(messages);
  }

  /** Its first step begins the work, and gives nothing. */
  async *#answer(
    tenancy: Tenancy,
    { request, upload, signal, follows = false }: Call,
  ): AsyncGenerator<unknown> {
    const letGo = this.#tenancies.hold(tenancy, follows);
    const over = new AbortController();
    let work: AsyncIterator<unknown> | undefined;
    // It does not wait for `finally`, which a caller that has stopped reading would never reach.
    const end = (reason: unknown = CALLER_GONE) => {
      if (over.signal.aborted) return;
      letGo();
      for (const unwatch of watches) unwatch();
      OUTSIDE.runInAsyncScope(() => {
        over.abort(reason);
        work?.return?.().catch(() => {});
      });
    };
    const watches = [signal, tenancy.leaving].flatMap((cause) =>
      cause ? watch(cause, () => end(cause.reason)) : [],
    );
    const begin = () =>
      request.length === 0
        ? answerOf(Promise.resolve(tenancy.hasRunsAtWork))
        : this.#serve(decode(request), { tenancy, upload, signal: over.signal });
    const nextStep = () =>
      OUTSIDE.runInAsyncScope(() => {
        over.signal.throwIfAborted();
        work ??= begin()[Symbol.asyncIterator]();
        return Promise.allSettled([work.next()]);
      });
    try {
      let step = nextStep();
      yield;
      for (let isFirst = true; ; isFirst = false) {
        const [outcome] = await unlessAborted(step, over.signal);
        if (outcome.status === "fulfilled" && outcome.value.done && !isFirst) return;
        // Only a read of an owner that has been replaced needs the fence, and later answers belong to the same read.
        if (isFirst || tenancy.isBehind) {
          await unlessAborted(tenancy.confirmed(), signal).finally(this.#tenancies.hold(tenancy, false));
        }
        if (outcome.status === "rejected") throw outcome.reason;
        if (outcome.value.done) return;
        yield outcome.value.value;
        step = nextStep();
      }
    } finally {
      end();
    }
  }
}

function answerOf(outcome: Promise<unknown>): AsyncIterable<unknown> {
  outcome.catch(() => {});
  return (async function* () {
    yield await outcome;
  })();
}
