// Signs requests, sends them, and tries again where AWS says to.

import { subtle } from "node:crypto";
import http, { type IncomingHttpHeaders, type IncomingMessage } from "node:http";
import https from "node:https";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { AwsV4Signer } from "aws4fetch";
import { toBytes } from "../../base/bytes.js";
import { codedError } from "../../base/errors.js";
import { connectionError, refusal, type S3Error } from "./errors.js";
import { corrected, type Query, type Route, routeTo } from "./route.js";
import type { S3Settings } from "./settings.js";
import { elements } from "./xml.js";

export interface S3Request {
  /** Completes "S3 could not", in an error. */
  action: string;
  method: "GET" | "PUT" | "POST" | "DELETE";
  /** Absent for a request about the bucket itself. */
  key?: string;
  query?: Query;
  headers?: Record<string, string>;
  body?: Uint8Array | string;
  signal?: AbortSignal | undefined;
}

export const MAX_ATTEMPTS = 3;
const MAX_CORRECTIONS = 3;
const SILENCE_MS = 300_000;

const PASSING_STATUSES = [408, 429, 500, 502, 503, 504];
const THROTTLED = /^(SlowDown|Throttling|RequestThrottled|RequestLimitExceeded|TooManyRequests)/;
const PASSING_REASONS = /^(RequestTimeout|InternalError|PriorRequestNotComplete|OperationAborted)/;

/** A failure that the same request may not meet again. */
class Passing {
  readonly error: S3Error;

  constructor(error: S3Error) {
    this.error = error;
  }
}

export async function presignedUrl(s3: S3Settings, key: string, seconds: number, now: number) {
  const route = routeTo(s3, key, { "X-Amz-Expires": seconds });
  return (await sign(s3, route, now, { signQuery: true })).url.href;
}

/** A successful response, whose body is still to be read. */
export function open(s3: S3Settings, request: S3Request): Promise<IncomingMessage> {
  return withRetries(request, () => sendRouted(s3, request));
}

/** A whole answer. `xml` is the inside of its `root` element, which it must have if one is named. */
export function send(
  s3: S3Settings,
  request: S3Request,
  root?: string,
): Promise<{ headers: IncomingHttpHeaders; xml: string }> {
  return withRetries(request, async () => {
    const response = await sendRouted(s3, request);
    const body = await text(response).catch((cause: unknown) => {
      throw new Passing(connectionError(request.action, cause));
    });
    // S3 sends its status before slow work is done, so the body of a 200 can report a failure, or break off.
    const hasFailed = /<Error[\s>]/.test(body);
    const xml = root ? elements(body, root)[0] : hasFailed ? undefined : "";
    if (xml !== undefined) return { headers: response.headers, xml };
    const error = refusal(request.action, response.statusCode ?? 0, body);
    const isCutShort = body.includes(`<${root}`) || /^\s*(<\?xml[^>]*>\s*)?$/.test(body);
    throw hasFailed || isCutShort ? new Passing(error) : error;
  });
}

/** Waits longer after each failure, and by a random amount, so that clients do not come back together. */
export function backOff(failures: number, { reason = "", status }: S3Error, signal?: AbortSignal) {
  const base = THROTTLED.test(reason) || status === 429 ? 500 : 100;
  return sleep(base * 2 ** (failures - 1) * (0.5 + Math.random()), undefined, { signal });
}

async function withRetries<Result>({ signal }: S3Request, attempt: () => Promise<Result>): Promise<Result> {
  for (let attempts = 1; ; attempts++) {
    try {
      return await attempt();
    } catch (failure) {
      if (!(failure instanceof Passing)) throw failure;
      if (attempts === MAX_ATTEMPTS || signal?.aborted) throw failure.error;
      await backOff(attempts, failure.error, signal);
    }
  }
}

async function sendRouted(s3: S3Settings, request: S3Request): Promise<IncomingMessage> {
  let route = routeTo(s3, request.key, request.query);
  for (let corrections = 0; ; corrections++) {
    const response = await sendOnce(s3, request, route);
    const { statusCode: status = 0, headers } = response;
    if (status < 300) return response;
    const xml = await text(response).catch(() => "");
    const next = corrections < MAX_CORRECTIONS && corrected(route, { status, headers, xml }, s3.corrections);
    if (!next) {
      const error = refusal(request.action, status, xml);
      const { reason = "" } = error;
      const mayPass =
        PASSING_STATUSES.includes(status) || THROTTLED.test(reason) || PASSING_REASONS.test(reason);
      throw mayPass ? new Passing(error) : error;
    }
    route = next;
  }
}

/** Not `fetch`, which would decode an object that has a Content-Encoding. */
async function sendOnce(s3: S3Settings, request: S3Request, route: Route): Promise<IncomingMessage> {
  const { action, method, body, signal } = request;
  // With the body's hash signed, the service refuses an upload that was damaged on its way.
  const hash = Buffer.from(await subtle.digest("SHA-256", toBytes(body ?? ""))).toString("hex");
  const signed = await sign(s3, route, Date.now(), {
    method,
    headers: { ...request.headers, "x-amz-content-sha256": hash },
  });
  // It is left unsigned, because proxies rewrite it.
  const headers = { ...Object.fromEntries(signed.headers), "accept-encoding": "identity" };
  const client = route.url.protocol === "https:" ? https : http;
  return new Promise((resolve, reject) => {
    const outgoing = client.request(signed.url, { method, headers, signal, timeout: SILENCE_MS }, resolve);
    outgoing.on("timeout", () => outgoing.destroy(codedError("ETIMEDOUT", "The service went silent.")));
    outgoing.on("error", (cause) => reject(new Passing(connectionError(action, cause))));
    outgoing.end(body);
  });
}

async function sign(
  s3: S3Settings,
  { url, region, clockOffsetMs }: Route,
  now: number,
  options: { method?: string; headers?: Record<string, string>; signQuery?: boolean },
) {
  const datetime = new Date(now + clockOffsetMs).toISOString().replace(/[:-]|\.\d+/g, "");
  const signing = { ...(await s3.credentials()), service: s3.service, region, datetime };
  return new AwsV4Signer({ ...signing, ...options, url: url.href }).sign();
}
