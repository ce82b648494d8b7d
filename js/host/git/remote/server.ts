// A repository on a smart HTTP server, in version 0 of the protocol.

import type { Config } from "../repo/config.js";
import type { HttpRequest, Network } from "../repo/network.js";
import { isRefName } from "../repo/refs.js";
import { shownUrl } from "../repo/urls.js";
import { packetsOf, textOf } from "./packets.js";

type Service = "git-upload-pack" | "git-receive-pack";

interface Client {
  network: Network;
  config?: Config;
}

/** The user and password stay in their place, where the transport looks for them. */
function throughProxy(url: string, proxy: string | undefined): string {
  if (!proxy) return url;
  const [, scheme, credentials = "", rest] = /^(\w+:\/\/)([^/]*@)?(.*)$/s.exec(url) ?? [];
  return proxy.replace("://", () => `://${credentials}`) + (proxy.endsWith("?") ? scheme : "/") + rest;
}

export class Server {
  /** By full name, in the server's order. `HEAD` is among them. */
  readonly refs = new Map<string, string>();
  /** What each annotated tag leads to. */
  readonly peeled = new Map<string, string>();
  readonly symbolic = new Map<string, string>();
  readonly shallow = new Set<string>();
  readonly capabilities = new Set<string>();

  private constructor(
    readonly client: Client,
    readonly url: string,
    readonly service: Service,
  ) {}

  static async connect(client: Client, url: string, service: Service): Promise<Server> {
    if (!/^https?:\/\//i.test(url)) {
      throw new Error(`'${shownUrl(url)}' is not a remote here: a remote needs an http or https URL`);
    }
    const server = new Server(client, url, service);
    const { body, headers } = await server.#request(`info/refs?service=${service}`, {
      method: "GET",
      headers: {},
    });
    if (!headers["content-type"]?.startsWith(`application/x-${service}-advertisement`)) {
      throw new Error(`'${shownUrl(url)}' does not speak git's smart HTTP protocol`);
    }
    let line: string | undefined;
    for await (const payload of packetsOf(body)) {
      line = textOf(payload);
      if (line !== "" && line !== "version 1" && !line.startsWith("# service=")) server.#note(line);
    }
    if (line !== "") throw new Error("the remote's list of refs is cut short");
    return server;
  }

  async post(body: Uint8Array): Promise<AsyncIterable<Uint8Array>> {
    const type = `application/x-${this.service}`;
    const headers = { "content-type": `${type}-request`, accept: `${type}-result` };
    return (await this.#request(this.service, { method: "POST", headers, body })).body;
  }

  /** Those of `wanted` that the server has, as the first line of a request lists them. */
  agree(...wanted: (string | false)[]): string {
    return wanted.filter((name) => name && this.capabilities.has(name)).join(" ");
  }

  #note(line: string): void {
    const [row = "", capabilities] = line.split("\0");
    for (const word of capabilities?.split(" ") ?? []) {
      const [, ref, target] = /^symref=([^:]+):(refs\/.+)$/.exec(word) ?? [];
      if (ref && target) this.symbolic.set(ref, checkedRef(target));
      if (/^object-format=(?!sha1$)/.test(word)) throw new Error(`a remote with ${word} is not supported`);
      this.capabilities.add(word);
    }
    const [, edge, oid, name = "", peels] =
      /^(?:shallow ([0-9a-f]{40})|([0-9a-f]{40}) (.+?)(\^\{\})?)$/s.exec(row) ?? [];
    if (edge) this.shallow.add(edge);
    else if (!oid) throw new Error("the remote's list of refs is damaged");
    else if (name !== "capabilities" && name !== ".have")
      (peels ? this.peeled : this.refs).set(checkedRef(name), oid);
  }

  async #request(path: string, request: Omit<HttpRequest, "url">) {
    const { network, config } = this.client;
    const base = throughProxy(this.url.replace(/(?<!\/)\/+$/, ""), config?.get("http.corsProxy"));
    const extra = config?.all("http.extraHeader") ?? [];
    const headers = { ...request.headers };
    // An empty value drops those before it.
    for (const header of extra.slice(extra.lastIndexOf("") + 1)) {
      const [name = "", ...value] = header.split(":");
      headers[name] = value.join(":").trim();
    }
    const response = await network.request({ ...request, headers, url: `${base}/${path}` });
    if (response.status === 200) return response;
    const [url, status] = [shownUrl(this.url), `HTTP ${response.status}`];
    if (response.status === 401) throw new Error(`Authentication failed for '${url}' (${status})`);
    if (response.status === 404) throw new Error(`repository '${url}' not found (${status})`);
    throw new Error(`unable to access '${url}': ${status}`);
  }
}

function checkedRef(name: string): string {
  if (name === "HEAD" || (name.startsWith("refs/") && isRefName(name))) return name;
  throw new Error(`the remote has the unsafe ref name ${JSON.stringify(name.slice(0, 200))}`);
}
