// The gate owns the connections, so an agent only holds defaults for its requests.

import { leftOut } from "../../shared/errors.js";
import EventEmitter from "../events.js";

export interface Agent {
  protocol: string;
  defaultPort: number;
  options: Record<string, unknown>;
}

type AgentClass = { new (options?: object): Agent; prototype: Agent };

function initialize(agent: Agent, given: object | undefined, protocol: string, defaultPort: number): void {
  const options: Record<string, unknown> = { ...given };
  Reflect.apply(EventEmitter, agent, []);
  Object.assign(agent, {
    protocol,
    defaultPort,
    options,
    keepAlive: options.keepAlive ?? false,
    keepAliveMsecs: options.keepAliveMsecs ?? 1000,
    maxSockets: options.maxSockets ?? Number.POSITIVE_INFINITY,
    maxTotalSockets: options.maxTotalSockets ?? Number.POSITIVE_INFINITY,
    maxFreeSockets: options.maxFreeSockets ?? 256,
    scheduling: options.scheduling ?? "lifo",
    requests: {},
    sockets: {},
    freeSockets: {},
    totalSocketCount: 0,
  });
}

/** A function and not a class, because packages call it with `this`, or without `new`. */
function agentClass(Base: { prototype: object }, protocol: string, defaultPort: number): AgentClass {
  function Agent(this: unknown, options?: object): Agent {
    const agent = this instanceof Agent ? this : Object.create(Agent.prototype);
    initialize(agent, options, protocol, defaultPort);
    return agent;
  }
  Object.setPrototypeOf(Agent, Base);
  Object.setPrototypeOf(Agent.prototype, Base.prototype);
  return Agent as unknown as AgentClass;
}

export const Agent = agentClass(EventEmitter, "http:", 80);
export const SecureAgent = agentClass(Agent, "https:", 443);

Object.assign(Agent, { defaultMaxSockets: Number.POSITIVE_INFINITY });
Object.assign(Agent.prototype, {
  getName: ({ host = "localhost", port = "", localAddress = "" } = {}) => `${host}:${port}:${localAddress}`,
  addRequest: leftOut("http.Agent.addRequest"),
  createConnection: leftOut("http.Agent.createConnection"),
  destroy() {},
});
