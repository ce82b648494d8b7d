// Takes each call to its workspace's owner, in order, and tries again only what is safe to.

import { once } from "node:events";
import { constants } from "node:http2";
import { codeOf } from "../base/errors.js";
import { unlessAborted } from "../workspace/runs/abort.js";
import type { Call } from "./calls.js";
import { pause } from "./database.js";
import { clusterClosed, MOVED, ownerLost, Unreachable, unavailable } from "./errors.js";
import type { Settings } from "./options.js";
import type { Owner } from "./owner.js";
import type { Peer, Session } from "./session.js";
import type { Tenancies } from "./tenancies.js";
import { Tenancy } from "./tenancy.js";
import type { Transport } from "./transport.js";
import { framed, type Head, messagesOf, sendValues, TAKEN, valuesOf } from "./wire.js";

const KNOWN_OWNERS = 10_000;

export interface Network {
  settings: Settings;
  session: Session;
  tenancies: Tenancies;
  owner: Owner;
  transport: Transport;
}

export class Router {
  /** How many calls have yet to get their first answer. */
  unanswered = 0;
  refusesNewCalls = false;
  /** Those that have not been delivered fail too. */
  isClosed = false;
  readonly #network: Network;
  /** For each id in use, when its latest call will have been taken. */
  readonly #turns = new Map<string, Promise<unknown>>();
  readonly #owners = new Map<string, Peer>();

  constructor(network: Network) {
    this.#network = network;
  }

  /** Takes its turn at once. Gives the first answer, and the rest, which the caller must read or end. */
  async call(call: Call): Promise<{ first: unknown; rest: AsyncGenerator<unknown> }> {
    if (this.refusesNewCalls && !call.continuesWork) throw clusterClosed();
    this.unanswered++;
    let deadline = performance.now() + this.#network.settings.patienceMs;
    try {
      for (let taken = this.#inTurn(call, deadline); ; taken = this.#deliver(call, deadline)) {
        try {
          const rest = await taken;
          return { first: (await rest.next()).value, rest };
        } catch (error) {
          if (!call.onlyReads || call.tenure !== undefined || codeOf(error) !== "ERR_OWNER_LOST") throw error;
          if (call.follows) deadline = performance.now() + this.#network.settings.patienceMs;
          else if (performance.now() > deadline) throw unavailable(error);
        }
      }
    } finally {
      this.unanswered--;
    }
  }

  /** Has that node look for the workspaces that it has lost. */
  async askToVerify(peer: Peer): Promise<void> {
    for await (const _ of await this.#forward(peer, { request: Buffer.alloc(0) } as Call));
  }

  /** Breaks the calls to nodes that have lost their locks. A frozen one would answer none of them. */
  async dropDeadPeers(): Promise<void> {
    const { transport, session } = this.#network;
    const linked = transport.linkedNodes;
    if (linked.length === 0) return;
    const live = await session.liveNodes();
    for (const node of linked) if (!live.some(({ id }) => id === node)) transport.drop(node);
  }

  #inTurn(call: Call, deadline: number): Promise<AsyncGenerator<unknown>> {
    if (call.continuesWork) return this.#deliver(call, deadline);
    const { id, signal } = call;
    const earlier = this.#turns.get(id);
    // Those before it have had their own patience, unless they were waiting for an owner that was at work.
    const deliver = (failed?: unknown) =>
      this.#deliver(call, failed ? deadline : performance.now() + this.#network.settings.patienceMs);
    const taken = earlier ? earlier.then(deliver) : deliver();
    const turn = taken.then(
      () => false,
      (error) => codeOf(error) === "ERR_CLUSTER_UNAVAILABLE",
    );
    this.#turns.set(id, turn);
    void turn.then(() => this.#turns.get(id) === turn && this.#turns.delete(id));
    return unlessAborted(taken, signal);
  }

  async #deliver(call: Call, deadline: number): Promise<AsyncGenerator<unknown>> {
    const { owner } = this.#network;
    for (let tries = 0; ; tries++) {
      call.signal?.throwIfAborted();
      if (this.isClosed) throw clusterClosed();
      const began = performance.now();
      try {
        const place = await this.#locate(call.id);
        return await (place instanceof Tenancy ? owner.take(place, call) : this.#forward(place, call));
      } catch (error) {
        this.#owners.delete(call.id);
        if (!(error instanceof Unreachable)) throw error;
        // The time for which an owner has held the call is not time in which none was reached.
        if (error.cause === MOVED) deadline += performance.now() - began;
        if (performance.now() > deadline) throw unavailable(error.cause);
      }
      if (tries > 0) await pause();
    }
  }

  async #locate(id: string): Promise<Tenancy | Peer> {
    const { owner, session, tenancies } = this.#network;
    const known = !tenancies.get(id) && this.#owners.get(id);
    if (known) return known;
    const found = await owner.find(id);
    if (found instanceof Tenancy) return found;
    // A node that is closing claims nothing, so it has another do that.
    const others = found
      ? [found]
      : (await session.liveNodes()).filter((node) => !node.is_closing && node.id !== session.id);
    const peer = others[Math.floor(Math.random() * others.length)];
    if (!peer) throw new Unreachable("this node is closing, and there is no other");
    const [oldest] = this.#owners.keys();
    if (oldest && this.#owners.size >= KNOWN_OWNERS) this.#owners.delete(oldest);
    this.#owners.set(id, peer);
    return peer;
  }

  async #forward(peer: Peer, { upload, signal, ...call }: Call): Promise<AsyncGenerator<unknown>> {
    const stream = await this.#network.transport.open(peer);
    const cancel = () => stream.destroy();
    signal?.addEventListener("abort", cancel);
    if (signal?.aborted) cancel();
    const closed = new Promise<[]>((resolve) => stream.once("close", () => resolve([])));
    void closed.then(() => signal?.removeEventListener("abort", cancel));
    const head: Head = { ...call, hasUpload: upload !== undefined };
    if (upload) stream.write(framed(head));
    else stream.end(framed(head));
    const [headers] = await Promise.race([once(stream, "response").catch(() => closed), closed]);
    const broken = (cause?: unknown) => (signal?.aborted ? signal.reason : ownerLost(cause));
    if (!headers && stream.rstCode !== constants.NGHTTP2_REFUSED_STREAM) throw broken();
    if (headers?.[":status"] !== TAKEN) {
      cancel();
      throw new Unreachable(MOVED);
    }
    if (upload) void sendValues(stream, upload);
    return (async function* () {
      try {
        yield* valuesOf(messagesOf(stream), broken);
      } finally {
        cancel();
      }
    })();
  }
}
