/** How a file is published. */
export interface ShareOptions {
  /** Milliseconds until the URL stops working. */
  expiresAfter: number;
  prefix?: string;
  contentType?: string;
  filename?: string;
  disposition?: "inline" | "attachment";
}

/** Publishes files of the workspace. */
export interface AssetsClient {
  /** Copies the file as it is now, and gives a URL that serves the copy. */
  share(path: string, options: ShareOptions): Promise<string>;
}
