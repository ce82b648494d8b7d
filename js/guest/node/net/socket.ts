// Sockets that never connect. Packages make one to look at it, and an HTTP request has one for its timeout.

import { load } from "../../core/index.js";
import { notSupported } from "../../shared/errors.js";
import { validateNumber } from "../../shared/validate.js";
import type { Callback, Duplex } from "../stream/library.js";
import Stream from "../stream.js";

export interface Socket extends Duplex {
  connecting: boolean;
  encrypted?: boolean;
  timeout?: number;
  _handle: object | null;
  _idle?: { refresh(): void };
  setTimeout(milliseconds: number, listener?: () => void): this;
}

type SocketClass = { new (wrapped?: object): Socket; prototype: Socket };

const timers = () => load<typeof import("../../web/timers.js")>("web/timers");

function stopTimer(socket: Socket): void {
  if (socket._idle) timers().clearTimeout(socket._idle);
  socket._idle = undefined;
}

function itself(this: Socket): Socket {
  return this;
}

/** Functions and not classes, because packages inherit from them with `.call(this)`. */
export const Socket = function Socket(this: Socket) {
  Stream.Duplex.call(this);
  this.connecting = false;
  this._handle = null;
} as unknown as SocketClass;

export const TLSSocket = function TLSSocket(this: Socket, wrapped?: object) {
  Reflect.apply(Socket, this, []);
  this.encrypted = true;
  // HTTP/2 clients read this as they load, to find the class that wraps a stream as a socket.
  if (wrapped) this._handle = { _parentWrap: new Socket() };
} as unknown as SocketClass;

Object.setPrototypeOf(Socket, Stream.Duplex);
Object.setPrototypeOf(Socket.prototype, Stream.Duplex.prototype);
Object.setPrototypeOf(TLSSocket, Socket);
Object.setPrototypeOf(TLSSocket.prototype, Socket.prototype);

Object.assign(Socket.prototype, {
  connect(): never {
    throw notSupported("net.Socket.connect");
  },

  setTimeout(this: Socket, milliseconds: number, listener?: () => void): Socket {
    validateNumber(milliseconds, "msecs", 0);
    stopTimer(this);
    this.timeout = milliseconds;
    if (milliseconds === 0 || this.destroyed)
      return listener ? this.removeListener("timeout", listener) : this;
    this._idle = timers()
      .setTimeout(() => this.emit("timeout"), milliseconds)
      .unref();
    return listener ? this.once("timeout", listener) : this;
  },

  address: () => ({}),
  setKeepAlive: itself,
  setNoDelay: itself,
  ref: itself,
  unref: itself,
  _read() {},
  _write: (_chunk: unknown, _encoding: string, callback: Callback) =>
    callback(notSupported("net.Socket.write")),

  _destroy(this: Socket, error: unknown, callback: Callback): void {
    stopTimer(this);
    callback(error);
  },
});
