// What the rarer options of a request do.

import { op } from "../../core/index.js";
import type { Headers } from "../headers.js";
import type { RequestState } from "../request.js";
import { Body, readAll } from "./body.js";
import { networkError } from "./exchange.js";
import { parseUrl } from "./lazy.js";

/** From the strongest down. */
const HASHES = ["sha512", "sha384", "sha256"];

function referrerFor({ referrer, referrerPolicy, url }: RequestState): string | undefined {
  if (!referrer.startsWith("http")) return undefined;
  const [from, to] = [parseUrl(referrer), parseUrl(url)];
  const [origin, whole] = [`${from.origin}/`, from.origin + from.pathname + from.search];
  const isSameOrigin = from.origin === to.origin;
  const isDowngrade = from.protocol === "https:" && to.protocol !== "https:";
  const strictOrigin = isDowngrade ? undefined : origin;
  const byPolicy: Record<string, string | undefined> = {
    "no-referrer": undefined,
    "no-referrer-when-downgrade": isDowngrade ? undefined : whole,
    "same-origin": isSameOrigin ? whole : undefined,
    origin,
    "strict-origin": strictOrigin,
    "origin-when-cross-origin": isSameOrigin ? whole : origin,
    "strict-origin-when-cross-origin": isSameOrigin ? whole : strictOrigin,
    "unsafe-url": whole,
  };
  return byPolicy[referrerPolicy || "strict-origin-when-cross-origin"];
}

/** The headers that `cache` and `referrer` stand for. */
export function addOptionHeaders(request: RequestState, headers: Headers): void {
  const add = (name: string, value: string | undefined) => {
    if (value !== undefined && !headers.has(name)) headers.set(name, value);
  };
  add("referer", referrerFor(request));
  if (request.cache === "no-cache") add("cache-control", "max-age=0");
  if (request.cache === "no-store" || request.cache === "reload") {
    add("pragma", "no-cache");
    add("cache-control", "no-cache");
  }
}

/** Gives the same body again, once all of it has arrived and matches. */
export async function verifyIntegrity(body: Body | undefined, integrity: string): Promise<Body> {
  if (!body) throw networkError(new Error("integrity cannot be checked without a body"));
  const bytes = await readAll(body.take());
  const claims = [...integrity.matchAll(/(?:^|\s)(sha\d+)-([\w+/-]*)/gi)];
  const claimsOf = (hash: string) => claims.filter((claim) => claim[1]?.toLowerCase() === hash);
  const hash = HASHES.find((name) => claimsOf(name).length > 0);
  if (hash) {
    const digest = op<Uint8Array>("crypto.digest", hash, undefined, [bytes], Number(hash.slice(3)) / 8);
    const actual = op<string>("codec.toBase64", digest).replaceAll("=", "");
    const isMatch = claimsOf(hash).some(
      (claim) => claim[2]?.replaceAll("-", "+").replaceAll("_", "/") === actual,
    );
    if (!isMatch) throw networkError(new Error("integrity mismatch"));
  }
  return new Body({ bytes });
}
