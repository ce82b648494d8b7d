const { matchesNode } = require("../support/differential.js");

const scene = (body) => `(async () => { const log = []; ${body}; return log; })()`;

const prelude = `
  import { finished, pipeline } from "node:stream/promises";
  import consumers from "node:stream/consumers";
  const { Readable, Writable, Duplex, Transform, PassThrough } = stream;
  const numbers = () => Readable.from([1, 2, 3, 4]);
  const bytes = (...parts) => Readable.from(parts.map((part) => Buffer.from(part)), { objectMode: false });
  const into = (log, options) => new Writable({ ...options, write(chunk, _, done) { log.push(chunk); setTimeout(done); } });
  const upper = () => new Transform({ transform: (chunk, _, done) => done(null, String(chunk).toUpperCase()) });
  const failing = () => new Readable({ read() { this.destroy(new RangeError("broken")); } });
  const web = (...chunks) => new ReadableStream({ start(c) { chunks.forEach((chunk) => c.enqueue(chunk)); c.close(); } });
  const all = async (source) => { const items = []; for await (const item of source) items.push(item); return items; };
  const pause = () => new Promise((resolve) => setTimeout(resolve, 5));`;

matchesNode(
  "node:stream",
  [
    "[stream, Readable, Writable, Duplex, Transform, PassThrough].map((Class) => Class.name)",
    "[stream.promises.pipeline === pipeline, new PassThrough() instanceof Writable, new Readable() instanceof stream]",
    "numbers().map(async (n) => n * 2, { concurrency: 2 }).filter((n) => n > 2).toArray()",
    "numbers().drop(1).take(2).flatMap((n) => [n, n]).toArray()",
    "Promise.all([numbers().reduce((a, b) => a + b), numbers().some((n) => n > 3), numbers().every((n) => n > 3), numbers().find((n) => n > 1)])",
    "numbers().map(1)",
    "numbers().take(-1)",
    "Readable.from([]).reduce((a) => a).catch((error) => [error.name, error.code, error.message])",
    "numbers().toArray({ signal: AbortSignal.abort() })",
    "Readable.from(1)",
    "Readable.from([null]).toArray()",
    "bytes('a', 'b').compose(upper()).toArray().then((parts) => parts.join(''))",
    "consumers.text(stream.compose(upper(), async function* (source) { for await (const part of source) yield part + '!'; }).end('a'))",
    "bytes([0xe2, 0x82], [0xac]).setEncoding('utf8').toArray()",
    "consumers.text(Duplex.from(new Blob(['blob'])))",
    "new Writable().write('a')",
    "into([]).write(null)",
    "into([]).write(1)",
    "into([]).write('a', 'nope')",
    "new Readable({ highWaterMark: -1 })",
    "pipeline(numbers())",
    "pipeline(numbers(), async (source) => (await all(source)).length)",
    "finished(new PassThrough().destroy())",
    "finished(failing().resume())",
    "finished(1)",
    ...["text", "json", "buffer", "arrayBuffer"].flatMap((name) => [
      `consumers.${name}(bytes('"', [0xc3], [0xa9, 0x22]))`,
      `consumers.${name}(web("[1", "]"))`,
      `consumers.${name}(failing())`,
    ]),
    "consumers.blob(bytes('a', 'b')).then((blob) => blob.text())",
    "all(Readable.toWeb(numbers()))",
    "all(Readable.toWeb(bytes('ab')))",
    "all(Readable.toWeb(failing()))",
    "Readable.toWeb({})",
    "Readable.fromWeb(web(1, 2), { objectMode: true }).toArray()",
    "Readable.fromWeb(web(Uint8Array.of(97)), { encoding: 'hex' }).toArray()",
    "Readable.fromWeb(new ReadableStream({ pull(c) { c.error(new RangeError()); } })).toArray()",
    "Readable.fromWeb({})",
    "Writable.fromWeb({})",
    "Writable.toWeb({})",
    "Duplex.fromWeb({})",
    "consumers.text(Duplex.fromWeb(new TransformStream()).end('through'))",
    "consumers.text(web('a', 'b').pipeThrough(Duplex.toWeb(upper())))",
    "finished(new ReadableStream({ pull(c) { c.error(new RangeError()); } }))",
    "all(stream.addAbortSignal(AbortSignal.timeout(1), new ReadableStream({ pull: pause })))",
    ...[
      "await pipeline(bytes('a'), upper(), into(log))",
      "await pipeline(web('a'), new TransformStream(), into(log))",
      "await pipeline(numbers(), new WritableStream({ write: (n) => void log.push(n) }))",
      "const sink = into(log); log.push(await pipeline(failing(), sink).catch((error) => error), sink.destroyed)",
      "const c = new AbortController(); setTimeout(() => c.abort('why')); await pipeline(new PassThrough(), into(log), { signal: c.signal }).catch((error) => log.push(error, error.cause))",
      "const s = new PassThrough(); for (const name of ['data', 'end', 'finish', 'close']) s.on(name, () => log.push(name)); await finished(s.end('a'))",
      "const s = into([], { highWaterMark: 2 }); log.push(s.write('a'), s.write('b'), s.writableNeedDrain); await finished(s.end())",
      "const s = into([]).end(); s.on('error', (error) => log.push(error, Object.keys(error))).write('late'); await pause()",
      "await finished(into(log).end(new Uint16Array([1, 2])))",
      "const [a, b] = stream.duplexPair(); a.end('ping'); b.end('pong'); log.push(...(await Promise.all([a, b].map((side) => new Promise((resolve) => side.on('data', resolve))))))",
      "const s = into(log); await s[Symbol.asyncDispose](); log.push(s.destroyed)",
      "const s = numbers(); await s[Symbol.asyncDispose](); log.push(s.destroyed)",
      "const s = numbers(), reader = Readable.toWeb(s).getReader(); await reader.read(); await reader.cancel(); await pause(); log.push(s.destroyed)",
      "Readable.fromWeb(new ReadableStream({ cancel: (why) => void log.push(why) })).on('error', () => {}).destroy(new TypeError()); await pause()",
      "const s = into(log, { highWaterMark: 1 }); await web('a', 'b').pipeTo(Writable.toWeb(s)); log.push(s.writableFinished)",
      "await web('a').pipeTo(Writable.toWeb(new Writable({ write: (_, __, done) => done(new RangeError()) })))",
      "await pipeline(bytes('a'), Writable.fromWeb(new WritableStream({ write: (chunk) => void log.push(chunk), close: () => void log.push('closed') })))",
      "await pipeline(bytes('a'), Writable.fromWeb(new WritableStream({ write() { throw new RangeError(); } })))",
      "const s = web(1); log.push(stream.isDisturbed(s), stream.isReadable(s)); await Promise.all([finished(s), all(s)]); log.push(stream.isDisturbed(s), stream.isReadable(s), stream.isErrored(s))",
    ].map(scene),
  ],
  { prelude },
);

matchesNode("node:stream", [
  `new Promise((resolve) => new stream.PassThrough().end("a", (...args) => resolve(args)))`,
  `new Promise((resolve) => new stream.PassThrough().write("a", (...args) => resolve(args)))`,
  `new Promise((resolve) => new stream.Writable({ objectMode: true, write: (_, encoding) => resolve(encoding) }).write({}))`,
  `new stream.Readable({ defaultEncoding: "nonsense" })`,
  `new stream.Writable({ defaultEncoding: "nonsense" })`,
]);
