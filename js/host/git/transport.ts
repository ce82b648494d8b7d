import { unescape as percentDecoded } from "node:querystring";
import { messageOf } from "../base/errors.js";
import type { HostList } from "../native/generated.js";
import type { GitAuth, GitNetworkOptions, GitProgress } from "../workspace/clients/git.js";
import { type Answer, fetchListed, type Outgoing } from "./listed-fetch.js";
import type { HttpRequest, HttpResponse, Network } from "./repo/network.js";
import { withoutCredentials } from "./repo/urls.js";

const MAX_REDIRECTS = 20;
const REDIRECTS = [301, 302, 303, 307, 308];
const PROTOCOL_HEADERS = ["accept", "content-type"];
const ENDPOINT = /\/(info\/refs|git-upload-pack|git-receive-pack)(\?.*)?$/;

export interface TransportLimits {
  signal?: AbortSignal | undefined;
  /** Without a list, any server may be reached. */
  hosts?: HostList | undefined;
}

/** One call's talk with servers. Credentials go only to the origin that they were given for. */
export class Transport implements Network {
  readonly #options: GitNetworkOptions;
  readonly #limits: TransportLimits;
  readonly #secrets = new Set<string>();
  /** What `onAuth` answered, by the repository's URL. */
  readonly #answers = new Map<string, GitAuth>();
  /** Where a repository's first request was redirected. The later ones go straight there. */
  readonly #moved = new Map<string, string>();

  constructor(options: GitNetworkOptions, limits: TransportLimits = {}) {
    this.#options = options;
    this.#limits = limits;
  }

  async request(request: HttpRequest): Promise<HttpResponse> {
    const url = httpUrl(request.url);
    const inUrl: GitAuth = {};
    if (url.username) inUrl.username = percentDecoded(url.username);
    if (url.password) inUrl.password = percentDecoded(url.password);
    url.username = url.password = "";
    const base = url.href.replace(ENDPOINT, "");
    const { onAuth } = this.#options;
    const response = await this.#follow(url, base, request, this.#answers.get(base) ?? inUrl);
    if (response.status !== 401 || !onAuth || this.#answers.has(base)) return response;
    await discard(response);
    const auth = await onAuth(base, { ...inUrl, headers: { ...this.#options.headers } });
    if (auth?.cancel) throw new Error("onAuth cancelled the operation");
    if (!auth) return { ...response, body: (async function* () {})() };
    this.#answers.set(base, auth);
    return this.#follow(url, base, request, auth);
  }

  progress(progress: GitProgress): void {
    tell(() => this.#options.onProgress?.(progress));
  }

  message(text: string): void {
    tell(() => this.#options.onMessage?.(this.redact(text)));
  }

  /** `text` without the credentials of any URL, nor any that this call has sent. */
  redact(text: string): string {
    const secrets = [...this.#secrets].filter((secret) => secret.length > 3);
    return secrets.reduce((rest, secret) => rest.replaceAll(secret, "***"), withoutCredentials(text));
  }

  async #follow(given: URL, base: string, request: HttpRequest, auth: GitAuth): Promise<HttpResponse> {
    const sent = Object.entries(request.headers);
    const protocol = sent.filter(([name]) => PROTOCOL_HEADERS.includes(name));
    const credentials = this.#credentials(
      auth,
      Object.fromEntries(sent.filter((header) => !protocol.includes(header))),
    );
    let { method, body } = request;
    let url = httpUrl((this.#moved.get(base) ?? base) + given.href.slice(base.length));
    let isTrusted = true;
    for (let hops = 0; hops <= MAX_REDIRECTS; hops++) {
      isTrusted &&= url.origin === given.origin;
      const headers = new Headers(protocol);
      if (isTrusted) for (const [name, value] of credentials) headers.set(name, value);
      const answer = await this.#send(url, { method, headers, body, signal: this.#limits.signal });
      const { location } = answer.headers;
      if (!REDIRECTS.includes(answer.status) || location === undefined) {
        if (hops > 0 && request.method === "GET" && answer.status === 200) {
          this.#moved.set(base, url.href.replace(ENDPOINT, ""));
        }
        return { ...answer, url: url.href };
      }
      await discard(answer);
      url = httpUrl(location, url);
      url.username = url.password = "";
      if (answer.status < 307) [method, body] = ["GET", undefined];
    }
    throw new Error(`no answer from ${given.host}: redirect count exceeded`);
  }

  async #send(url: URL, request: Outgoing): Promise<Answer> {
    const { hosts } = this.#limits;
    try {
      if (hosts) return await fetchListed(hosts, url, request);
      const response = await fetch(url, { ...request, redirect: "manual" } as RequestInit);
      const { status, statusText, headers, body } = response;
      return {
        status,
        statusText,
        headers: Object.fromEntries(headers),
        body: body ?? new Blob([]).stream(),
      };
    } catch (error) {
      const reason = messageOf((error as Error).cause ?? error);
      throw new Error(this.redact(`no answer from ${url.host}: ${reason}`));
    }
  }

  /** The caller's headers, which are all taken for secrets. */
  #credentials({ username, password, headers }: GitAuth, configured: Record<string, string>): Headers {
    const pair = Buffer.from(`${username ?? ""}:${password ?? ""}`).toString("base64");
    const basic = username || password ? { authorization: `Basic ${pair}` } : {};
    const all = new Headers();
    for (const [name, value] of [configured, this.#options.headers, basic, headers].flatMap((each) =>
      Object.entries(each ?? {}),
    )) {
      this.#noteSecret(String(value));
      try {
        all.set(name, value);
      } catch {
        // The original message repeats the value.
        throw new Error(`the header '${name}' is not valid in HTTP`);
      }
    }
    return all;
  }

  #noteSecret(header: string): void {
    const token = header.replace(/^(basic|bearer|token) /i, "");
    this.#secrets.add(token);
    if (!/^basic /i.test(header)) return;
    const [user = "", ...password] = Buffer.from(token, "base64").toString().split(":");
    const secret = password.join(":") || user;
    this.#secrets.add(secret).add(encodeURIComponent(secret));
  }
}

function httpUrl(address: string, base?: URL): URL {
  const url = URL.canParse(address, base?.href) ? new URL(address, base) : undefined;
  if (url?.protocol === "http:" || url?.protocol === "https:") return url;
  throw new Error("a remote needs an http or https URL");
}

/** Frees the connection of an answer that will not be read. */
async function discard({ body }: Answer): Promise<void> {
  if (body instanceof ReadableStream) await body.cancel().catch(() => {});
  else (body as { destroy?(): void }).destroy?.();
}

/** A listener that fails must not end the transfer, nor surface as an unhandled rejection. */
function tell(listen: () => unknown): void {
  void (async () => listen())().catch(() => {});
}
