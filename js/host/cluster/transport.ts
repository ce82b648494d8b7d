// HTTP/2 between nodes, over TLS 1.3 with the called node's pre-shared key.

import { once } from "node:events";
import * as http2 from "node:http2";
import { type AddressInfo, isIPv6 } from "node:net";
import { setTimeout as delay } from "node:timers/promises";
import { messageOf } from "../base/errors.js";
import { misconfigured, Unreachable } from "./errors.js";
import type { Settings } from "./options.js";
import type { Peer } from "./session.js";
import type { NodeAddress } from "./types.js";

/** OpenSSL takes a key from a callback only with SHA-256. */
const TLS = { minVersion: "TLSv1.3", ciphers: "TLS_AES_128_GCM_SHA256" } as const;
const ANY_ADDRESS = ["0.0.0.0", "::"];

const STREAM_WINDOW_BYTES = 2 ** 20;
/** Streams that nobody reads keep their windows, and must not use up the connection's or the session's memory. */
const HTTP = { settings: { initialWindowSize: STREAM_WINDOW_BYTES }, maxSessionMemory: 2 ** 20 };
const CONNECTION_WINDOW_BYTES = 2 ** 30;

export class Transport {
  readonly #settings: Settings;
  readonly #server: http2.Http2SecureServer;
  readonly #callers = new Set<http2.ServerHttp2Session>();
  readonly #links = new Map<number, { session: http2.ClientHttp2Session; connected: Promise<unknown> }>();

  constructor(settings: Settings, key: Buffer, serve: (stream: http2.ServerHttp2Stream) => void) {
    this.#settings = settings;
    this.#server = http2.createSecureServer({
      ...TLS,
      ...HTTP,
      pskCallback: () => key,
      handshakeTimeout: settings.patienceMs,
    });
    this.#server.on("stream", (stream) => serve(stream.on("error", () => {})));
    this.#server.on("session", (session) => {
      this.#callers.add(session.on("close", () => this.#callers.delete(session)));
      session.setLocalWindowSize(CONNECTION_WINDOW_BYTES);
      this.#endWhenSilent(session);
    });
  }

  /** Gives the address for the others, once this node has reached itself there. */
  async listen(self: Pick<Peer, "id" | "key">): Promise<NodeAddress> {
    const { listen, advertise } = this.#settings;
    await once(this.#server.listen(listen), "listening");
    const address = {
      host: advertise.host ?? listen.host,
      port: advertise.port ?? (this.#server.address() as AddressInfo).port,
    };
    if (ANY_ADDRESS.includes(address.host)) {
      throw misconfigured(
        `Other nodes cannot connect to ${address.host}. Give this machine's private address as advertise.host.`,
      );
    }
    await this.#connect({ ...self, ...address }).catch((error) => {
      throw misconfigured(
        `Other nodes could not reach this one at ${address.host}:${address.port}: ${messageOf(error)}`,
      );
    });
    this.drop(self.id);
    return address;
  }

  /** Rejects with `Unreachable`, before anything of a call is sent. */
  async open(peer: Peer): Promise<http2.ClientHttp2Stream> {
    try {
      return (await this.#connect(peer)).request({ ":method": "POST" }).on("error", () => {});
    } catch (error) {
      this.#links.delete(peer.id);
      throw new Unreachable(error);
    }
  }

  /** Breaks every stream to that node. */
  drop(node: number): void {
    this.#links.get(node)?.session.destroy(new Error("the node has lost its lock"));
    this.#links.delete(node);
  }

  get linkedNodes(): number[] {
    return [...this.#links.keys()];
  }

  /** Lets the streams that are open end, for this long. Those that were not begun are refused. */
  async close(lingerMs: number): Promise<void> {
    this.#server.close();
    const sessions = [...this.#callers, ...Array.from(this.#links.values(), ({ session }) => session)];
    const closed = sessions.map(
      (session) => new Promise((resolve) => session.once("close", resolve).close()),
    );
    await Promise.race([Promise.all(closed), delay(lingerMs, undefined, { ref: false })]);
    for (const session of sessions) session.destroy();
  }

  async #connect(peer: Peer): Promise<http2.ClientHttp2Session> {
    let link = this.#links.get(peer.id);
    if (!link || link.session.closed || link.session.destroyed) {
      const session = http2.connect(
        `https://${isIPv6(peer.host) ? `[${peer.host}]` : peer.host}:${peer.port}`,
        {
          ...TLS,
          ...HTTP,
          pskCallback: () => ({ psk: peer.key, identity: "workcell" }),
          // A server that shows a certificate has not used the key.
          checkServerIdentity: (_, certificate) =>
            certificate?.raw ? new Error("it is not that node") : undefined,
          rejectUnauthorized: true,
        },
      );
      const connected = once(session, "remoteSettings").then(() =>
        session.setLocalWindowSize(CONNECTION_WINDOW_BYTES),
      );
      const failed = once(session, "close").then(() =>
        Promise.reject(new Error("the connection was closed")),
      );
      link = { session, connected: Promise.race([connected, failed]) };
      session
        .on("error", () => {})
        .once("close", () => {
          if (this.#links.get(peer.id)?.session === session) this.#links.delete(peer.id);
        });
      this.#links.set(peer.id, link);
      this.#endWhenSilent(session);
    }
    await link.connected;
    return link.session;
  }

  /** A link that is cut gives no error of its own. */
  #endWhenSilent(session: http2.Http2Session): void {
    const rounds = 4;
    let unanswered = 0;
    const timer = setInterval(() => {
      if (++unanswered > rounds) session.destroy(new Error("the other node did not answer"));
      else if (!session.connecting && !session.closed && !session.destroyed) {
        session.ping((error) => {
          if (!error) unanswered = 0;
        });
      }
    }, this.#settings.failoverMs / rounds);
    session.once("close", () => clearInterval(timer));
  }
}
