// A web stream crosses as a message port. Its chunks follow one at a time, each when it is asked for.

import { MessageChannel, type MessagePort } from "../message-channel.js";
import { ReadableStream, type ReadableStreamDefaultController, WritableStream } from "../streams.js";

type Signal = [kind: "chunk" | "pull" | "close" | "error", detail?: unknown];

function listen(port: MessagePort, onSignal: (...signal: Signal) => void): void {
  port.addEventListener("message", ({ data }: { data: Signal }) => onSignal(...data));
  port.addEventListener("close", () =>
    onSignal("error", new TypeError("The other side of the stream is gone.")),
  );
}

function finish(port: MessagePort, ...signal: Signal): void {
  try {
    port.postMessage(signal);
  } catch (uncloneable) {
    port.postMessage(["error", `${uncloneable}`]);
  }
  port.close();
}

export function readableOver(port: MessagePort): ReadableStream {
  const start = (controller: ReadableStreamDefaultController<unknown>) =>
    listen(port, (kind, detail) => {
      if (kind === "chunk") return controller.enqueue(detail);
      port.close();
      return kind === "close" ? controller.close() : controller.error(detail);
    });
  const cancel = (reason: unknown) => finish(port, "error", reason);
  return new ReadableStream({ start, pull: () => port.postMessage(["pull"]), cancel }, { highWaterMark: 0 });
}

export function writableOver(port: MessagePort): WritableStream {
  let wanted = 0;
  let failure: { reason: unknown } | undefined;
  let wake = () => {};
  return new WritableStream({
    start: (controller) =>
      listen(port, (kind, reason) => {
        if (kind === "pull") wanted++;
        else {
          failure = { reason };
          controller.error(reason);
          port.close();
        }
        wake();
      }),
    async write(chunk) {
      while (wanted === 0 && !failure) {
        await new Promise<void>((resolve) => {
          wake = resolve;
        });
      }
      if (failure) throw failure.reason;
      wanted--;
      try {
        port.postMessage(["chunk", chunk]);
      } catch (uncloneable) {
        finish(port, "error", uncloneable);
        throw uncloneable;
      }
    },
    close: () => finish(port, "close"),
    abort: (reason) => finish(port, "error", reason),
  });
}

/** Locks the stream, and gives the port that stands for it. A failure of the pipe has reached both its ends. */
export function connect(stream: ReadableStream | WritableStream): MessagePort {
  const { port1, port2 } = new MessageChannel();
  const piped =
    stream instanceof ReadableStream
      ? stream.pipeTo(writableOver(port1))
      : readableOver(port1).pipeTo(stream);
  piped.catch(() => {});
  return port2;
}
