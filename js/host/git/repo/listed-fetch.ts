// Requests to a list of hosts. Node's `fetch` cannot be told which addresses it may connect to.

import type { LookupAddress } from "node:dns";
import http, { type IncomingMessage } from "node:http";
import https from "node:https";
import type { LookupFunction } from "node:net";
import type { HostList } from "../../native/generated.js";
import { addressesOf } from "../../workspace/clients/allow-network.js";

const MAX_REDIRECTS = 20;
const REDIRECTS = [301, 302, 303, 307, 308];
const CREDENTIALS = ["authorization", "cookie", "proxy-authorization"];
/** `Host` could lead a shared server to a site that is not listed. */
const NOT_THE_CALLERS = [
  "host",
  "connection",
  "content-length",
  "transfer-encoding",
  "accept-encoding",
  "upgrade",
];

export interface Outgoing {
  method: string | undefined;
  headers: Headers;
  body: Buffer | undefined;
  signal: AbortSignal | undefined;
}

/** The part of a `Response` that git uses. */
export interface Answer extends Pick<Response, "ok" | "status" | "statusText" | "url" | "redirected"> {
  headers: Iterable<[string, string]>;
  body: AsyncIterable<Uint8Array> | null;
}

/** Follows redirects as `fetch` does, and checks each one. */
export async function fetchListed(hosts: HostList, address: string, given: Outgoing): Promise<Answer> {
  const request = { ...given, headers: new Headers(given.headers) };
  for (const name of NOT_THE_CALLERS) request.headers.delete(name);
  if (!request.headers.has("user-agent")) request.headers.set("user-agent", "node");
  let url = new URL(address);
  for (let hops = 0; hops <= MAX_REDIRECTS; hops++) {
    const response = await send(url, await addressesOf(hosts, url, request.signal), request);
    const { statusCode: status = 0, statusMessage: statusText = "", headers } = response;
    if (!REDIRECTS.includes(status) || headers.location === undefined) {
      return {
        ok: status >= 200 && status < 300,
        status,
        statusText,
        url: url.href,
        redirected: hops > 0,
        headers: Object.entries(headers).map(([name, value]) => [name, String(value)]),
        body: response,
      };
    }
    response.destroy();
    const next = new URL(headers.location, url);
    if (next.origin !== url.origin) for (const name of CREDENTIALS) request.headers.delete(name);
    if (status < 307) Object.assign(request, { method: "GET", body: undefined });
    url = next;
  }
  throw new Error("redirect count exceeded");
}

function send(url: URL, addresses: LookupAddress[], { method, headers, body, signal }: Outgoing) {
  const [{ address, family }] = addresses as [LookupAddress];
  // The socket gets these very addresses, so a name has no second chance to change its answer.
  const checked: LookupFunction = (_, { all }, done) =>
    process.nextTick(() => (all ? done(null, addresses) : done(null, address, family)));
  const { request, Agent } = url.protocol === "https:" ? https : http;
  // A shared agent could hold a connection that was never checked, or lead to a proxy.
  const options = {
    method,
    headers: Object.fromEntries(headers),
    signal,
    lookup: checked,
    agent: new Agent(),
  };
  return new Promise<IncomingMessage>((resolve, reject) => {
    request(url.href, options, resolve)
      .on("error", reject)
      .on("close", () => reject(new Error("the connection closed")))
      .end(body);
  });
}
