// The headers of `egress.credentials`. The gate has only the URLs, and asks for the headers of one request at a
// time: see native/gate/src/fetch/credentials.rs. No message made here may hold a value.

import { isPlainObject } from "../../../shared/plain-data.js";
import type { Run as NativeRun, Notice } from "../../native/generated.js";
import type { CredentialRequest, FetchCredential } from "./types.js";

const NAME = /^[\w!#$%&'*+.^`|~-]+$/;
const VALUE = /^[\t\x20-\x7e\x80-\xff]*$/;

/** The request itself decides these. */
const RESERVED = /^(host|content-length|connection|transfer-encoding|upgrade|keep-alive|expect)$/;

/** Each name followed by its value, or else what completes "must". */
type Fields = string[] | { rule: string };

/** A closure, so that nothing which inspects the settings finds a value. */
export type HeaderSource = (request: CredentialRequest) => Promise<Fields>;

function fieldsOf(headers: unknown): Fields {
  const isHeaders = Object.prototype.toString.call(headers) === "[object Headers]";
  if (!isHeaders && !isPlainObject(headers)) return { rule: "be an object, or a function that gives one" };
  const fields = new Map<string, string>();
  for (const [given, value] of isHeaders ? (headers as Headers) : Object.entries(headers as object)) {
    // An invalid name may be a whole header, value and all.
    if (!NAME.test(given)) return { rule: "have only valid header names" };
    const name = given.toLowerCase();
    if (RESERVED.test(name)) return { rule: `not set "${given}"` };
    if (fields.has(name)) return { rule: `not have "${given}" twice` };
    if (typeof value !== "string") return { rule: `have a string for "${given}"` };
    if (!VALUE.test(value)) {
      return { rule: `have no line break, control character or character beyond Latin-1 in "${given}"` };
    }
    fields.set(name, value);
  }
  return [...fields].flat();
}

/** An object is checked and copied now, and what a function gives is checked each time. */
export function headerSource(
  headers: FetchCredential["headers"],
  refuse: (rule: string) => Error,
): HeaderSource {
  if (typeof headers === "function") return async (request) => fieldsOf(await headers(request));
  const fields = fieldsOf(headers);
  if (!Array.isArray(fields)) throw refuse(fields.rule);
  return async () => fields;
}

/** Answers the gate. The function that it returns is for when the gate has stopped waiting. */
export function supplyCredential(
  run: NativeRun,
  sources: HeaderSource[],
  { call, index, method, url }: Extract<Notice, { kind: "fetchCredential" }>,
): () => void {
  let abort: AbortController | undefined = new AbortController();
  const answer = (fields: Fields | undefined) => {
    if (abort?.signal.aborted) return;
    abort = undefined;
    if (Array.isArray(fields)) run.fetchCredential(call, fields);
    else run.fetchFailed(call, `the application's function ${fields ? "gave invalid headers" : "threw"}`);
  };
  sources[index]?.({ method, url, signal: abort.signal }).then(answer, () => answer(undefined));
  return () => abort?.abort();
}
