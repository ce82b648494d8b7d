// Calls a server's tools over whichever connection is alive, and makes a new one when none is.

import { setTimeout as delay } from "node:timers/promises";
import type { CallToolResult, Client, Tool } from "@modelcontextprotocol/client";
import { hasCode } from "../../base/errors.js";
import { callFailure, closed, isLoss, reconnectFailure, startFailure } from "./failures.js";
import type { Settings } from "./options.js";
import { Session } from "./session.js";

const MAX_LIST_WAIT_MS = 2000;

export class Link {
  readonly #settings: Settings;
  readonly #onTools: (tools: Tool[]) => void;
  /** The newest, and those that are still in use or closing. */
  readonly #sessions = new Set<Session>();
  readonly #calls = new Set<AbortController>();
  #newest: Session | undefined;
  #tools: Tool[] = [];
  #listed = "[]";
  #isClosed = false;

  /** `onTools` hears of each list that differs from the last. */
  constructor(settings: Settings, onTools: (tools: Tool[]) => void) {
    this.#settings = settings;
    this.#onTools = onTools;
  }

  async start(): Promise<Tool[]> {
    const session = this.#session();
    try {
      await session.ready;
      return this.#tools;
    } catch (error) {
      if (hasCode(error, "ERR_MISSING_PEER")) throw error;
      await session.close();
      throw startFailure(error, this.#settings.target, session.stderr);
    }
  }

  async call(tool: Tool, input: Record<string, unknown>, signal: AbortSignal): Promise<CallToolResult> {
    if (this.#isClosed) throw closed();
    signal.throwIfAborted();
    const call = new AbortController();
    const abort = () => call.abort(signal.reason);
    signal.addEventListener("abort", abort);
    this.#calls.add(call);
    const session = this.#session();
    session.users++;
    try {
      return await this.#send(session, tool, input, call.signal);
    } catch (error) {
      throw call.signal.aborted ? call.signal.reason : error;
    } finally {
      signal.removeEventListener("abort", abort);
      this.#calls.delete(call);
      session.users--;
      this.#closeIfSpent(session);
    }
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    for (const call of this.#calls) call.abort(closed());
    await Promise.all(Array.from(this.#sessions, (session) => session.close()));
  }

  async #send(session: Session, tool: Tool, input: Record<string, unknown>, signal: AbortSignal) {
    const aborted = new Promise<never>((_, reject) => signal.addEventListener("abort", reject));
    const client: Client = await Promise.race([session.ready, aborted]).catch((error) => {
      throw reconnectFailure(tool.name, error, this.#settings.target);
    });
    const options = {
      signal,
      timeout: this.#settings.timeoutMs,
      resetTimeoutOnProgress: true,
      onprogress() {},
      // Given the definition, the client never sends a call again. Given its output schema, it would run the
      // server's patterns on Node's thread, and could refuse the answer to a call that has had its effect.
      toolDefinition: { ...tool, outputSchema: undefined },
    };
    const result = await client.callTool({ name: tool.name, arguments: input }, options).catch((error) => {
      if (!signal.aborted && isLoss(error)) session.giveUp();
      throw callFailure(tool.name, error, this.#settings);
    });
    // If the call changed the list, the run that follows this one should see that.
    const { reading } = session;
    if (reading) await Promise.race([reading, delay(MAX_LIST_WAIT_MS, undefined, { ref: false })]);
    return result;
  }

  #session(): Session {
    const last = this.#newest;
    if (last && !last.isLost) return last;
    last?.giveUp();
    if (last) this.#closeIfSpent(last);
    const session = new Session(this.#settings, (tools) => this.#take(tools));
    session.ready.catch(() => {
      session.giveUp();
      this.#closeIfSpent(session);
    });
    this.#sessions.add(session);
    this.#newest = session;
    return session;
  }

  #closeIfSpent(session: Session): void {
    if (session.isLost && session.users === 0)
      void session.close().then(() => this.#sessions.delete(session));
  }

  #take(tools: Tool[]): void {
    const listed = JSON.stringify(tools);
    if (listed === this.#listed) return;
    this.#onTools(tools);
    this.#tools = tools;
    this.#listed = listed;
  }
}
