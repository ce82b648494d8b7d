// The modules that packages import and seldom call. Each has Node's exports, and most of those only throw.

import { builtin, load, table } from "../core/index.js";
import { leftOut } from "../shared/errors.js";

/** The functions and classes that throw, and a maker of the object that has the rest. */
type Row = [refused: string, rest?: () => object];

const from = (name: string) => builtin(`node:${name}`);
const pick = (name: string, keys: string) => () =>
  Object.fromEntries(keys.split(" ").map((key) => [key, from(name)[key]]));
const streamClass = (name: string): Row => ["", () => from("stream")[name] as object];
const constants = () => load<typeof import("./stand-ins/constants.js")>("node/stand-ins/constants");
const sockets = () => load<typeof import("./net/socket.js")>("node/net/socket");

const DNS = `Resolver getDefaultResultOrder getServers lookup lookupService resolve resolve4 resolve6 resolveAny
  resolveCaa resolveCname resolveMx resolveNaptr resolveNs resolvePtr resolveSoa resolveSrv resolveTlsa resolveTxt
  reverse setDefaultResultOrder setServers`;

const INSPECTOR: Row = [
  "Session close open waitForDebugger",
  () => ({ url: () => undefined, console: {}, Network: {}, NetworkResources: {} }),
];

function cluster(): object {
  const EventEmitter = from("events") as unknown as new () => object;
  const role = { isPrimary: true, isMaster: true, isWorker: false, workers: {}, settings: {} };
  return Object.assign(new EventEmitter(), role, { SCHED_NONE: 1, SCHED_RR: 2, schedulingPolicy: 2 });
}

const ROWS: Record<string, Row> = {
  _http_agent: ["", pick("http", "Agent globalAgent")],
  _http_client: ["", pick("http", "ClientRequest")],
  _http_common: [
    "HTTPParser _checkInvalidHeaderChar _checkIsHttpToken freeParser isLenient prepareError",
    () => ({ CRLF: "\r\n", methods: from("http").METHODS }),
  ],
  _http_incoming: ["readStart readStop", pick("http", "IncomingMessage")],
  _http_outgoing: ["", pick("http", "OutgoingMessage validateHeaderName validateHeaderValue")],
  _http_server: ["", pick("http", "STATUS_CODES Server ServerResponse _connectionListener")],
  _stream_duplex: streamClass("Duplex"),
  _stream_passthrough: streamClass("PassThrough"),
  _stream_readable: streamClass("Readable"),
  _stream_transform: streamClass("Transform"),
  _stream_wrap: ["", () => leftOut("_stream_wrap.JSStreamSocket")],
  _stream_writable: streamClass("Writable"),
  _tls_common: ["translatePeerCertificate", pick("tls", "SecureContext createSecureContext")],
  _tls_wrap: ["", pick("tls", "Server TLSSocket connect createServer")],
  child_process: ["_forkChild", () => load<{ default: object }>("node/child_process/module").default],
  cluster: ["Worker disconnect fork setupMaster setupPrimary", cluster],
  dgram: ["Socket _createSocketHandle createSocket"],
  dns: [DNS, () => ({ ...constants().dns, promises: from("dns/promises") })],
  "dns/promises": [DNS, () => ({ ...constants().dns })],
  domain: ["Domain create createDomain", () => ({ _stack: [], active: null })],
  http2: [
    `Http2ServerRequest Http2ServerResponse connect createSecureServer createServer getDefaultSettings
    getPackedSettings getUnpackedSettings performServerHandshake`,
    () => ({ constants: { ...constants().http2 }, sensitiveHeaders: Symbol("sensitiveHeaders") }),
  ],
  inspector: INSPECTOR,
  "inspector/promises": INSPECTOR,
  net: [
    `Server SocketAddress _createServerHandle _normalizeArgs _setSimultaneousAccepts connect
    createConnection createServer`,
    () => ({
      ...load<typeof import("./net/addresses.js")>("node/net/addresses"),
      ...load<typeof import("./net/block-list.js")>("node/net/block-list"),
      Socket: sockets().Socket,
      Stream: sockets().Socket,
      getDefaultAutoSelectFamily: () => true,
      getDefaultAutoSelectFamilyAttemptTimeout: () => 250,
      // They tune how a socket connects, which none does.
      setDefaultAutoSelectFamily() {},
      setDefaultAutoSelectFamilyAttemptTimeout() {},
    }),
  ],
  repl: [
    "REPLServer Recoverable isValidSyntax start writer",
    () => ({
      REPL_MODE_SLOPPY: Symbol("repl-sloppy"),
      REPL_MODE_STRICT: Symbol("repl-strict"),
      builtinModules: from("module").builtinModules,
    }),
  ],
  sea: ["getAsset getAssetAsBlob getAssetKeys getRawAsset", () => ({ isSea: () => false })],
  sqlite: ["DatabaseSync StatementSync backup", () => ({ constants: {} })],
  sys: ["", () => from("util")],
  "test/reporters": ["dot junit lcov spec tap"],
  tls: [
    `SecureContext Server checkServerIdentity connect convertALPNProtocols createSecureContext createSecurePair
    createServer getCACertificates getCiphers setDefaultCACertificates`,
    () => ({ ...constants().tls, rootCertificates: [], TLSSocket: sockets().TLSSocket }),
  ],
  trace_events: ["createTracing", () => ({ getEnabledCategories: () => undefined })],
  v8: [
    `DefaultDeserializer DefaultSerializer Deserializer GCProfiler Serializer cachedDataVersionTag
    getCppHeapStatistics getHeapCodeStatistics getHeapSnapshot getHeapSpaceStatistics isStringOneByteRepresentation
    queryObjects setFlagsFromString setHeapSnapshotNearHeapLimit startCpuProfile stopCoverage takeCoverage
    writeHeapSnapshot`,
    () => load<{ default: object }>("node/stand-ins/v8").default,
  ],
  wasi: ["WASI"],
};

const made = table<Record<string, unknown>>();

/** `name` is one of `STAND_INS` in native/protocol/src/builtins.rs. */
export function standIn(name: string): Record<string, unknown> {
  if (made[name]) return made[name];
  const [refused, rest] = ROWS[name] as Row;
  const module = (rest?.() ?? {}) as Record<string, unknown>;
  for (const key of refused.match(/\w+/g) ?? []) module[key] = leftOut(`${name}.${key}`);
  made[name] = module;
  return module;
}
