// The framing of git's wire protocol: four hex digits of length, and then that many bytes less four.

import type { Network } from "../repo/network.js";

export const FLUSH = "0000";

export function packet(line: string): string {
  return `${(Buffer.byteLength(line) + 5).toString(16).padStart(4, "0")}${line}\n`;
}

export function textOf(payload: Buffer): string {
  return payload.toString().replace(/\n$/, "");
}

/** The payloads of a stream. That of a flush is empty. */
export async function* packetsOf(
  chunks: AsyncIterable<Uint8Array> | Iterable<Uint8Array>,
): AsyncGenerator<Buffer> {
  let rest: Buffer = Buffer.alloc(0);
  for await (const chunk of chunks) {
    rest = Buffer.concat([rest, chunk]);
    while (rest.length >= 4) {
      const digits = rest.toString("latin1", 0, 4);
      if (!/^(?!000[123])[0-9a-f]{4}$/i.test(digits)) throw new Error("the answer is not in git's protocol");
      const length = Number.parseInt(digits, 16) || 4;
      if (length > rest.length) break;
      const payload = rest.subarray(4, length);
      if (payload.toString("latin1", 0, 4) === "ERR ")
        throw new Error(`remote error: ${textOf(payload).slice(4)}`);
      yield payload;
      rest = rest.subarray(length);
    }
  }
  if (rest.length > 0) throw new Error("the remote's answer is cut short");
}

const MAX_KEPT = 64 * 1024;

/** Takes apart an answer that interleaves data with what the server prints. */
export class Bands {
  /** The finished lines that the server printed, each after `remote: `. */
  printed = "";
  readonly #network: Network;
  #line = "";

  constructor(network: Network) {
    this.#network = network;
  }

  /** `onLine` gets the packets that are in no band. */
  async *data(
    body: AsyncIterable<Uint8Array>,
    onLine: (line: string) => void = () => {},
  ): AsyncGenerator<Buffer> {
    for await (const payload of packetsOf(body)) {
      if (payload[0] === 1) yield payload.subarray(1);
      else if (payload[0] === 2) this.#print(payload.toString("utf8", 1));
      else if (payload[0] === 3) throw new Error(`remote error: ${textOf(payload).slice(1)}`);
      else onLine(textOf(payload));
    }
    if (this.#line) this.#print("\n");
  }

  /** Whole lines only, or a secret that the server repeats could be split where no filter finds it. */
  #print(text: string): void {
    const lines = (this.#line + text).split(/(?<=[\r\n])/);
    this.#line = /[\r\n]$/.test(text) ? "" : (lines.pop() ?? "").slice(0, MAX_KEPT);
    for (const line of lines) {
      this.#network.message(line);
      if (line.endsWith("\n") && this.printed.length < MAX_KEPT) this.printed += `remote: ${line}`;
    }
  }
}
