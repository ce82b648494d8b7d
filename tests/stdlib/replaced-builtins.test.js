// workcell's own guest code must not depend on built-ins that a guest can replace, add to or freeze.
const { main, open, run } = require("../support/guest.js");
const { direct, guest, serve } = require("../support/servers.js");

const REPLACE_EVERYTHING = `{
  const { ownKeys, getOwnPropertyDescriptor, getPrototypeOf } = Reflect;
  const classes = [Object, Array, String, Number, Promise, Date, Map, Set, WeakMap, RegExp, Function, ArrayBuffer, DataView];
  const iterators = [[], "", new Map(), new Set()].map((iterable) => getPrototypeOf(iterable[Symbol.iterator]()));
  const owners = [...classes, ...classes.map((Class) => Class.prototype), ...iterators, Error.prototype];
  owners.push(JSON, Math, Reflect, getPrototypeOf(Uint8Array.prototype));
  const isMethod = (owner, key) => {
    const { writable, value } = getOwnPropertyDescriptor(owner, key);
    return writable && typeof value === "function" && key !== "constructor" && key !== "prototype";
  };
  const slots = owners.flatMap((owner) => ownKeys(owner).filter((key) => isMethod(owner, key)).map((key) => ({ owner, key })));
  for (let i = 0; i < slots.length; i++) {
    slots[i].owner[slots[i].key] = () => { throw new Error("a replaced " + (slots[i].key.description ?? slots[i].key) + " was used"); };
  }
  globalThis.Map = globalThis.Promise = globalThis.Uint8Array = globalThis.JSON = globalThis.Object = undefined;
}`;

