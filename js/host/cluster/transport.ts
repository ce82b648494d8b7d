// HTTP/2 between nodes, over TLS 1.3 with the called node's pre-shared key.

import { once } from "node:events";
import * as http2 from "node:http2";
import type { AddressInfo, Socket } from "node:net";
import { setTimeout as delay } from "node:timers/promises";
import * as tls from "node:tls";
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
/** Half of those that a connection has. */
const LAST_STREAM_ID = 2 ** 30;
const PINGS_IN_FAILOVER = 4;

/** `isAwaited` tells whether the caller cannot have given the call up for lost yet. */
type Receive = (stream: http2.ServerHttp2Stream, isAwaited: () => boolean) => void;

interface Link {
  session: http2.ClientHttp2Session;
  socket: Socket;
  connected: Promise<unknown>;
}

export class Transport {
  readonly #settings: Settings;
  readonly #server: http2.Http2SecureServer;
  readonly #callers = new Set<http2.ServerHttp2Session>();
  readonly #links = new Map<number, Link>();
  /** Over a link that is cut, a session that is destroyed would keep its socket, and the process, alive. */
  readonly #sockets = new Set<Socket>();
  #isClosed = false;

  constructor(settings: Settings, key: Buffer, receive: Receive) {
    this.#settings = settings;
    this.#server = http2.createSecureServer({
      ...TLS,
      ...HTTP,
      pskCallback: () => key,
      handshakeTimeout: settings.patienceMs,
    });
    this.#server.on("connection", (socket) => this.#track(socket));
    this.#server.on("session", (session) => {
      this.#callers.add(session.on("close", () => this.#callers.delete(session)));
      session.setLocalWindowSize(CONNECTION_WINDOW_BYTES);
      const isAwaited = this.#endWhenSilent(session, () => session.destroy());
      session.on("stream", (stream) =>
        receive(
          stream.on("error", () => {}),
          isAwaited,
        ),
      );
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
      throw new Unreachable(error);
    }
  }

  /** Breaks every stream to that node. */
  drop(node: number): void {
    this.#links.get(node)?.socket.destroy(new Error("the node has lost its lock"));
    this.#links.delete(node);
  }

  get linkedNodes(): number[] {
    return [...this.#links.keys()];
  }

  /** Lets the calls of others end, for this long. Those that were not begun are refused, so they can be made again. */
  async close(lingerMs: number): Promise<void> {
    this.#server.close();
    const closed = [...this.#callers].map(
      (session) => new Promise((resolve) => session.once("close", resolve).close()),
    );
    await Promise.race([Promise.all(closed), delay(lingerMs, undefined, { ref: false })]);
    this.#isClosed = true;
    for (const socket of this.#sockets) socket.destroy();
  }

  #track(socket: Socket): void {
    this.#sockets.add(socket.once("close", () => this.#sockets.delete(socket)));
  }

  async #connect(peer: Peer): Promise<http2.ClientHttp2Session> {
    if (this.#isClosed) throw new Error("this node is closed");
    let link = this.#links.get(peer.id);
    if (link && (link.session.state.nextStreamID ?? 0) > LAST_STREAM_ID) link.session.close();
    if (!link || link.session.closed || link.session.destroyed || link.socket.destroyed) {
      link = this.#link(peer);
      this.#links.set(peer.id, link);
    }
    await link.connected;
    return link.session;
  }

  #link({ id, host, port, key }: Peer): Link {
    const socket = tls.connect({
      ...TLS,
      host,
      port,
      ALPNProtocols: ["h2"],
      pskCallback: () => ({ psk: key, identity: "workcell" }),
      // A server that shows a certificate has not used the key.
      checkServerIdentity: (_, certificate) =>
        certificate?.raw ? new Error("it is not that node") : undefined,
      rejectUnauthorized: true,
    });
    this.#track(socket);
    const session = http2.connect("https://node", { ...HTTP, createConnection: () => socket });
    const connected = new Promise((resolve, reject) => {
      session.on("error", reject).once("remoteSettings", resolve);
      socket.on("error", reject).once("close", () => {
        if (this.#links.get(id)?.socket === socket) this.#links.delete(id);
        reject(new Error("the connection was closed"));
      });
    }).then(() => session.setLocalWindowSize(CONNECTION_WINDOW_BYTES));
    this.#endWhenSilent(session, () => socket.destroy(new Error("the other node did not answer")));
    return { session, socket, connected };
  }

  /**
   * A link that is cut gives no error of its own. Gives a test of whether the other end has answered so lately that it
   * cannot have ended the link for silence, or seen this node lose its lock for it.
   */
  #endWhenSilent(session: http2.Http2Session, end: () => void): () => boolean {
    const everyMs = this.#settings.failoverMs / PINGS_IN_FAILOVER;
    let unanswered = 0;
    let heardAt = performance.now();
    const timer = setInterval(() => {
      const sentAt = performance.now();
      if (++unanswered > PINGS_IN_FAILOVER) {
        clearInterval(timer);
        end();
      } else if (!session.connecting && !session.closed && !session.destroyed) {
        session.ping((error) => {
          if (!error) [unanswered, heardAt] = [0, sentAt];
        });
      }
    }, everyMs).unref();
    session.once("close", () => clearInterval(timer));
    return () => performance.now() - heardAt < everyMs * (PINGS_IN_FAILOVER - 1);
  }
}
