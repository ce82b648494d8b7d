// The methods behind `url.parse`, whose quirks no standard describes. The build joins them to our other units.

import { Url } from "unenv/node/url";

export const methods = Url.prototype as unknown as Record<string, (...args: unknown[]) => unknown>;
