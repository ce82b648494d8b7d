import type { GitHttpRequest, GitHttpResponse } from "isomorphic-git";
import { messageOf } from "../../base/errors.js";
import type { GitNetworkOptions, GitProgress } from "../../workspace/clients/git.js";
import { type Allowance, gather } from "./allowance.js";
import { type Answer, fetchListed } from "./listed-fetch.js";
import { breathe } from "./pace.js";

/** `text`, with the user and password taken out of every URL in it. */
export function withoutCredentials(text: string): string {
  return text.replace(/(:\/\/)[^\s/]*@/g, "$1");
}

/** One call's talk with a server. It keeps the credentials that it sends out of what it reports. */
export class Transport {
  readonly #options: GitNetworkOptions;
  readonly #allowance: Allowance | undefined;
  readonly #secrets = new Set<string>();
  /** Where the first request was redirected. The later ones go straight there. */
  #moved: { from: string; to: string } | undefined;

  constructor(options: GitNetworkOptions, allowance: Allowance | undefined) {
    this.#options = options;
    this.#allowance = allowance;
  }

  /** Runs `talk` with the network arguments of isomorphic-git. */
  async run<Result>(url: string, talk: (network: Network) => Promise<Result>): Promise<Result> {
    if (!/^https?:\/\//i.test(url) || !URL.canParse(url))
      throw new Error("a remote needs an http or https URL");
    try {
      return await talk(this.network(url));
    } catch (error) {
      // The original is dropped, since its fields may hold the URL or the server's answer.
      throw new Error(this.#redact(messageOf(error)));
    }
  }

  network(url: string) {
    const { headers, onAuth, onProgress, onMessage } = this.#options;
    // A listener that fails must not end the transfer, nor surface as an unhandled rejection.
    const tell = (listen: () => unknown) => void (async () => listen())().catch(() => {});
    return {
      url: url.replace(/(?<!\/)\/+$/, ""),
      http: { request: (request: GitHttpRequest) => this.#request(request) },
      headers: { ...headers },
      onAuth,
      onMessage: (message: string) => tell(() => onMessage?.(this.#redact(message))),
      onProgress(progress: GitProgress) {
        tell(() => onProgress?.(progress));
        return breathe();
      },
    };
  }

  async #request({ url: given, method, headers: sent = {}, body }: GitHttpRequest): Promise<GitHttpResponse> {
    this.#noteSecrets(sent);
    const headers = new Headers(sent);
    const url = this.#moved ? given.replace(this.#moved.from, () => this.#moved?.to ?? "") : given;
    if (new URL(url).origin !== new URL(given).origin) headers.delete("authorization");
    const upload = body && (await gather(body as AsyncIterable<Uint8Array>, undefined));
    const hosts = this.#allowance?.hosts;
    const request = { method, headers, body: upload, signal: this.#allowance?.signal };
    let response: Answer;
    let content: Buffer;
    try {
      response = await (hosts ? fetchListed(hosts, url, request) : fetch(url, request));
      content = response.body ? await gather(response.body, this.#allowance) : Buffer.alloc(0);
    } catch (error) {
      throw new Error(`no answer from ${new URL(url).host}: ${messageOf((error as Error).cause ?? error)}`);
    }
    const baseOf = (address: string) => address.replace(/\/info\/refs\?.*/, "");
    if (response.redirected && method === "GET")
      this.#moved = { from: baseOf(given), to: baseOf(response.url) };
    if (response.ok && given.endsWith("?service=git-upload-pack")) content = withHead(content);
    return {
      url,
      statusCode: response.status,
      statusMessage: response.statusText,
      headers: Object.fromEntries(response.headers),
      body: inPieces(content),
    };
  }

  #noteSecrets(headers: Record<string, string>): void {
    for (const [name, value] of Object.entries(headers)) {
      if (name === "accept" || name === "content-type") continue;
      const token = String(value).replace(/^(basic|bearer|token) /i, "");
      this.#secrets.add(token);
      if (!/^basic /i.test(value)) continue;
      const [user = "", ...password] = Buffer.from(token, "base64").toString().split(":");
      const secret = password.join(":") || user;
      this.#secrets.add(secret).add(encodeURIComponent(secret));
    }
  }

  #redact(text: string): string {
    const secrets = [...this.#secrets].filter((secret) => secret.length > 3);
    return secrets.reduce((rest, secret) => rest.replaceAll(secret, "***"), withoutCredentials(text));
  }
}

type Network = ReturnType<Transport["network"]>;

async function* inPieces(content: Buffer): AsyncIterableIterator<Uint8Array> {
  const size = 64 * 1024;
  for (let start = 0; start < content.length; start += size) {
    await breathe();
    yield content.subarray(start, start + size);
  }
}

/** A server whose default branch does not exist lists no HEAD, and the library cannot fetch without one. */
function withHead(advertisement: Buffer): Buffer {
  const text = advertisement.toString("latin1");
  if (!text.endsWith("0000") || /[0-9a-f]{40} HEAD[\0\n]/.test(text)) return advertisement;
  const branch = /([0-9a-f]{40}) refs\/heads\/main[\0\n]/.exec(text) ?? /([0-9a-f]{40}) refs\//.exec(text);
  return branch ? Buffer.from(`${text.slice(0, -4)}0032${branch[1]} HEAD\n0000`, "latin1") : advertisement;
}
