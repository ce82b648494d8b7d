// Checks a backend's options and fills in their defaults. Functions stay on this side of the addon.

import { totalmem } from "node:os";
import { resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { describe, isPlainObject } from "../../../shared/plain-data.js";
import { codedError } from "../../base/errors.js";
import { isObject, nearestName } from "../../base/validate.js";
import type { BackendOptions, EgressOption, PackagesOption } from "../../native/generated.js";
import type { Permission } from "../../workspace/runs/types.js";
import { type HeaderSource, headerSource } from "./credentials.js";
import { moduleOption } from "./modules.js";
import type {
  Egress,
  FetchCredential,
  Gateway,
  LentPackages,
  WorkerJavaScriptBackendOptions as Options,
} from "./types.js";

const MIB = 1024 * 1024;

/** Leaves room for an error that says something. */
const MIN_CAPABILITY_BYTES = 256;

const MIN_DEFAULT_CONCURRENCY = 32;
let concurrency: number | undefined;

const SIZES = {
  maxSourceBytes: 64 * MIB,
  maxInputBytes: MIB,
  maxResultBytes: MIB,
  maxStdinBytes: 32 * MIB,
  maxEnvBytes: MIB,
  maxStdioBytes: 32 * MIB,
  maxCapabilityBytes: 16 * MIB,
  maxCapabilityRequestBytes: 256 * MIB,
  maxCapabilityResponseBytes: 256 * MIB,
};

const COUNTS = {
  maxMemoryMb: 256,
  maxModules: 10_000,
  maxImportDepth: 1000,
  maxCapabilityCalls: 10_000,
  maxConcurrentCapabilityCalls: 32,
  maxDirectoryEntries: Number.MAX_SAFE_INTEGER,
  maxExecutionSubscribers: 8,
  maxRetainedExecutions: 100,
  maxQueuedRuns: 100_000,
};

export const DEFAULT_LIMITS = { ...SIZES, ...COUNTS };

/** A profile's own limits count as set by the application, so they cover files too. */
const PROFILE_LIMITS: Record<NonNullable<Options["profile"]>, Partial<typeof DEFAULT_LIMITS>> = {
  node: {},
  workers: {
    maxSourceBytes: MIB,
    maxStdinBytes: MIB / 4,
    maxStdioBytes: MIB,
    maxCapabilityBytes: MIB,
    maxCapabilityRequestBytes: 8 * MIB,
    maxCapabilityResponseBytes: 8 * MIB,
    maxMemoryMb: 128,
    maxModules: 128,
    maxImportDepth: 32,
    maxCapabilityCalls: 256,
    maxDirectoryEntries: 1024,
  },
};

const PERMISSIONS = "read write imports net listen env run signals workers".split(" ");

/** What completes "must be", and its test. */
type Rule = [expected: string, test: (value: unknown) => boolean];

const isText = (value: unknown) => typeof value === "string" && value !== "";
const isFileUrl = (value: unknown) => String((value as URL | null)?.href ?? value).startsWith("file:");
const isGateway = (value: unknown) => typeof (value as Gateway | null)?.fetch === "function";

const ANYTHING: Rule = ["anything", () => true];
const OBJECT: Rule = ["an object", isPlainObject];
const NUMBER: Rule = ["a finite number above zero", (value) => Number.isFinite(value) && Number(value) > 0];
const COUNT: Rule = ["a positive integer", (value) => Number.isSafeInteger(value) && Number(value) > 0];
const TEXTS: Rule = [
  "an array of non-empty strings",
  (value) => Array.isArray(value) && [...value].every(isText),
];
const GATEWAY: Rule = ["an object with a fetch function", isGateway];
const PLACE: Rule = ["a path or a file: URL", (value) => isText(value) || isFileUrl(value)];
export const INTERRUPT_POLICY = oneOf("fail", "restart", "replay");
const MODE = oneOf("none", "direct", "http-gateway");

const RULES: Record<keyof Options, Rule> = {
  id: ["a non-empty string", isText],
  profile: oneOf("node", "workers"),
  // The store judges the path, and each `exec` reports a bad one.
  root: ["a string", (value) => typeof value === "string"],
  access: oneOf("read-write", "read"),
  modules: ["an object", (value) => isObject(value) && !(Symbol.iterator in value)],
  packages: ["an array of names, or { names, from }", (value) => TEXTS[1](value) || isPlainObject(value)],
  isolation: oneOf("thread", "process"),
  // Left to `checkPermissions`, which serves `exec` too.
  permissions: ANYTHING,
  run: OBJECT,
  egress: OBJECT,
  globalOutbound: [`null or ${GATEWAY[0]}`, (value) => value === null || isGateway(value)],
  allowEval: ["a boolean", (value) => typeof value === "boolean"],
  callLog: ["a boolean", (value) => typeof value === "boolean"],
  compatibilityFlags: TEXTS,
  onInterrupt: INTERRUPT_POLICY,
  onWait: ["a function", (value) => typeof value === "function"],
  maxDeclarationBytes: COUNT,
  maxConcurrentRuns: COUNT,
  maxTimeoutMs: NUMBER,
  defaultTimeoutMs: NUMBER,
  maxCpuMs: NUMBER,
  maxHostCallMs: NUMBER,
  retentionMs: NUMBER,
  ...mapNames(SIZES, () => NUMBER),
  ...mapNames(COUNTS, () => COUNT),
  loader: ANYTHING,
  compatibilityDate: [
    "a date as YYYY-MM-DD",
    (value) => typeof value === "string" && /^\d{4}-\d\d-\d\d$/.test(value),
  ],
  keepAliveIntervalMs: [
    "at least 0 and below 900000",
    (value) => typeof value === "number" && value >= 0 && value < 900_000,
  ],
};

const EGRESS_RULES: Record<Egress["mode"], Record<string, Rule>> = {
  none: {},
  // The gate judges each entry, as it does a guest's URL.
  direct: { allow: TEXTS, credentials: ANYTHING },
  "http-gateway": { gateway: GATEWAY, revision: ANYTHING },
};

/** What the addon takes, and what only this side needs. */
export type Settings = ReturnType<typeof settingsOf>;

export function settingsOf(given: Options) {
  if (!isObject(given)) throw invalid(`The backend's options must be an object, not ${show(given)}.`);
  const options = { ...given };
  check("", options, RULES);
  check("run.", options.run ?? {}, { allow: TEXTS, maxChildren: COUNT });
  const { profile = "node", compatibilityFlags = ["nodejs_compat"], run, modules = {} } = options;
  const { egress, gateway, headerSources = [] } = egressOf(options);
  const permissions = permissionsOf(options, egress);
  return {
    ...limitsOf(options, PROFILE_LIMITS[profile]),
    id: options.id ?? "worker-javascript",
    root: options.root ?? "/workspace",
    modules: Object.entries(modules).map(([key, module]) => moduleOption(key, module)),
    packages: packagesOf(options),
    permissions,
    egress,
    gateway,
    headerSources,
    allowedPrograms: run?.allow && [...run.allow],
    maxChildren: run?.maxChildren ?? Number.MAX_SAFE_INTEGER,
    profile,
    allowEval: options.allowEval ?? profile === "node",
    callLog: options.callLog ?? true,
    nodeModules: compatibilityFlags.some((flag) => flag === "nodejs_compat" || flag === "nodejs_compat_v2"),
    compatibilityFlags: [...new Set(compatibilityFlags)].sort(),
    onInterrupt: options.onInterrupt ?? "fail",
    onWait: options.onWait,
    maxDeclarationBytes: options.maxDeclarationBytes ?? 6 * 1024,
    maxConcurrentRuns: options.maxConcurrentRuns ?? defaultConcurrency(),
    usesHelpers: options.isolation !== "thread",
    needsHostEnv: permissions.includes("env") || permissions.includes("run"),
  } satisfies BackendOptions & Record<string, unknown>;
}

/** As many runs as would fill half of the machine, or of its container, at the default `maxMemoryMb`. */
function defaultConcurrency(): number {
  concurrency ??=
    Math.min(totalmem(), process.constrainedMemory() || Number.POSITIVE_INFINITY) /
    2 /
    (COUNTS.maxMemoryMb * MIB);
  return Math.max(MIN_DEFAULT_CONCURRENCY, Math.floor(concurrency));
}

function limitsOf(options: Options, ofProfile: Partial<typeof DEFAULT_LIMITS>) {
  const { maxTimeoutMs = 180_000, defaultTimeoutMs = Math.min(maxTimeoutMs, 60_000) } = options;
  const { maxCpuMs = maxTimeoutMs, maxHostCallMs = maxTimeoutMs, retentionMs = 3_600_000 } = options;
  const whole = (number: number) => Math.min(Math.floor(number), Number.MAX_SAFE_INTEGER);
  const set = mapNames(DEFAULT_LIMITS, (name) => options[name] ?? ofProfile[name]);
  const amounts = mapNames(DEFAULT_LIMITS, (name) => whole(set[name] ?? DEFAULT_LIMITS[name]));
  const coversFiles = {
    callBytes: set.maxCapabilityBytes !== undefined,
    calls: set.maxCapabilityCalls !== undefined,
    requestBytes: set.maxCapabilityRequestBytes !== undefined,
    responseBytes: set.maxCapabilityResponseBytes !== undefined,
  };
  if (defaultTimeoutMs > maxTimeoutMs) {
    throw invalid(`The backend option defaultTimeoutMs cannot exceed maxTimeoutMs, ${maxTimeoutMs}.`);
  }
  if (amounts.maxCapabilityBytes < MIN_CAPABILITY_BYTES) {
    throw invalid(`The backend option maxCapabilityBytes must be at least ${MIN_CAPABILITY_BYTES}.`);
  }
  const times = { maxTimeoutMs, defaultTimeoutMs, maxCpuMs, maxHostCallMs };
  return { ...amounts, ...times, coversFiles, retentionMs: whole(Math.ceil(retentionMs)) };
}

function packagesOf({ packages = [], profile }: Options): PackagesOption | undefined {
  const given = Array.isArray(packages) ? { names: packages } : (packages as LentPackages);
  check("packages.", given, { names: TEXTS, from: PLACE });
  const { names, from = "." }: LentPackages = given;
  if (!names) throw invalid(`The backend option packages.names must be ${TEXTS[0]}.`);
  if (names.length === 0) return undefined;
  if (profile === "workers") {
    throw invalid('The backend option packages needs the "node" profile: "workers" has no packages.');
  }
  return {
    names: [...new Set(names)],
    from: isFileUrl(from) ? fileURLToPath(String(from)) : resolve(String(from)),
  };
}

function egressOf({ egress, globalOutbound, permissions }: Options): {
  egress: EgressOption;
  gateway?: Gateway;
  headerSources?: HeaderSource[];
} {
  if (!egress) {
    if (globalOutbound) return { egress: { mode: "http-gateway" }, gateway: globalOutbound };
    const isImplied = globalOutbound === undefined && checkPermissions(permissions)?.includes("net");
    return { egress: { mode: isImplied ? "direct" : "none" } };
  }
  if (globalOutbound !== undefined) {
    throw invalid("The backend options egress and globalOutbound cannot both be given.");
  }
  if (egress.mode === undefined) {
    throw invalid('The backend option egress needs a mode: "none", "direct" or "http-gateway".');
  }
  check("egress.", egress, { mode: MODE, ...EGRESS_RULES[egress.mode] });
  if (egress.mode === "none") return { egress };
  if (egress.mode === "direct") {
    const credentials = credentialsOf(egress.credentials);
    const credentialUrls = credentials.map(({ url }) => url);
    return {
      egress: { mode: "direct", allow: egress.allow && [...egress.allow], credentialUrls },
      headerSources: credentials.map(({ source }) => source),
    };
  }
  if (!egress.gateway) throw invalid(`The backend option egress.gateway must be ${GATEWAY[0]}.`);
  return { egress, gateway: egress.gateway };
}

/** Unlike the other checks, these never show what was given. The gate judges each URL. */
function credentialsOf(entries: readonly FetchCredential[] = []) {
  if (!Array.isArray(entries)) {
    throw invalid("The backend option egress.credentials must be an array of { url, headers }.");
  }
  return Array.from(entries, (entry: FetchCredential, index) => {
    const name = `egress.credentials[${index}]`;
    const refuse = (part: string, rule: string) => invalid(`The backend option ${name}${part} must ${rule}.`);
    if (!isObject(entry)) throw refuse("", "be an object, { url, headers }");
    check(`${name}.`, entry, { url: ANYTHING, headers: ANYTHING });
    const { url, headers }: FetchCredential = entry;
    if (typeof url !== "string") throw refuse(".url", "be a string");
    return { url, source: headerSource(headers, (rule) => refuse(".headers", rule)) };
  });
}

/** What the backend's runs may do: the named permissions, and those that `access` and egress imply. */
function permissionsOf({ permissions, access }: Options, egress: EgressOption): Permission[] {
  const held = new Set(checkPermissions(permissions));
  if (access !== "read") held.add("write");
  else if (held.has("write")) {
    throw invalid('The backend option permissions names "write", but access is "read".');
  }
  if (egress.mode !== "none") held.add("net");
  else if (held.has("net")) {
    throw invalid('The backend option permissions names "net", but egress or globalOutbound is off.');
  }
  held.add("read").delete("listen");
  return [...held];
}

export function checkPermissions(names: unknown): Permission[] | undefined {
  if (names === undefined) return undefined;
  const refuse = (problem: string) =>
    invalid(`${problem}. The permissions are: ${PERMISSIONS.join(", ")}.`, TypeError);
  if (!Array.isArray(names)) throw refuse(`permissions must be an array, not ${show(names)}`);
  for (const name of names) {
    if (!PERMISSIONS.includes(name)) throw refuse(`permissions has an unknown name, ${show(name)}`);
  }
  return names;
}

function check(prefix: string, options: object, rules: Record<string, Rule>): void {
  const given = new Map(Object.entries(options).filter(([, value]) => value !== undefined));
  for (const [name, [expected, test]] of Object.entries(rules)) {
    const value = given.get(name);
    if (given.delete(name) && !test(value)) {
      throw invalid(`The backend option ${prefix}${name} must be ${expected}, not ${show(value)}.`);
    }
  }
  // A misspelt limit must not look like one that is in force.
  const [unknown] = given.keys();
  if (unknown === undefined) return;
  const known = Object.keys(rules);
  const nearest = nearestName(unknown, known, Math.floor(unknown.length / 3) + 1);
  const advice = nearest ? `Did you mean "${nearest}"?` : `The options are: ${known.join(", ")}.`;
  throw invalid(`Unknown backend option "${prefix}${unknown}". ${advice}`);
}

export function invalid(message: string, Class?: ErrorConstructor | TypeErrorConstructor): Error {
  return codedError("ERR_INVALID_OPTION", message, Class);
}

/** As JSON, if it is data that JSON can hold. A credential that was put in the wrong place stays hidden. */
function show(value: unknown): string {
  const isData = typeof value === "string" || Array.isArray(value) || isPlainObject(value);
  try {
    return isData ? JSON.stringify(value, (key, part) => (key === "headers" ? "…" : part)) : describe(value);
  } catch {
    return describe(value);
  }
}

function oneOf(...words: string[]): Rule {
  return [words.map((word) => `"${word}"`).join(" or "), (value) => words.includes(value as string)];
}

function mapNames<Name extends string, Value>(
  record: Record<Name, unknown>,
  valueFor: (name: Name) => Value,
) {
  const names = Object.keys(record) as Name[];
  return Object.fromEntries(names.map((name) => [name, valueFor(name)])) as Record<Name, Value>;
}