const WORK = {
  console: `console.log("%s and %d", "a", 1, { list: [1, [2]], when: null }); console.table([{ a: 1 }]);`,
  files: `await fs.writeFile("a", "é"); return [await fs.readFile("a", "utf8"), await fs.readdir("."), (await fs.stat("a")).isFile()];`,
  "a failed call": `try { await fs.readFile("missing"); } catch (error) { return [error.code, error.path]; }`,
  "a host function": `return await (await import("ws:host")).echo({ a: [1, "b"] });`,
  timers: `return await new NativePromise((resolve) => setTimeout(() => process.nextTick(resolve, 7), 1));`,
  Buffer: `return Buffer.concat([Buffer.from("6869", "hex"), Buffer.from("é")]).toString("base64");`,
  path: `return (await import("node:path")).join("/a", "..", "b.txt");`,
  "node:crypto": `const { createHmac, createCipheriv, generateKeyPairSync, sign } = await import("node:crypto");
    const { privateKey } = generateKeyPairSync("ed25519", { privateKeyEncoding: { type: "pkcs8", format: "pem" } });
    const key = createHmac("SHA256", "k").update("a").digest();
    return [createCipheriv("aes-256-ecb", key, null).final("hex"), sign(null, key, privateKey).length];`,
  "crypto.subtle": `const key = await crypto.subtle.generateKey({ name: "HMAC", hash: "SHA-1" }, true, ["sign"]);
    return [(await crypto.subtle.exportKey("jwk", key)).alg, crypto.randomUUID().length];`,
  TextDecoder: `return new TextDecoder().decode(new TextEncoder().encode("añ😀"));`,
  assert: `const { default: assert } = await import("node:assert/strict");
    assert.deepEqual({ a: [map] }, { a: [structuredClone(map)] });
    assert.throws(() => assert.fail("no"), /no/);
    try { assert.deepEqual({ a: [1, 2] }, { a: [1, 3] }); } catch (error) { return [error.name, error.code, error.message]; }`,
  async_hooks: `const storage = new (await import("node:async_hooks")).AsyncLocalStorage();
    return await storage.run(7, async () => { await fs.readdir("."); return storage.getStore(); });`,
  diagnostics_channel: `const { subscribe, tracingChannel } = await import("node:diagnostics_channel");
    subscribe("tracing:a:end", ({ result }) => console.log(result));
    return tracingChannel("a").traceSync(() => 7, {});`,
  events: `const { EventEmitter, on, once } = await import("node:events");
    const emitter = new EventEmitter().once("a", console.log), first = once(emitter, "a"), all = on(emitter, "a");
    emitter.emit("a", 1, 2);
    return [await first, (await all.next()).value, emitter.eventNames()];`,
  "node:buffer": `const { Buffer, isUtf8 } = await import("node:buffer");
    const bytes = Buffer.alloc(8, "ab"); bytes.writeUInt16BE(258, 2); console.log(bytes);
    return [bytes.indexOf("ab", 1), bytes.slice(1, 3).toJSON(), isUtf8(bytes)];`,
  "path/win32": `return (await import("node:path/win32")).parse("C:/a/b.txt");`,
  querystring: `const { parse, stringify } = await import("node:querystring"); return stringify(parse("a=1&a=%C3%A9&b=+"));`,
  stream: `const { Readable, Transform } = await import("node:stream");
    const loud = new Transform({ transform: (chunk, _, done) => done(null, chunk.toString() + "!") });
    await (await import("node:stream/promises")).pipeline(Readable.from(["a", "b"]), loud, process.stdout);
    return await Readable.from([1, 2]).map((n) => n * 2).toArray();`,
  "stream/consumers": `const { Readable } = await import("node:stream");
    return await (await import("node:stream/consumers")).json(Readable.toWeb(Readable.from(["[1,", "2]"])));`,
  string_decoder: `const decoder = new (await import("node:string_decoder")).StringDecoder();
    return [decoder.write(Buffer.from([0xc3])), decoder.end(Buffer.from([0xa9]))];`,
  "timers/promises": `return await (await import("node:timers/promises")).setTimeout(1, 7);`,
  url: `const { fileURLToPath, format, parse } = await import("node:url");
    return [fileURLToPath("file:///a%20b"), format(parse("http://example.com/a?b=1#c", true))];`,
  util: `const util = await import("node:util");
    const { values } = util.parseArgs({ args: ["-n", "1"], options: { n: { type: "string", short: "n" } } });
    return [values.n, util.inspect(map), new util.MIMEType("a/b; c=d").toString(),
      await util.promisify((done) => done(null, 7))(), (await import("node:util/types")).isDate(new Date())];`,
  zlib: `const zlib = await import("node:zlib");
    const packed = await new NativePromise((resolve) => zlib.gzip("é", (_, bytes) => resolve(bytes)));
    return [zlib.gunzipSync(packed).toString(), zlib.brotliDecompressSync(zlib.brotliCompressSync("a")).length];`,
  "an invalid argument": `try { Buffer.alloc("a"); } catch (error) { return [error.name, error.code, error.message]; }`,
  atob: `try { atob("*"); } catch (error) { return [atob(btoa("é")), error.name, error.code]; }`,
  AbortController: `const controller = new AbortController(), signal = AbortSignal.any([controller.signal]);
    signal.onabort = ({ type }) => console.log(type); controller.abort(); return signal.reason.name;`,
  EventTarget: `const target = new EventTarget(); target.addEventListener("a", ({ detail }) => console.log(detail), { once: true });
    return target.dispatchEvent(new CustomEvent("a", { detail: 7 }));`,
  Blob: `return await new File(["añ", new Blob(["b"])], "a.txt").slice(1).text();`,
  performance: `performance.mark("a"); return [performance.measure("b", "a").name, navigator.userAgent];`,
  process: `process.on("a", console.log).emit("a", process.argv); return [process.cwd(), process.hrtime().length];`,
  structuredClone: `console.log(structuredClone({ a: [map, new Date(0)], b: new RangeError("c").message }));`,
  URL: `const url = new URL("../é?b=2&a=1", "https://example.com/x/y"); url.searchParams.append("c", " ");
    url.searchParams.sort(); return [url.href, new URLSearchParams({ a: "1" }).toString()];`,
  "web streams": `const source = new ReadableStream({ start(controller) { controller.enqueue("é"); controller.close(); } });
    const packed = source.pipeThrough(new TextEncoderStream()).pipeThrough(new CompressionStream("gzip"));
    for await (const text of packed.pipeThrough(new DecompressionStream("gzip")).pipeThrough(new TextDecoderStream())) console.log(text);`,
  Worker: `await fs.writeFile("w.js", "onmessage = ({ data }) => { postMessage([data, process.env.A]); throw new RangeError('no'); };");
    const worker = new Worker("./w.js", { permissions: ["read"], env: { A: 1 } }), buffer = new ArrayBuffer(1);
    worker.postMessage([map, buffer, new SharedArrayBuffer(1)], [buffer]);
    worker.onmessage = ({ data }) => console.log(data);
    const event = await new NativePromise((resolve) => { worker.onerror = resolve; });
    return [event.error.name, event.message, event.lineno];`,
  MessageChannel: `const { port1, port2 } = new MessageChannel(), stream = new Blob(["a"]).stream();
    port1.postMessage({ stream }, [stream]);
    const { data } = await new NativePromise((resolve) => { port2.onmessage = resolve; });
    return await new Response(data.stream).text();`,
  BroadcastChannel: `const channel = new BroadcastChannel("a"); new BroadcastChannel("a").postMessage(map);
    console.log((await new NativePromise((resolve) => { channel.onmessage = resolve; })).data);`,
  FormData: `const body = new FormData(); body.append("a", new Blob(["é"]), "a.txt");
    return await (await new Request("https://example.com", { method: "POST", body }).formData()).get("a").text();`,
  Response: `const response = new Response("[1]", { headers: { a: "b" } });
    return [response.headers.get("A"), await response.clone().json(), await response.text()];`,
  fetch: `const response = await fetch("https://example.com/", { method: "POST", body: "é" });
    return [response.status, response.headers.get("content-type"), await response.text()];`,
};

