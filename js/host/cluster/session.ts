// This node's life in the eyes of the others: one advisory lock, which the server frees when the node falls silent.

import { randomBytes, randomInt } from "node:crypto";
import { BlockList, isIPv6 } from "node:net";
import { setTimeout as delay } from "node:timers/promises";
import type { Client } from "pg";
import { unlessAborted } from "../workspace/runs/abort.js";
import { type Database, pause } from "./database.js";
import { misconfigured } from "./errors.js";
import type { NodeAddress } from "./types.js";

const PINGS_IN_FAILOVER = 5;

export interface Peer extends NodeAddress {
  id: number;
  key: Buffer;
}

/** SQL for whether that node's lock is free. It cannot be taken again until the statement has committed. */
export const isGone = (node: string) => `pg_try_advisory_xact_lock_shared(${node})`;

const LOOPBACK = new BlockList();
LOOPBACK.addSubnet("127.0.0.0", 8);
LOOPBACK.addAddress("::1", "ipv6");

const isLoopback = (host: string) =>
  host === "localhost" || LOOPBACK.check(host, isIPv6(host) ? "ipv6" : "ipv4");

export class Session {
  /** Far above the keys that applications choose for their own locks. */
  readonly id = 2 ** 52 + randomInt(2 ** 48 - 1);
  readonly key = randomBytes(32);
  /** Rises whenever the lock may have been free. */
  term = 0;
  readonly #database: Database;
  readonly #failoverMs: number;
  readonly #ending = new AbortController();
  #address: NodeAddress | undefined;
  #isClosing = false;
  /** The server counts its timeout from the end of a ping, which is later than its sending. */
  #liveUntil = 0;
  #kept: Promise<void> | undefined;

  constructor(database: Database, failoverMs: number) {
    this.#database = database;
    this.#failoverMs = failoverMs;
  }

  get isLive(): boolean {
    return performance.now() < this.#liveUntil;
  }

  async start(address: NodeAddress): Promise<void> {
    this.#address = address;
    const client = await this.#join();
    this.#kept = this.#keep(client);
    await this.#checkReach(address.host);
  }

  liveNodes(): Promise<(Peer & { is_closing: boolean; seen_from: string | null })[]> {
    return this.#database.query(`SELECT * FROM @.nodes WHERE NOT ${isGone("id")} ORDER BY id`);
  }

  /** So that a node which is closing too hands it nothing. */
  async announceClosing(): Promise<void> {
    this.#isClosing = true;
    await this.#database.query("UPDATE @.nodes SET is_closing = true WHERE id = $1", this.id);
  }

  async forgetDeadNodes(): Promise<void> {
    await this.#database.query(`DELETE FROM @.nodes WHERE ${isGone("id")}`);
  }

  async end(): Promise<void> {
    this.#ending.abort();
    await this.#kept;
  }

  async #join(): Promise<Client> {
    const client = await this.#database.connect();
    try {
      await client.query(`SET idle_session_timeout = ${this.#failoverMs}`);
      await client.query("SELECT pg_advisory_lock($1)", [this.id]);
      const register = `
        INSERT INTO @.nodes VALUES ($1, $2, $3, $4, host(inet_client_addr()), $5)
        ON CONFLICT (id) DO UPDATE SET is_closing = $5`;
      const { host, port } = this.#address as NodeAddress;
      const sentAt = performance.now();
      await client.query(this.#database.inSchema(register), [this.id, host, port, this.key, this.#isClosing]);
      this.term++;
      this.#liveUntil = sentAt + this.#failoverMs;
      return client;
    } catch (error) {
      client.connection.stream.destroy();
      throw error;
    }
  }

  async #keep(first: Client): Promise<void> {
    let client: Client | undefined = first;
    while (client || !this.#ending.signal.aborted) {
      if (client) {
        await this.#ping(client).catch(() => {});
        this.#liveUntil = 0;
        // Over a link that is cut, an orderly end would never come.
        await Promise.race([client.end(), pause()]);
        client.connection.stream.destroy();
      } else await pause();
      client = this.#ending.signal.aborted ? undefined : await this.#join().catch(() => undefined);
    }
  }

  /** Settles when the session is over. An answer shows that the lock has been held all along. */
  async #ping(client: Client): Promise<void> {
    const over = new AbortController();
    const end = () => over.abort();
    const { signal } = over;
    client.once("error", end).once("end", end);
    this.#ending.signal.addEventListener("abort", end, { signal });
    try {
      while (!signal.aborted && !this.#ending.signal.aborted) {
        const sentAt = performance.now();
        await unlessAborted(client.query("SELECT 1"), signal);
        this.#liveUntil = sentAt + this.#failoverMs;
        await delay(this.#failoverMs / PINGS_IN_FAILOVER, undefined, { signal });
      }
    } finally {
      end();
    }
  }

  /** A loopback address is right only while all nodes are on one machine. */
  async #checkReach(host: string): Promise<void> {
    const nodes = await this.liveNodes();
    const machineOf = (seen: string | null | undefined) =>
      !seen || isLoopback(seen) ? "the server's" : seen;
    const ours = machineOf(nodes.find(({ id }) => id === this.id)?.seen_from);
    const other = nodes.find(
      (node) => machineOf(node.seen_from) !== ours && [host, node.host].some(isLoopback),
    );
    if (!other) return;
    throw misconfigured(
      `This node is at ${host}, and one on another machine is at ${other.host}, so they could not reach each other. ` +
        "Give every node a private address as listen.host.",
    );
  }
}
