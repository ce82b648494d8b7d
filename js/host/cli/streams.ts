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
