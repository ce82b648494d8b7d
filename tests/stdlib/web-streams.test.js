const { matchesNode, runGuest } = require("../support/differential.js");

const prelude = `
  const of = (...chunks) => ReadableStream.from(chunks);
  const all = async (source) => { const items = []; for await (const item of source) items.push(item); return items; };`;

matchesNode(
  "node:stream/web",
  [
    "Object.entries(streamWeb).filter(([name, Class]) => Class.name !== name || (Class !== globalThis[name] && name !== 'ReadableStreamTee'))",
    "Promise.all(of(1, 2).tee().map(all))",
    "all(of(1, 2).pipeThrough(new TransformStream({ transform: (n, c) => c.enqueue(n * 10), flush: (c) => c.enqueue(0) })))",
    "all(of(1).pipeThrough(new TransformStream({ transform() { throw new RangeError(); } })))",
    "all(of('a\\ud83d', '\\ude00', '', 1, '\\ud83d').pipeThrough(new TextEncoderStream()))",
    "all(of(Uint8Array.of(97, 0xe2), Uint8Array.of(0x82), Uint8Array.of(0xac, 0xe2)).pipeThrough(new TextDecoderStream()))",
    "all(of(Uint8Array.of(0xff)).pipeThrough(new TextDecoderStream('utf-8', { fatal: true })))",
    "all(of('text').pipeThrough(new TextDecoderStream()))",
    "new TextDecoderStream('nope')",
    "[new TextDecoderStream('sjis').encoding, new TextEncoderStream().encoding, String(of())]",
    "new WritableStream({}, new ByteLengthQueuingStrategy({ highWaterMark: 9 })).getWriter().desiredSize",
    `(async () => {
      const given = new Uint8Array(4), source = { type: "bytes", pull: (c) => c.enqueue(Uint8Array.of(1, 2)) };
      return [await new ReadableStream(source).getReader({ mode: "byob" }).read(given).then(({ value }) => value), given.length];
    })()`,
    "[of(), new WritableStream()].map((stream) => inspect(stream))",
  ],
  { prelude: `import { inspect } from "node:util"; ${prelude}` },
);

test("ReadableStreamTee, which Node 26 adds, can clone for its second branch", async () => {
  const { value } = await runGuest(`import { ReadableStreamTee } from "node:stream/web"; ${prelude}
    export default async () => {
      const [first, second] = ReadableStreamTee(of({ n: 1 }), true);
      for await (const chunk of first) chunk.n++;
      return all(second);
    };`);
  expect(value).toEqual([{ n: 1 }]);
});

test.each([
  ["its source", "{}", ["abort why", "cancel why"]],
  ["its source, and leaves both ends open", "{ preventAbort: true, preventCancel: true }", []],
])("aborting ends a pipe that waits on %s", async (_, options, heard) => {
  const { value } = await runGuest(`export default async () => {
    const heard = [], controller = new AbortController();
    const source = new ReadableStream({ pull: () => new Promise(() => {}), cancel: (why) => void heard.push("cancel " + why) });
    const sink = new WritableStream({ abort: (why) => void heard.push("abort " + why) });
    setTimeout(() => controller.abort("why"), 5);
    const reason = await source.pipeTo(sink, { ...${options}, signal: controller.signal }).catch((error) => error);
    return { reason, heard: heard.sort(), locked: [source.locked, sink.locked] };
  };`);
  expect(value).toEqual({ reason: "why", heard, locked: [false, false] });
});
