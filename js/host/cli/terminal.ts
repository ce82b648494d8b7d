/** Makes text safe as one line of a terminal. Names and messages can come from a guest. */
export function printable(text: string): string {
  return text.replace(/\p{Cc}/gu, (control) => `\\x${control.charCodeAt(0).toString(16).padStart(2, "0")}`);
}

/** Tells the user something, as one line of stderr. */
export function report(message: string): void {
  process.stderr.write(`workcell: ${printable(message)}\n`);
}

/** The reader has gone, as `head` does. That is no failure, so the command ends without a word. */
export class ClosedPipe extends Error {}

/** Resolves once the stream has taken `data`, so a slow reader slows the writer. */
export function write(stream: NodeJS.WriteStream, data: string | Uint8Array): Promise<void> {
  return new Promise((resolve, reject) => {
    stream.write(data, (error?: NodeJS.ErrnoException | null) => {
      if (!error) resolve();
      else reject(error.code === "EPIPE" || error.code === "ECONNRESET" ? new ClosedPipe() : error);
    });
  });
}

/** A guest's text could move a terminal's cursor, and so hide a line from the person who reviews it. */
export function writeForReview(stream: NodeJS.WriteStream, text: string): Promise<void> {
  return write(stream, stream.isTTY ? text.replace(/[^\t\n]+/g, printable) : text);
}

/** For the last words of a command whose exit code is settled, and must not be lost with the reader. */
export async function writeLast(stream: NodeJS.WriteStream, text: string): Promise<void> {
  try {
    await write(stream, text);
  } catch (error) {
    if (!(error instanceof ClosedPipe)) throw error;
  }
}