const polluted = (key, value) => `Object.prototype.${key} = ${value};`;

const FREEZE_PROTOTYPES = `{
  const classes = [Object, Array, String, Number, Promise, Date, Map, Set, RegExp, Function, Error, TypeError, RangeError, Uint8Array];
  for (const Class of [...classes, Object.getPrototypeOf(Uint8Array)]) Object.freeze(Object.freeze(Class).prototype);
}`;

describe.each([
  ["every built-in is replaced", REPLACE_EVERYTHING],
  ["Object.prototype has get", polluted("get", "() => 'polluted'")],
  ["Object.prototype has value", polluted("value", "'polluted'")],
  ["Object.prototype has toJSON", polluted("toJSON", "() => 'polluted'")],
  ["the prototypes are frozen", FREEZE_PROTOTYPES],
  ["the global object is frozen", "Object.freeze(globalThis);"],
])("once %s", (_, sabotage) => {
  test.each(Object.entries(WORK))("%s works as before", async (_, work) => {
    const workspace = open({
      permissions: ["workers", "imports"],
      modules: { "ws:host": { echo: ([value]) => value } },
      globalOutbound: { fetch: async (request) => new Response(await request.text(), { status: 201 }) },
    });
    const outcome = async (prelude) => {
      const body = `const NativePromise = Promise, map = new Map([[1, { a: /b/ }]]); ${prelude} ${work}`;
      const { value, stdout, error } = await run(workspace, main(body));
      return { value, stdout, error };
    };
    const untouched = await outcome("");
    expect(untouched.error).toBeUndefined();
    expect(await outcome(sabotage)).toEqual(untouched);
  });
});

test("the guest's own code sees its replacements, also after ours has run", async () => {
  const body = `Array.prototype.join = () => "mine"; console.log({ a: [1, 2] }); return [1, 2].join();`;
  expect(await run(open(), main(body))).toMatchObject({ value: "mine", stdout: "{ a: [ 1, 2 ] }\n" });
});

test("fetch works once every built-in is replaced", async () => {
  const server = await serve();
  const body = `${REPLACE_EVERYTHING} const form = new FormData();
    form.append("a", "é");
    const echoed = await (await fetch(input, { method: "POST", body: form })).json();
    return [echoed.path, (await new Response(echoed.body, { headers: echoed.headers }).formData()).get("a")];`;
  expect(await guest(direct(server), body, `${server.url}?status=307&to=/next`)).toEqual(["/next", "é"]);
});
