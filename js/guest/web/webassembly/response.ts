// What the streaming functions ask of their source, in Node's words.

import { errors } from "../../shared/validate.js";
import { Response } from "../response.js";

const refusal = (reason: string) =>
  Object.assign(new TypeError(`WebAssembly response ${reason}`), { code: "ERR_WEBASSEMBLY_RESPONSE" });

export function bodyOfResponse(response: unknown): Promise<ArrayBuffer> {
  if (!(response instanceof Response)) throw errors().invalidArgType("source", "Response", response);
  const type = response.headers.get("content-type");
  if (type !== "application/wasm") throw refusal(`has unsupported MIME type '${type}'`);
  if (!response.ok) throw refusal(`has status code ${response.status}`);
  const body = response as Response & { bodyUsed: boolean; arrayBuffer(): Promise<ArrayBuffer> };
  if (body.bodyUsed) throw refusal("body has already been used");
  return body.arrayBuffer();
}
