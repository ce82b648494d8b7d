import type { GitProgress } from "../../workspace/clients/git.js";

export interface HttpRequest {
  url: string;
  method: "GET" | "POST";
  headers: Record<string, string>;
  body?: Uint8Array;
}

export interface HttpResponse {
  /** Where the answer came from, after redirects. */
  url: string;
  status: number;
  statusText: string;
  headers: Record<string, string>;
  body: AsyncIterable<Uint8Array>;
}

/** Git's only way to a server. Credentials, `onAuth` and the address rules are on its far side. */
export interface Network {
  request(request: HttpRequest): Promise<HttpResponse>;
  progress(progress: GitProgress): void;
  /** Passes on what the server prints. */
  message(text: string): void;
}
