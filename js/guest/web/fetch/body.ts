// The body of a `Request` or a `Response`. It becomes a web stream only if someone asks for one.

import { load } from "../../core/index.js";
import { bytesOf, concat, isUint8Array, view } from "../../shared/bytes.js";
import { encodeUtf8 } from "../../shared/utf8.js";
import type { Headers } from "../headers.js";
import type { ReadableStream as Stream } from "../streams.js";
import { isObject } from "./idl.js";
import { blobs, streams } from "./lazy.js";

export const CHUNK_BYTES = 1 << 16;

/** Bytes on demand, one read at a time. */
export interface Feed {
  /** `undefined` at the end. */
  read(): Promise<Uint8Array | undefined>;
  cancel(reason?: unknown): void;
}

export const forms = () => load<typeof import("./forms.js")>("web/fetch/forms");

export function ignore(): void {}

function feedOfBytes(bytes: Uint8Array): Feed {
  let offset = 0;
  return {
    async read() {
      const start = offset;
      offset = Math.min(start + CHUNK_BYTES, bytes.length);
      return offset > start ? view(bytes, start, offset) : undefined;
    },
    cancel: ignore,
  };
}

/** `chunkOf` sees each value first. */
function feedOfSteps(
  step: () => Promise<{ done?: boolean; value?: unknown }>,
  stop: (reason: unknown) => Promise<unknown> | undefined,
  chunkOf: (value: unknown) => unknown = (value) => value,
): Feed {
  return {
    async read() {
      const { done, value } = await step();
      if (done) return undefined;
      const chunk = chunkOf(value);
      if (isUint8Array(chunk)) return chunk;
      throw new TypeError("Received non-Uint8Array chunk");
    },
    async cancel(reason) {
      try {
        await stop(reason);
      } catch {
        // Whoever cancels has no more interest in the source.
      }
    },
  };
}

function feedOfStream(stream: Stream): Feed {
  const reader = stream.getReader();
  return feedOfSteps(
    () => reader.read(),
    (reason) => reader.cancel(reason),
  );
}

function feedOfIterable(iterable: AsyncIterable<unknown>): Feed {
  const iterator = iterable[Symbol.asyncIterator]();
  const chunkOf = (value: unknown) => (typeof value === "string" ? encodeUtf8(value) : bytesOf(value));
  return feedOfSteps(
    () => iterator.next(),
    (reason) => iterator.return?.(reason),
    chunkOf,
  );
}

function streamOf(feed: Feed): Stream {
  return new (streams().ReadableStream)({
    type: "bytes",
    async pull(controller) {
      let chunk = await feed.read();
      while (chunk?.length === 0) chunk = await feed.read();
      // The stream takes the buffer away, and it may be someone else's.
      if (chunk) return controller.enqueue(new Uint8Array(chunk));
      controller.close();
      controller.byobRequest?.respond(0);
    },
    cancel: (reason) => feed.cancel(reason),
  });
}

/** The result has a buffer of its own. */
export async function readAll(feed: Feed): Promise<Uint8Array<ArrayBuffer>> {
  const chunks: Uint8Array[] = [];
  for (let chunk = await feed.read(); chunk; chunk = await feed.read()) chunks.push(chunk);
  return concat(chunks);
}

export class Body {
  /** All of it, if that is known from the start, and then it can be sent again. It never changes. */
  readonly bytes: Uint8Array | undefined;
  readonly #feed: Feed | undefined;
  #stream: Stream | undefined;
  #isTaken = false;

  constructor(content: { bytes: Uint8Array } | { feed: Feed } | { stream: Stream }) {
    const { bytes, feed, stream } = content as { bytes?: Uint8Array; feed?: Feed; stream?: Stream };
    this.bytes = bytes;
    this.#feed = bytes ? feedOfBytes(bytes) : feed;
    this.#stream = stream;
  }

  get stream(): Stream {
    if (!this.#stream) {
      this.#stream = streamOf(this.#feed as Feed);
      if (this.#isTaken) this.#stream.getReader();
    }
    return this.#stream;
  }

  get isUsed(): boolean {
    return this.#isTaken || (this.#stream !== undefined && streams().isDisturbed(this.#stream));
  }

  assertUsable(): void {
    if (this.isUsed || this.#stream?.locked)
      throw new TypeError("Body is unusable: Body has already been read");
  }

  take(): Feed {
    this.assertUsable();
    this.#isTaken = true;
    return this.#stream ? feedOfStream(this.#stream) : (this.#feed as Feed);
  }

  /** Hands the content to a new body, and leaves this one used. */
  move(): Body {
    const feed = this.take();
    return new Body(this.bytes ? { bytes: this.bytes } : { feed });
  }

  clone(): Body {
    this.assertUsable();
    if (this.bytes) return new Body({ bytes: this.bytes });
    const [kept, given] = this.stream.tee();
    this.#stream = kept;
    return new Body({ stream: given });
  }
}

/** The tag tells the classes apart without loading those that the guest has not used. */
function contentOf(init: unknown): [content: Uint8Array | Body, type?: string] {
  const bytes = bytesOf(init);
  if (bytes) return [new Uint8Array(bytes)];
  const tag = isObject(init) ? Reflect.get(init, Symbol.toStringTag) : undefined;
  if (tag === "URLSearchParams")
    return [encodeUtf8(`${init}`), "application/x-www-form-urlencoded;charset=UTF-8"];
  if (tag === "FormData") return forms().encodeForm(init as never);
  if ((tag === "Blob" || tag === "File") && blobs().isBlob(init))
    return [blobs().contentsOf(init as never), (init as { type: string }).type];
  if (tag === "ReadableStream") {
    const body = new Body({ stream: init as Stream });
    body.assertUsable();
    return [body];
  }
  if (isObject(init) && Symbol.asyncIterator in init) {
    return [new Body({ feed: feedOfIterable(init as AsyncIterable<unknown>) })];
  }
  return [encodeUtf8(`${init}`), "text/plain;charset=UTF-8"];
}

/** Also sets the `content-type` that goes with it, unless there is one. */
export function extractBody(init: unknown, headers: Headers): Body {
  const [content, type] = contentOf(init);
  if (type && !headers.has("content-type")) headers.set("content-type", type);
  return content instanceof Body ? content : new Body({ bytes: content });
}
