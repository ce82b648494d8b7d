import { subtle } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { AwsV4Signer } from "aws4fetch";
import { toBytes } from "../../base/bytes.js";
import { type CodedError, codedError } from "../../base/errors.js";
import { encodeKey, percentEncode } from "../keys.js";
import type { S3Settings } from "./settings.js";
import { elements, textOf } from "./xml.js";

export interface S3Request {
  /** Completes "S3 could not", in an error. */
  action: string;
  method: "GET" | "PUT" | "POST" | "DELETE";
  /** Absent for a request about the bucket itself. */
  key?: string;
  query?: Record<string, string | number | undefined>;
  headers?: Record<string, string>;
  body?: Uint8Array | string;
  signal?: AbortSignal | undefined;
}

/** `status` and `reason` are what the service answered, if it did. */
export type S3Error = CodedError & { status?: number; reason?: string };

const RETRY_DELAYS_MS = [100, 400];

export function s3Error(action: string, why: string, details?: object): S3Error {
  return Object.assign(codedError("ERR_S3", `S3 could not ${action}: ${why}.`), details);
}

export async function presignedUrl(
  s3: S3Settings,
  key: string,
  seconds: number,
  from: Date,
): Promise<string> {
  const url = urlOf(s3, key, { "X-Amz-Expires": seconds });
  const datetime = from.toISOString().replace(/[:-]|\.\d+/g, "");
  return (await new AwsV4Signer({ ...s3.signing, url, datetime, signQuery: true }).sign()).url.href;
}

/** Gives a successful response, and tries again after a failure that may pass. */
export async function send(s3: S3Settings, request: S3Request): Promise<Response> {
  for (const delay of RETRY_DELAYS_MS) {
    try {
      return await sendOnce(s3, request);
    } catch (error) {
      const { status = 500 } = error as S3Error;
      if ((status < 500 && status !== 429) || request.signal?.aborted) throw error;
    }
    await sleep(delay);
  }
  return sendOnce(s3, request);
}

/** The inside of the answer's `root` element. S3 reports some failures in the body of a 200. */
export async function sendForXml(s3: S3Settings, request: S3Request, root: string): Promise<string> {
  const response = await send(s3, request);
  const xml = await response.text().catch((cause: unknown) => {
    throw connectionError(request.action, cause);
  });
  const [result] = elements(xml, root);
  if (result === undefined) throw refusal(request.action, response.status, xml);
  return result;
}

async function sendOnce(s3: S3Settings, request: S3Request): Promise<Response> {
  const { action, method, key, query, body, signal } = request;
  // With the body's hash signed, the service refuses an upload that was damaged on its way.
  const hash = Buffer.from(await subtle.digest("SHA-256", toBytes(body ?? ""))).toString("hex");
  const { url, headers } = await new AwsV4Signer({
    ...s3.signing,
    method,
    url: urlOf(s3, key, query),
    headers: { ...request.headers, "x-amz-content-sha256": hash },
  }).sign();
  // It is left unsigned, because proxies rewrite it.
  headers.set("accept-encoding", "identity");
  const response = await fetch(url, { method, headers, body, signal, redirect: "manual" }).catch(
    (cause: unknown) => {
      throw connectionError(action, cause);
    },
  );
  if (!response.ok) throw refusal(action, response.status, await response.text().catch(() => ""));
  return response;
}

function urlOf(s3: S3Settings, key: string | undefined, query: S3Request["query"] = {}): string {
  const pairs = Object.entries(query)
    .filter(([, value]) => value !== undefined)
    .map(([name, value]) => `${name}=${percentEncode(String(value))}`);
  const path = key === undefined ? "" : `/${encodeKey(key)}`;
  return `${s3.bucketUrl}${path}${pairs.length > 0 ? "?" : ""}${pairs.join("&")}`;
}

/** Only the answer's code is kept. The rest can quote credentials, and guests read these messages. */
function refusal(action: string, status: number, xml: string): S3Error {
  const reason = textOf(xml, "Code")?.match(/^[\w.]{1,64}$/)?.[0];
  const why = `it answered ${status} ${reason ?? "with something other than S3's XML"}`;
  return s3Error(action, why, { status, reason });
}

function connectionError(action: string, cause: unknown): S3Error {
  const code = (cause as { cause?: { code?: string } }).cause?.code;
  return s3Error(action, `the connection failed${code ? ` with ${code}` : ""}`, { cause });
}
