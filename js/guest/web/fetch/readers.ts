// The members with which a `Request` and a `Response` give their body.

import { decodeUtf8 } from "../../shared/utf8.js";
import type { Headers } from "../headers.js";
import { type Body, forms, readAll } from "./body.js";
import { blobs, parseMediaType } from "./lazy.js";

export interface Message {
  headers: Headers;
  body: Body | undefined;
}

export function defineReaders<Owner>(
  Class: { prototype: Owner },
  messageOf: (owner: Owner) => Message,
): void {
  /** The caller must not change the result, or hand it to the guest, unless it asked for its own. */
  async function consume(owner: Owner, wantsOwn = false): Promise<Uint8Array> {
    const { body } = messageOf(owner);
    if (!body) return new Uint8Array(0);
    const feed = body.take();
    return body.bytes && !wantsOwn ? body.bytes : await readAll(feed);
  }

  async function readText(owner: Owner): Promise<string> {
    const text = decodeUtf8(await consume(owner));
    return text[0] === "\ufeff" ? text.slice(1) : text;
  }

  const typeOf = (owner: Owner) => messageOf(owner).headers.get("content-type");

  const members: ThisType<Owner> = {
    get body() {
      return messageOf(this as Owner).body?.stream ?? null;
    },
    get bodyUsed() {
      return messageOf(this as Owner).body?.isUsed ?? false;
    },
    async arrayBuffer() {
      return (await consume(this, true)).buffer;
    },
    async blob() {
      return blobs().blobOver(await consume(this), parseMediaType(typeOf(this))?.toString());
    },
    bytes() {
      return consume(this, true);
    },
    async formData() {
      return forms().decodeForm(await consume(this), typeOf(this));
    },
    async json(): Promise<unknown> {
      return JSON.parse(await readText(this));
    },
    text() {
      return readText(this);
    },
  };
  Object.defineProperties(Class.prototype, Object.getOwnPropertyDescriptors(members));
}
