// Keeps the samples off the network: Node's sockets stay on loopback, and a guest's `fetch` gets a stand-in.
import assert from "node:assert/strict";
import { Socket } from "node:net";
import { WorkerJavaScriptBackend } from "workcell";

const connectSocket = Socket.prototype.connect;
Socket.prototype.connect = function (...args) {
  // `net.connect` passes its arguments on as one array.
  const [target, name] = args.flat();
  const host = target.host ?? (typeof name === "string" ? name : "localhost");
  assert(["localhost", "127.0.0.1", "::1"].includes(host), `A sample may not connect to ${host}.`);
  return connectSocket.apply(this, args);
};

const standIns = new WeakSet();

/** For a hidden sample, whose guests need `fetch`. */
globalThis.backendWithGateway = (fetch) => {
  const backend = new WorkerJavaScriptBackend({ globalOutbound: { fetch } });
  standIns.add(backend);
  return backend;
};

// A guest's direct requests are made in Rust, where the check above cannot see them.
const connectBackend = WorkerJavaScriptBackend.prototype.connect;
WorkerJavaScriptBackend.prototype.connect = function (host) {
  const isOffline = standIns.has(this) || this.description.includes("no direct network access");
  assert(isOffline, "A sample's guest may have no network but the gateway of backendWithGateway().");
  return connectBackend.call(this, host);
};
