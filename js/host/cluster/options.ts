import { resolve } from "node:path";
import { checkInteger, checkOptionNames, checkType, invalid, isObject } from "../base/validate.js";
import type { WorkspaceOptions } from "../workspace/workspace.js";
import type { ClusterOptions, NodeAddress } from "./types.js";

const MAX_ID_BYTES = 256;
const SCHEMA_NAME = /^[A-Za-z_][\w-]{0,62}$/;
/** Less is more likely a number of seconds. */
const MIN_FAILOVER_MS = 100;
/** Twice this still fits Node's timers and PostgreSQL's timeouts. */
const MAX_FAILOVER_MS = 10 ** 9;
/** Three centuries. Much longer ago is no date to PostgreSQL. */
const FOR_EVER_MS = 10 ** 13;

const NUMBERS = { failoverMs: 10_000, idleMs: 60_000, maxOpen: 1000, keepPartsMs: 7 * 86_400_000 };
const NAMES = ["postgres", "workspace", "listen", "advertise", "schema", "directory", "bucket"];

export type Settings = ReturnType<typeof settingsOf>;

export function settingsOf(options: ClusterOptions) {
  checkOptionNames("createCluster", options, [...NAMES, ...Object.keys(NUMBERS)]);
  const { postgres, workspace = () => ({}), schema = "workcell", directory, bucket } = options;
  // pg would find no options in a URL object or a pool, and connect to its default server.
  const hasOptions = isObject(postgres) && !("href" in postgres || "query" in postgres);
  // The value is not shown, since it may hold a password.
  if (!hasOptions && !(typeof postgres === "string" && postgres !== "")) {
    throw new TypeError(
      "postgres must be a connection URL as a string, or an object with the options of pg.",
    );
  }
  checkType("workspace", workspace, "function");
  if (typeof schema !== "string" || !SCHEMA_NAME.test(schema)) {
    throw invalid("schema", "a name of at most 63 letters, digits, _ and -", schema);
  }
  if (directory === "") throw invalid("directory", "a path", directory);
  checkType("directory", directory, "string");
  if (
    bucket !== undefined &&
    [bucket?.put, bucket?.get, bucket?.delete].some((it) => typeof it !== "function")
  ) {
    throw invalid("bucket", "what createS3Bucket gives, or an object with put, get and delete", bucket);
  }
  const numbers = { ...NUMBERS };
  for (const name of Object.keys(NUMBERS) as (keyof typeof NUMBERS)[]) {
    checkInteger(name, options[name], 1);
    numbers[name] = options[name] ?? NUMBERS[name];
  }
  if (numbers.failoverMs < MIN_FAILOVER_MS || numbers.failoverMs > MAX_FAILOVER_MS)
    throw invalid("failoverMs", `from ${MIN_FAILOVER_MS} to ${MAX_FAILOVER_MS}`, numbers.failoverMs);
  numbers.keepPartsMs = Math.min(numbers.keepPartsMs, FOR_EVER_MS);
  const { host = "127.0.0.1", port = 0 } = addressOf("listen", options.listen);
  return {
    ...numbers,
    /** How long a call tries to reach the database or an owner. */
    patienceMs: 2 * numbers.failoverMs,
    postgres: typeof postgres === "string" ? { connectionString: postgres } : postgres,
    schema,
    directory: directory && resolve(directory),
    bucket,
    listen: { host, port },
    advertise: addressOf("advertise", options.advertise),
    workspace: (id: string) => workspaceOptions(workspace(id)),
  };
}

function addressOf(name: string, address: Partial<NodeAddress> = {}): Partial<NodeAddress> {
  checkOptionNames(name, address, ["host", "port"]);
  const { host, port } = address;
  if (host !== undefined && (typeof host !== "string" || host === ""))
    throw invalid(`${name}.host`, "a host", host);
  if (port !== undefined && !(Number.isInteger(port) && port >= 0 && port < 65_536)) {
    throw invalid(`${name}.port`, "a port number", port);
  }
  return { host, port };
}

function workspaceOptions(options: WorkspaceOptions): WorkspaceOptions {
  if (!isObject(options) || "then" in options) {
    throw invalid(
      "The result of the workspace function",
      "the options of a Workspace, and no promise",
      options,
    );
  }
  if (options.storage === undefined && options.durability === undefined) return options;
  throw new TypeError("A cluster keeps its workspaces in the database. Remove storage and durability.");
}

export function checkId(id: unknown): asserts id is string {
  // A lone surrogate would become the same bytes as U+FFFD.
  if (typeof id === "string" && id !== "" && Buffer.byteLength(id) <= MAX_ID_BYTES && !/\p{Cs}/u.test(id))
    return;
  throw invalid("A workspace's id", `well-formed text of 1 to ${MAX_ID_BYTES} bytes`, id);
}
