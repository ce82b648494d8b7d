import { StringDecoder } from "../string_decoder.js";

const LINE_FEED = 10;

/** A slice keeps its whole chunk alive, so keeping one line in a hundred would keep all of a file. */
const copyOf = (slice: string) => ` ${slice}`.slice(1);

/** Cuts chunks of UTF-8 or text into lines, which end at LF, CRLF or CR. */
export class LineSplitter {
  /** What has come since the last line's end. */
  rest = "";
  readonly #decoder = new StringDecoder("utf8");
  readonly #onLine: (line: string) => void;
  #endedInReturn = false;

  constructor(onLine: (line: string) => void) {
    this.#onLine = onLine;
  }

  write(chunk: string | Uint8Array): void {
    const text = this.#decoder.write(chunk);
    if (text === "") return;
    let start = this.#endedInReturn && text.charCodeAt(0) === LINE_FEED ? 1 : 0;
    this.#endedInReturn = text.endsWith("\r");
    let feed = text.indexOf("\n", start);
    let carriage = text.indexOf("\r", start);
    while (feed !== -1 || carriage !== -1) {
      const isCarriage = carriage !== -1 && (feed === -1 || carriage < feed);
      const end = isCarriage ? carriage : feed;
      const line = copyOf(this.rest + text.slice(start, end));
      this.rest = "";
      start = isCarriage && feed === end + 1 ? end + 2 : end + 1;
      if (isCarriage) carriage = text.indexOf("\r", start);
      if (feed !== -1 && feed < start) feed = text.indexOf("\n", start);
      this.#onLine(line);
    }
    this.rest += text.slice(start);
  }
}
