// Reads the file of `workcell mcp --config`. Any value in it may be a secret, so no message repeats one.

import { readFileSync } from "node:fs";
import { type JSONPath, parse, printParseErrorCode, visit } from "jsonc-parser";
import { z } from "zod";
import { UsageError } from "../base/command-line.js";
import { causeOf, hasCode } from "../base/errors.js";
import { isObject, nearestName } from "../base/validate.js";

const names = z.array(z.string());
const texts = z.record(
  z.string(),
  z.union([z.string(), z.number(), z.boolean()], "expected a string").transform(String),
);
const milliseconds = z.int().min(1).max(0x7fff_ffff);

const SERVER = z.strictObject({
  type: z.enum(["stdio", "http", "streamable-http", "streamableHttp", "sse"]).optional(),
  disabled: z.boolean().optional(),
  command: z.string().min(1).optional(),
  args: names.optional(),
  env: texts.optional(),
  cwd: z.string().optional(),
  url: z.string().min(1).optional(),
  headers: texts.optional(),
  include: names.optional(),
  exclude: names.optional(),
  needsApproval: z
    .union([z.boolean(), z.literal("writes"), names], 'expected true, "writes" or an array of tools')
    .optional(),
  timeoutMs: milliseconds.optional(),
  startTimeoutMs: milliseconds.optional(),
});

/** Some clients write these, and they ask for nothing that workcell would fail to do. */
const IGNORED_IN_SERVER = ["description", "autoApprove", "alwaysAllow"];

const FILE = z.object({
  mcpServers: z.record(z.string(), z.looseObject({})).optional(),
  credentials: z.array(z.strictObject({ url: z.string(), headers: texts })).optional(),
  allow: names.optional(),
});

export type ServerSettings = z.output<typeof SERVER>;

export interface ConfiguredServer {
  key: string;
  /** What guests import. */
  module: string;
  /** With variables not yet expanded, since one that is unset stops only this server. */
  settings: ServerSettings;
}

export interface Config extends Omit<z.output<typeof FILE>, "mcpServers"> {
  servers: ConfiguredServer[];
}

/** Throws a `UsageError` that names the file, the place and the mistake. */
export function readConfig(file: string, report: (note: string) => void): Config {
  try {
    const whole = parseJson(readText(file));
    const { mcpServers = {}, ...network } = checked(FILE, whole, []);
    const others = checkOtherKeys(Object.keys(whole));
    if (others.length > 0) report(`${file}: ignoring ${others.map(quoted).join(", ")}.`);
    return { ...withVariables(network), servers: serversOf(mcpServers) };
  } catch (error) {
    throw error instanceof UsageError ? new UsageError(`${file}: ${error.message}`) : error;
  }
}

function readText(file: string): string {
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(readFileSync(file));
  } catch (error) {
    if (hasCode(error, "ERR_ENCODING_INVALID_ENCODED_DATA"))
      throw new UsageError("It must be saved as UTF-8.");
    throw new UsageError(`It cannot be read: ${causeOf(error)}.`);
  }
}

/** Editors allow comments and trailing commas in these files. `JSON.parse` would also quote the text at a mistake. */
function parseJson(text: string): object {
  const mistake = (what: string, line: number, column: number) =>
    new UsageError(`${what} at line ${line + 1}, column ${column + 1}.`);
  const seen = new Set<string>();
  visit(
    text,
    {
      onError(code, _offset, _length, line, column) {
        const cause = printParseErrorCode(code).replace(/\B[A-Z]/g, " $&");
        throw mistake(`It is not valid JSON: ${cause.toLowerCase()}`, line, column);
      },
      // The second would silently replace the first, and its `needsApproval` with it.
      onObjectProperty(key, _offset, _length, line, column, path) {
        const place = placeOf([...path(), key]);
        if (seen.has(place)) throw mistake(`${place} is given again`, line, column);
        seen.add(place);
      },
    },
    { allowTrailingComma: true },
  );
  return parse(text);
}

const quoted = (key: string) => JSON.stringify(key);
const placeOf = (path: PropertyKey[]) => z.core.toDotPath(path) || "The top level";

