// One connection to a server, from its handshake until it is lost or closed.

import type { Client, Tool, Transport } from "@modelcontextprotocol/client";
import { type Channel, httpChannel, stdioChannel } from "./channels.js";
import { isRefusal, isTimeout } from "./failures.js";
import type { Settings, Target } from "./options.js";
import { loadPeer } from "./peer.js";
import { ToolList } from "./tool-list.js";

const { name, version } = require("../../../../package.json");

export class Session {
  /** Resolves once the server has listed its tools. */
  readonly ready: Promise<Client>;
  /** The calls that are using it. */
  users = 0;
  readonly #settings: Settings;
  #channel: Channel | undefined;
  #list: ToolList | undefined;
  #isLost: (() => boolean) | undefined;
  #closing: Promise<void> | undefined;

  constructor(settings: Settings, onTools: (tools: Tool[]) => void) {
    this.#settings = settings;
    this.ready = this.#open(onTools);
  }

  get isLost(): boolean {
    return this.#isLost?.() ?? false;
  }

  get stderr(): string {
    return this.#channel?.stderr() ?? "";
  }

  get reading(): Promise<unknown> | undefined {
    return this.#list?.reading;
  }

  /** Calls that are under way may still end well, but it gets no others. */
  giveUp(): void {
    this.#isLost = () => true;
    this.#list?.stop();
  }

  close(): Promise<void> {
    this.giveUp();
    this.#closing ??= this.#channel?.close() ?? Promise.resolve();
    return this.#closing;
  }

  async #open(onTools: (tools: Tool[]) => void): Promise<Client> {
    const { target, setupTimeoutMs } = this.#settings;
    const client = target.kind === "client" ? (target.client as Client) : await this.#connect(target);
    if (this.#closing) throw new Error("Not connected");
    const transport: Transport | undefined = client.transport;
    this.#list = new ToolList(client, setupTimeoutMs, onTools);
    this.#isLost = () => client.transport !== transport;
    await this.#list.start();
    return client;
  }

  async #connect(target: Exclude<Target, { kind: "client" }>): Promise<Client> {
    const peer = loadPeer();
    const attempt = async (mode: "auto" | "legacy") => {
      this.#channel = target.kind === "url" ? httpChannel(peer, target) : stdioChannel(peer, target);
      const client = new peer.Client({ name, version }, { versionNegotiation: { mode } });
      await client.connect(this.#channel.transport, { timeout: this.#settings.setupTimeoutMs });
      return client;
    };
    // Over stdio, asking for the newest protocol starts the server twice, so it is for one that refuses the older.
    const isHttp = target.kind === "url";
    try {
      return await attempt(isHttp ? "auto" : "legacy");
    } catch (error) {
      if (isHttp ? isTimeout(error) : !isRefusal(error)) throw error;
      await this.#channel?.close();
      if (this.#closing) throw error;
      return await attempt(isHttp ? "legacy" : "auto");
    }
  }
}
