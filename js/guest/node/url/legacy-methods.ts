// The methods behind `url.parse`, whose quirks no standard describes. A patch joins them to our other units.

import { UrlMethods } from "unenv/node/url";

export const methods = UrlMethods.prototype as unknown as Record<string, (...args: unknown[]) => unknown>;
