export * as dns from "unenv/node/internal/dns/constants";
export * as http2 from "unenv/node/internal/http2/constants";
export * as tls from "unenv/node/internal/tls/constants";
