import type { Socket } from "../net/socket.js";
import type { Callback, StreamOptions } from "../stream/library.js";
import Stream from "../stream.js";

/** Of these, Node keeps the first and drops any repeat. */
const SINGLE = new Set(
  `age authorization content-length content-type etag expires from host if-modified-since if-unmodified-since
  last-modified location max-forwards proxy-authorization referer retry-after server user-agent`.split(/\s+/),
);

function joined(name: string, values: string[]): string | string[] {
  if (name === "set-cookie") return [...values];
  return SINGLE.has(name) ? (values[0] as string) : values.join(name === "cookie" ? "; " : ", ");
}

export class IncomingMessage extends Stream.Readable {
  socket: Socket | undefined;
  httpVersion = "1.1";
  httpVersionMajor = 1;
  httpVersionMinor = 1;
  complete = false;
  aborted = false;
  url = "";
  method = null;
  statusCode: number | null = null;
  statusMessage: string | null = null;
  headers: Record<string, string | string[]> = {};
  headersDistinct: Record<string, string[]> = Object.create(null);
  rawHeaders: string[] = [];
  trailers = {};
  rawTrailers = [];

  constructor(socket?: Socket, options?: StreamOptions) {
    super(options);
    this.socket = socket;
  }

  get connection(): Socket | undefined {
    return this.socket;
  }

  setTimeout(milliseconds: number, listener?: () => void): this {
    if (listener) this.on("timeout", listener);
    this.socket?.setTimeout(milliseconds);
    return this;
  }

  _read(): void {}

  _destroy(error: unknown, callback: Callback): void {
    if (!this.complete) {
      this.aborted = true;
      this.emit("aborted");
      this.socket?.destroy(error);
    }
    // As in Node, a response that is cut short is no error to those who do not listen for one.
    callback(this.listenerCount("error") > 0 ? error : null);
  }
}

/** `fields` has each name, in lower case, followed by its value. */
export function setFields(message: IncomingMessage, fields: string[]): void {
  const { headersDistinct: distinct } = message;
  for (let index = 0; index < fields.length; index += 2) {
    const name = fields[index] as string;
    distinct[name] ??= [];
    distinct[name].push(fields[index + 1] as string);
  }
  message.rawHeaders = fields;
  message.headers = Object.fromEntries(
    Object.entries(distinct).map(([name, values]) => [name, joined(name, values)]),
  );
}