function checked<Schema extends z.ZodObject>(schema: Schema, value: unknown, at: JSONPath): z.output<Schema> {
  const { data, error } = schema.safeParse(value);
  const [issue] = error?.issues ?? [];
  if (!issue) return data as z.output<Schema>;
  const place = placeOf([...at, ...issue.path]);
  if (issue.code !== "unrecognized_keys") {
    throw new UsageError(`${place}: ${issue.message.replace("Invalid input: ", "")}.`);
  }
  throw unknownKey(
    place,
    issue.keys[0] as string,
    issue.path.length > 0 ? ["url", "headers"] : keysOf(schema),
  );
}

const keysOf = (schema: z.ZodObject) => Object.keys(schema.shape);

function unknownKey(place: string, key: string, known: string[]): UsageError {
  const nearest = nearestName(key, known);
  const advice = nearest ? `Did you mean "${nearest}"?` : `It takes ${known.join(", ")}.`;
  return new UsageError(`${place} has an unknown key, ${quoted(key)}. ${advice}`);
}

/** A client's own file has its other settings too. Gives those, unless one looks meant for workcell. */
function checkOtherKeys(keys: string[]): string[] {
  const known = keysOf(FILE);
  const others = keys.filter((key) => !known.includes(key));
  const mistaken = others.find(
    (key) => others.length === keys.length || nearestName(key, [...known, ...keysOf(SERVER)]),
  );
  if (mistaken !== undefined) throw unknownKey(placeOf([]), mistaken, known);
  return others;
}

function serversOf(entries: Record<string, Record<string, unknown>>): ConfiguredServer[] {
  const servers: ConfiguredServer[] = [];
  for (const [key, entry] of Object.entries(entries)) {
    if (entry.disabled === true) continue;
    const at = ["mcpServers", key];
    const ours = Object.entries(entry).filter(([name]) => !IGNORED_IN_SERVER.includes(name));
    const settings = checked(SERVER, Object.fromEntries(ours), at);
    checkTransport(placeOf(at), settings);
    const name = key.replace(/^[^A-Za-z0-9]+/, "").replace(/[^\w.-]+/g, "-");
    const module = `ws:${name}`;
    if (!name) throw new UsageError(`${placeOf(at)} cannot name a module. Use ASCII letters or digits.`);
    if (name === "catalog" || servers.some((server) => server.module === module)) {
      throw new UsageError(`${placeOf(at)} would be the module ${module}, which is taken. Rename it.`);
    }
    servers.push({ key, module, settings });
  }
  return servers;
}

function checkTransport(place: string, settings: ServerSettings): void {
  const isLocal = settings.type ? settings.type === "stdio" : settings.url === undefined;
  const needed = isLocal ? "command" : "url";
  if (settings[needed] === undefined) {
    throw new UsageError(`${place} needs ${settings.type ? `"${needed}"` : '"command" or "url"'}.`);
  }
  const foreign = isLocal ? ["url", "headers"] : ["command", "args", "env", "cwd"];
  const stray = foreign.find((key) => key in settings);
  if (stray) throw new UsageError(`${place} cannot have both "${needed}" and "${stray}".`);
}

const VARIABLE = /\$(\$?)\{(?:env:)?([A-Za-z_][\w:.-]*?)(?::-([^}]*))?\}/g;

/** Expands variables in each string of `value`, once, so that a variable's text stays text. */
export function withVariables<Value>(value: Value, at: JSONPath = []): Value {
  if (Array.isArray(value)) return value.map((item, index) => withVariables(item, [...at, index])) as Value;
  if (isObject(value)) {
    const entries = Object.entries(value).map(([key, item]) => [key, withVariables(item, [...at, key])]);
    return Object.fromEntries(entries);
  }
  if (typeof value !== "string") return value;
  return value.replace(VARIABLE, (written, isEscaped: string, name: string, fallback?: string) => {
    if (isEscaped) return written.slice(1);
    const text = Object.hasOwn(process.env, name) ? process.env[name] : undefined;
    if (fallback !== undefined) return text || fallback;
    if (text !== undefined) return text;
    throw new UsageError(`${placeOf(at)} needs the variable ${name}, which is not set.`);
  }) as Value;
}
