// Where a request goes, and for which region and time it is signed. The service can correct all three.

import type { IncomingHttpHeaders } from "node:http";
import { encodeKey, percentEncode } from "../keys.js";
import type { Corrections, S3Settings } from "./settings.js";
import { textOf } from "./xml.js";

export type Query = Record<string, string | number | undefined>;

export interface Route {
  url: URL;
  region: string;
  clockOffsetMs: number;
}

const AMAZON_HOST =
  /^((?:[^.]+\.)*?s3(?:-fips)?(?:\.dualstack)?)(?:[.-][a-z]{2}(?:-[a-z]+)+-\d+)?(\.amazonaws\.com(?:\.cn)?)$/;

/** S3 allows 15 minutes, and other services as few as 5. */
const MAX_SKEW_MS = 4 * 60_000;

export function routeTo(s3: S3Settings, key: string | undefined, query: Query = {}): Route {
  const pairs = Object.entries(query)
    .filter(([, value]) => value !== undefined)
    .map(([name, value]) => `${name}=${percentEncode(String(value))}`);
  const path = key === undefined ? "" : `/${encodeKey(key)}`;
  const url = new URL(`${s3.bucketUrl}${path}${pairs.length > 0 ? "?" : ""}${pairs.join("&")}`);
  const { region, clockOffsetMs = 0 } = s3.corrections;
  return { url: region ? inRegion(url, region) : url, region: region ?? s3.region, clockOffsetMs };
}

/** Amazon has a host for each region. Other services keep theirs. */
function inRegion(url: URL, region: string): URL {
  return Object.assign(new URL(url), { hostname: url.hostname.replace(AMAZON_HOST, `$1.${region}$2`) });
}

/** The route that a refusal asks for, if it is another. What will hold for later requests goes in `corrections`. */
export function corrected(
  route: Route,
  { status, headers, xml }: { status: number; headers: IncomingHttpHeaders; xml: string },
  corrections: Corrections,
): Route | undefined {
  const next = { ...route };
  const isRedirect = status >= 300 && status < 400;
  const region = String(headers["x-amz-bucket-region"] ?? textOf(xml, "Region") ?? "");
  if ((isRedirect || status === 400) && region !== route.region && /^[a-z\d-]{1,64}$/.test(region)) {
    corrections.region = region;
    Object.assign(next, { region, url: inRegion(route.url, region) });
  }
  if (isRedirect && headers.location && URL.canParse(headers.location, route.url.href)) {
    const url = new URL(headers.location, route.url);
    if (isSameService(route.url, url)) next.url = url;
  }
  const offset = Date.parse(textOf(xml, "ServerTime") ?? headers.date ?? "") - Date.now();
  if ([400, 401, 403].includes(status) && Math.abs(offset - route.clockOffsetMs) > MAX_SKEW_MS) {
    corrections.clockOffsetMs = offset;
    next.clockOffsetMs = offset;
  }
  return JSON.stringify(next) === JSON.stringify(route) ? undefined : next;
}

/** A request carries the content and the session token, which no other host may be given. */
function isSameService(from: URL, to: URL): boolean {
  if (to.protocol !== from.protocol || to.username || to.password) return false;
  if (`.${to.hostname}`.endsWith(`.${from.hostname}`)) return true;
  return AMAZON_HOST.test(from.hostname) && AMAZON_HOST.test(to.hostname);
}
