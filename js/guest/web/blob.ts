import { load } from "../core/index.js";
import { bytesOf, concat, relativeIndex, view } from "../shared/bytes.js";
import { declareKind } from "../shared/cloneable.js";
import { defineInterface, PlatformObject, requireArguments } from "../shared/interface.js";
import { decodeUtf8, encodeUtf8 } from "../shared/utf8.js";
import { errors } from "../shared/validate.js";
import type { ReadableStream } from "./streams.js";

export interface BlobOptions {
  type?: string;
  endings?: "transparent" | "native";
}

const STREAM_CHUNK_BYTES = 1 << 16;

/** What `URL.createObjectURL` has named. */
export const objectUrls = new Map<string, Blob>();

function typeOf(given: unknown = ""): string {
  const type = `${given}`;
  return /^[ -~]*$/.test(type) ? type.toLowerCase() : "";
}

function joinParts(parts: Iterable<unknown>, endings: string): Uint8Array {
  const pieces = Array.from(parts, (part) => {
    if (isBlob(part)) return contentsOf(part);
    const bytes = bytesOf(part);
    if (bytes) return bytes;
    return encodeUtf8(endings === "native" ? `${part}`.replaceAll("\r\n", "\n") : `${part}`);
  });
  return concat(pieces);
}

export let isBlob: (value: unknown) => value is Blob;

/** A blob's own bytes, which the caller must neither change nor hand to a guest. */
export let contentsOf: (blob: Blob) => Uint8Array;

/** A blob over bytes that nobody will change, without a copy. */
export let blobOver: (bytes: Uint8Array, type?: string) => Blob;

export class Blob extends PlatformObject {
  #bytes: Uint8Array;
  readonly #type: string;

  static {
    isBlob = (value) => typeof value === "object" && value !== null && #bytes in value;
    contentsOf = (blob) => blob.#bytes;
    blobOver = (bytes, type) => {
      const blob = new Blob([], { type });
      blob.#bytes = bytes;
      return blob;
    };
  }

  constructor(parts: Iterable<unknown> = [], options?: BlobOptions | null) {
    if (typeof parts !== "object" || typeof parts?.[Symbol.iterator] !== "function") {
      throw errors().invalidArgType("sources", "a sequence", parts);
    }
    if (options !== undefined && typeof options !== "object" && typeof options !== "function") {
      throw errors().invalidArgType("options", "a dictionary", options);
    }
    const { endings = "transparent", type } = options ?? {};
    if (`${endings}` !== "transparent" && `${endings}` !== "native") {
      throw errors().invalidArgValue("options.endings", endings);
    }
    super();
    this.#bytes = joinParts(parts, `${endings}`);
    this.#type = typeOf(type);
  }

  get size(): number {
    return this.#bytes.length;
  }

  get type(): string {
    return this.#type;
  }

  slice(start = 0, end: number = this.#bytes.length, type?: string): Blob {
    const from = relativeIndex(start, this.#bytes.length);
    return blobOver(view(this.#bytes, from, Math.max(relativeIndex(end, this.#bytes.length), from)), type);
  }

  async arrayBuffer(): Promise<ArrayBuffer> {
    return new Uint8Array(this.#bytes).buffer;
  }

  async bytes(): Promise<Uint8Array> {
    return new Uint8Array(this.#bytes);
  }

  async text(): Promise<string> {
    const text = decodeUtf8(this.#bytes);
    return text[0] === "\ufeff" ? text.slice(1) : text;
  }

  stream(): ReadableStream<Uint8Array> {
    const { ReadableStream } = load<typeof import("./streams.js")>("web/streams");
    const bytes = this.#bytes;
    let offset = 0;
    return new ReadableStream({
      type: "bytes",
      pull(controller) {
        const end = Math.min(offset + STREAM_CHUNK_BYTES, bytes.length);
        if (end > offset) controller.enqueue(new Uint8Array(view(bytes, offset, end)));
        offset = end;
        if (end < bytes.length) return;
        controller.close();
        controller.byobRequest?.respond(0);
      },
    });
  }
}

defineInterface(Blob, "Blob", ["size", "type"]);

export let isFile: (value: unknown) => value is File;

export class File extends Blob {
  readonly #name: string;
  readonly #lastModified: number;

  static {
    isFile = (value) => typeof value === "object" && value !== null && #name in value;
  }

  constructor(
    ...args: [parts: Iterable<unknown>, name: string, options?: BlobOptions & { lastModified?: number }]
  ) {
    requireArguments(args, "fileBits", "fileName");
    super(args[0], args[2]);
    const { lastModified = Date.now() } = args[2] ?? {};
    this.#name = `${args[1]}`.toWellFormed();
    this.#lastModified = +lastModified || 0;
  }

  get name(): string {
    return this.#name;
  }

  get lastModified(): number {
    return this.#lastModified;
  }
}

defineInterface(File, "File", ["size", "type", "name", "lastModified"]);

/** A view is cloned with its whole buffer, so a slice is copied out first. */
function ownBytesOf(blob: Blob): Uint8Array {
  const bytes = contentsOf(blob);
  return bytes.length === bytes.buffer.byteLength ? bytes : new Uint8Array(bytes);
}

declareKind({
  name: "Blob",
  unit: "web/blob",
  is: isBlob,
  clone: (blob) => ({ bytes: ownBytesOf(blob), type: blob.type }),
  revive: ({ bytes, type }) => blobOver(bytes, type),
});

declareKind({
  name: "File",
  unit: "web/blob",
  is: isFile,
  clone: (file) => ({
    bytes: ownBytesOf(file),
    name: file.name,
    type: file.type,
    lastModified: file.lastModified,
  }),
  revive: ({ bytes, name, ...options }) => new File([bytes], name, options),
});
