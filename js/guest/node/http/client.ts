// What `node:http` and `node:https` have alike.

import { leftOut } from "../../shared/errors.js";
import type { Agent as AnyAgent } from "./agent.js";
import { readArguments } from "./options.js";
import { ClientRequest } from "./request.js";

export function clientOf(name: "http" | "https", Agent: new (options: object) => AnyAgent) {
  const builtInAgent = new Agent({ keepAlive: true });

  function request(...args: unknown[]): ClientRequest {
    const [options, listener] = readArguments(args);
    return new ClientRequest(
      { ...options, agent: options.agent || module.globalAgent, _defaultAgent: builtInAgent },
      listener,
    );
  }

  const module = {
    Agent,
    globalAgent: builtInAgent,
    request,
    get: (...args: unknown[]) => request(...args).end(),
    Server: leftOut(`${name}.Server`),
    createServer: leftOut(`${name}.createServer`),
  };
  return module;
}
