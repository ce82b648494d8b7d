// Requests to a list of hosts. Node's `fetch` cannot be told which addresses it may connect to.

import type { LookupAddress } from "node:dns";
import http, { type IncomingMessage } from "node:http";
import https from "node:https";
import type { LookupFunction } from "node:net";
import type { HostList } from "../native/generated.js";
import { addressesOf } from "../workspace/clients/allow-network.js";
import type { HttpResponse } from "./repo/network.js";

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
  method: string;
  headers: Headers;
  body: Uint8Array | undefined;
  signal: AbortSignal | undefined;
}

export type Answer = Omit<HttpResponse, "url">;

/** One request, to a host of the list. It follows no redirect. */
export async function fetchListed(hosts: HostList, url: URL, given: Outgoing): Promise<Answer> {
  const request = { ...given, headers: new Headers(given.headers) };
  for (const name of NOT_THE_CALLERS) request.headers.delete(name);
  if (!request.headers.has("user-agent")) request.headers.set("user-agent", "node");
  const body = await send(url, await addressesOf(hosts, url, request.signal), request);
  const headers = Object.entries(body.headers).map(([name, value]) => [name, String(value)]);
  const { statusCode: status = 0, statusMessage: statusText = "" } = body;
  return { status, statusText, headers: Object.fromEntries(headers), body };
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
