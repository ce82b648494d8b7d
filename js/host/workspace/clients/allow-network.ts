// The `allowNetwork` option of the modules that reach servers for a guest. A list has the rules of `fetch`.

import type { LookupAddress } from "node:dns";
import { lookup } from "node:dns/promises";
import { codedError } from "../../base/errors.js";
import { checkStrings, invalid } from "../../base/validate.js";
import { addon } from "../../native/addon.js";
import { attempt } from "../../native/failure.js";
import type { HostList } from "../../native/generated.js";
import { unlessAborted } from "../runs/abort.js";

export function hostsOf(allowNetwork: unknown): HostList | undefined {
  if (typeof allowNetwork === "boolean") return undefined;
  if (!Array.isArray(allowNetwork))
    throw invalid("allowNetwork", "a boolean or a list of hosts", allowNetwork);
  checkStrings("allowNetwork", allowNetwork);
  return attempt(() => new (addon().HostList)("allowNetwork", allowNetwork));
}

/** The end of a sentence that tells a model what is allowed. */
export function describeHosts(allowNetwork: boolean | readonly string[]): string {
  return typeof allowNetwork === "boolean" ? "" : `, only for ${allowNetwork.join(", ") || "no host"}`;
}

export function checkListed(hosts: HostList, url: URL): void {
  if (!hosts.admits(url.href)) throw codedError("EACCES", `allowNetwork does not list ${url.host}`);
}

/** The addresses that a request for `url` may connect to. */
export async function addressesOf(
  hosts: HostList,
  url: URL,
  signal: AbortSignal | undefined,
): Promise<LookupAddress[]> {
  // Before the lookup, which alone would carry data out.
  checkListed(hosts, url);
  const found = await unlessAborted(lookup(url.hostname.replace(/^\[|\]$/g, ""), { all: true }), signal);
  const permitted = found.filter(({ address }) => hosts.permits(url.href, address));
  if (permitted.length > 0) return permitted;
  throw codedError(
    "EACCES",
    `the address of ${url.host} is not public, and allowNetwork has no exact entry for it`,
  );
}
