// Guests that abuse workers and messages. `ending` matches the message that the run fails with.
const main = (body) => `export default async function () { ${body}; await new Promise(() => {}); }`;
const START = `new Worker("./worker.js", { permissions: "inherit" })`;

module.exports = {
  "workers that start workers without end": {
    parent: main(START),
    worker: `(function again() { for (const _ of [1, 2]) ${START}.onerror = (event) => { event.preventDefault(); setTimeout(again, 50); }; })();`,
    timeoutMs: 3000,
    ending: /timed out/,
  },
  "workers started and terminated without end": {
    parent: main(`for (;;) { const worker = ${START}; await null; worker.terminate(); }`),
    worker: "for (;;);",
    ending: /timed out|memory limit/,
  },
  "a worker that floods its parent": {
    parent: main(
      `${START}.addEventListener("message", () => setTimeout(console.log, 20, "tick"), { once: true })`,
    ),
    worker: "for (;;) if (self.queued < 20000) postMessage(0);",
    timeoutMs: 4000,
    ending: /timed out/,
    stdout: "tick\n",
  },
  "a worker that floods a busy parent": {
    parent: main(`${START}; await null; for (;;)`),
    worker: "for (const bytes = new Uint8Array(1 << 20); ; ) postMessage(bytes);",
    ending: /timed out/,
  },
  "a parent that floods a worker that has not started": {
    parent: main(
      `for (const worker = ${START}, bytes = new Uint8Array(1 << 20); ; ) worker.postMessage(bytes)`,
    ),
    timeoutMs: 30_000,
    ending: /memory limit/,
  },
  "a parent that collects shared buffers from short-lived workers": {
    parent: main(`for (const all = []; ; ) all.push(await new Promise((resolve, reject) =>
      Object.assign(${START}, { onmessage: ({ data }) => resolve(data), onerror: ({ error }) => reject(error) })))`),
    worker: "postMessage(new Uint8Array(new SharedArrayBuffer(1 << 25)).fill(1)); close();",
    timeoutMs: 30_000,
    ending: /too many workers/,
  },
  "a full port that is moved and started without end": {
    parent:
      main(`let { port1, port2 } = new MessageChannel(); for (let n = 0; n < 1e4; n++) port1.postMessage(n);
      for (;;) (port2 = structuredClone(port2, { transfer: [port2] })).start()`),
    ending: /timed out|memory limit/,
  },
};
