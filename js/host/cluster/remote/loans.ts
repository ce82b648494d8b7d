// Streams and functions stay with the caller. The owner asks in notes, and is answered in the call's upload.

import { unlessAborted } from "../../workspace/runs/abort.js";
import type { Visit } from "../calls.js";
import { ownerLost } from "../errors.js";
import type { Note, Request } from "./requests.js";

type Reply = { turn: number } & PromiseSettledResult<unknown>;
type Callbacks = Record<string, (...args: unknown[]) => unknown>;

export interface Lender {
  upload: AsyncIterable<unknown>;
  hear(note: Note): void;
  /** The call is over. */
  end(): void;
}

export class Mailbox<Letter> {
  #letters: Letter[] = [];
  #wake = () => {};

  put(letter: Letter): void {
    this.#letters.push(letter);
    this.#wake();
  }

  /** Gives the letters that come before `work` settles, and then settles as that has. */
  async *until<Result>(work: Promise<Result>): AsyncGenerator<Letter, Result> {
    let isSettled = false;
    const settle = () => {
      isSettled = true;
      this.#wake();
    };
    work.then(settle, settle);
    while (!isSettled || this.#letters.length > 0) {
      if (this.#letters.length > 0) yield* this.#letters.splice(0);
      else await new Promise<void>((wake) => (this.#wake = wake));
    }
    return await work;
  }
}

/** Reads nothing until the owner asks. From then on, only the link's window limits how far it reads ahead. */
export class StreamLender implements Lender {
  wasAsked = false;
  /** What reading has thrown, which the caller should get as it is. */
  failure: { error: unknown } | undefined;
  readonly upload: AsyncIterable<unknown>;
  #isOver = false;
  #begin = () => {};

  constructor(next: () => Promise<{ done?: boolean; value?: unknown }>) {
    this.upload = this.#chunks(next, new Promise((begin) => (this.#begin = begin)));
  }

  hear(): void {
    this.wasAsked = true;
    this.#begin();
  }

  end(): void {
    this.#isOver = true;
    this.#begin();
  }

  async *#chunks(next: () => Promise<{ done?: boolean; value?: unknown }>, begun: Promise<void>) {
    await begun;
    while (!this.#isOver) {
      const { done, value } = await next().catch((error) => {
        this.failure = { error };
        throw error;
      });
      if (!done) yield value;
      else if (!this.#isOver) return;
    }
    // An end would pass for that of the content.
    throw ownerLost();
  }
}

export function functionLender(callbacks: Callbacks): Lender {
  const replies = new Mailbox<Reply>();
  let end = () => {};
  return {
    upload: replies.until(new Promise<void>((resolve) => (end = resolve))),
    end,
    async hear(note) {
      if (note.wants !== "call") return;
      const call = async () => await callbacks[note.name]?.(...note.args);
      const [outcome] = await Promise.allSettled([call()]);
      replies.put({ turn: note.turn, ...outcome });
    },
  };
}

/** Puts a stand-in for each loan into the request's arguments. */
export function borrow({ args, loans = [] }: Request, visit: Visit, notes: Mailbox<Note>): void {
  let call: ReturnType<typeof borrowedFunctions> | undefined;
  for (const { at, name, kind } of loans) {
    let value: unknown = visit.signal;
    if (kind === "function") {
      call ??= borrowedFunctions(visit, notes);
      value = call.bind(undefined, name as string);
    } else if (kind !== "signal") value = borrowedStream(visit, notes);
    if (kind === "locked stream") (value as ReadableStream).getReader();
    if (name === undefined) args[at] = value;
    else Object.assign(args[at] as object, { [name]: value });
  }
}

function borrowedStream({ upload, signal }: Visit, notes: Mailbox<Note>): ReadableStream {
  let chunks: AsyncIterator<unknown> | undefined;
  const pull = async (controller: ReadableStreamDefaultController) => {
    if (!chunks) notes.put({ wants: "stream" });
    chunks ??= (upload as AsyncIterable<unknown>)[Symbol.asyncIterator]();
    const { done, value } = await unlessAborted(chunks.next(), signal);
    if (done) controller.close();
    else controller.enqueue(value);
  };
  return new ReadableStream({ pull }, { highWaterMark: 0 });
}

function borrowedFunctions({ upload, signal }: Visit, notes: Mailbox<Note>) {
  const waiting = new Map<number, (reply: Reply) => void>();
  let turns = 0;
  const listen = async () => {
    for await (const reply of upload as AsyncIterable<Reply>) {
      waiting.get(reply.turn)?.(reply);
      waiting.delete(reply.turn);
    }
  };
  // A broken upload ends the call, and so aborts `signal`.
  listen().catch(() => {});
  return (name: string, ...args: unknown[]) => {
    const turn = turns++;
    notes.put({ wants: "call", name, args, turn });
    const answered = unlessAborted(new Promise<Reply>((settle) => waiting.set(turn, settle)), signal);
    const result = answered.then((reply) =>
      reply.status === "fulfilled" ? reply.value : Promise.reject(reply.reason),
    );
    // Nobody waits for one that only reports progress.
    result.catch(() => {});
    return result;
  };
}
