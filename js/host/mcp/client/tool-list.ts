// Reads a server's tools, and reads them again when it says that they have changed.

import { setTimeout as delay } from "node:timers/promises";
import type {
  Client,
  JSONRPCMessage,
  McpSubscription,
  StandardSchemaV1,
  Tool,
  Transport,
} from "@modelcontextprotocol/client";
import { isObject } from "../../base/validate.js";

const MAX_PAGES = 10_000;
const FIRST_RETRY_MS = 500;
const LAST_RETRY_MS = 60_000;

type Page = { tools?: unknown; nextCursor?: unknown };

/** The client's own schema would refuse a whole page for one bad tool. */
const ANY_PAGE: StandardSchemaV1<unknown, Page> = {
  "~standard": {
    version: 1,
    vendor: "workcell",
    validate: (value: unknown) => ({ value: value as Page }),
  },
};

/** Done as a page arrives, since in protocol version 2026-07-28 the client checks it whatever schema it is given. */
function withSchemasMended(message: JSONRPCMessage): JSONRPCMessage {
  if (!("result" in message) || !Array.isArray(message.result.tools)) return message;
  const tools = (message.result.tools.filter(isObject) as Tool[]).map(
    ({ inputSchema, outputSchema, ...tool }) => ({
      ...tool,
      inputSchema: { ...(isObject(inputSchema) && inputSchema), type: "object" },
      ...(isObject(outputSchema) && { outputSchema }),
    }),
  );
  return { ...message, result: { ...message.result, tools } };
}

async function readTools(client: Client, timeout: number, signal: AbortSignal): Promise<Tool[]> {
  if (!client.getServerCapabilities()?.tools) return [];
  const tools = new Map<string, Tool>();
  const cursors = new Set<string>();
  let params = {};
  for (let pages = 0; pages < MAX_PAGES; pages++) {
    const page = await client.request({ method: "tools/list", params }, ANY_PAGE, { timeout, signal });
    if (!Array.isArray(page.tools)) throw new Error("its answer to tools/list has no array of tools");
    const known = tools.size;
    for (const tool of page.tools as Tool[]) {
      if (typeof tool.name === "string" && !tools.has(tool.name)) tools.set(tool.name, tool);
    }
    const cursor = page.nextCursor;
    // A cursor is opaque, so one that comes again is a loop only if it brought nothing new.
    if (typeof cursor !== "string" || (cursors.has(cursor) && tools.size === known))
      return [...tools.values()];
    cursors.add(cursor);
    params = { cursor };
  }
  throw new Error("its list of tools does not end");
}

/** The tools of one connection. */
export class ToolList {
  /** Settles when the reading that is under way has. */
  reading: Promise<unknown> | undefined;
  readonly #client: Client;
  readonly #timeout: number;
  readonly #onTools: (tools: Tool[]) => void;
  readonly #stopper = new AbortController();
  #isStale = false;
  #unhook: (() => void) | undefined;

  constructor(client: Client, timeout: number, onTools: (tools: Tool[]) => void) {
    this.#client = client;
    this.#timeout = timeout;
    this.#onTools = onTools;
  }

  async start(): Promise<void> {
    if (this.#needsSubscription()) void this.#stayListening(await this.#listen());
    this.#hook(this.#client.transport);
    await this.#read();
  }

  stop(): void {
    this.#stopper.abort();
    this.#unhook?.();
  }

  /** A client has one handler for each notification, and that of a given client is the application's. */
  #hook(transport: Transport | undefined): void {
    this.#stopper.signal.throwIfAborted();
    if (!transport) throw new Error("Not connected");
    const inner = transport.onmessage;
    const outer: Transport["onmessage"] = (message, extra) => {
      inner?.(this.reading ? withSchemasMended(message) : message, extra);
      if ("method" in message && message.method === "notifications/tools/list_changed") this.#changed();
    };
    transport.onmessage = outer;
    this.#unhook = () => {
      if (transport.onmessage === outer) transport.onmessage = inner;
    };
  }

  /** From protocol version 2026-07-28 on, a server tells of changes only when asked to. */
  #needsSubscription(): boolean {
    const client = this.#client;
    if (client.getProtocolEra() !== "modern" || !client.getServerCapabilities()?.tools?.listChanged)
      return false;
    return !client.autoOpenedSubscription?.honoredFilter.toolsListChanged;
  }

  #listen(): Promise<McpSubscription | undefined> {
    const options = { timeout: this.#timeout, signal: this.#stopper.signal };
    return this.#client.listen({ toolsListChanged: true }, options).catch(() => undefined);
  }

  async #stayListening(first: McpSubscription | undefined): Promise<void> {
    let subscription = first;
    for (let failures = 0; ; failures = subscription ? 0 : failures + 1) {
      await subscription?.closed;
      if (!(await this.#pause(failures))) return;
      subscription = await this.#listen();
      if (subscription) this.#changed();
    }
  }

  #changed(failures = 0): void {
    this.#isStale = true;
    if (this.reading || this.#stopper.signal.aborted) return;
    // The last list serves until a reading succeeds.
    this.#read().catch(async () => {
      if ((await this.#pause(failures)) && this.#isStale) this.#changed(failures + 1);
    });
  }

  async #read(): Promise<void> {
    this.#isStale = false;
    const { signal } = this.#stopper;
    const read = readTools(this.#client, this.#timeout, signal).then((tools) => {
      if (!signal.aborted) this.#onTools(tools);
    });
    this.reading = read.catch(() => {});
    try {
      await read;
    } catch (error) {
      this.#isStale = true;
      throw error;
    } finally {
      this.reading = undefined;
    }
    if (this.#isStale) this.#changed();
  }

  /** False if it was stopped meanwhile. */
  #pause(failures: number): Promise<boolean> {
    const wait = Math.min(FIRST_RETRY_MS * 2 ** failures, LAST_RETRY_MS);
    return delay(wait, true, { ref: false, signal: this.#stopper.signal }).catch(() => false);
  }
}
