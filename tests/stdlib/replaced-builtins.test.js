// workcell's own guest code must not depend on built-ins that a guest can replace.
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
};

test.each(Object.entries(WORK))("%s works as before once every built-in is replaced", async (_, work) => {
  const workspace = open({ modules: { "ws:host": { echo: ([value]) => value } } });
  const outcome = async (prelude) => {
    const { value, stdout, error } = await run(
      workspace,
      main(`const NativePromise = Promise; ${prelude} ${work}`),
    );
    return { value, stdout, error };
  };
  const untouched = await outcome("");
  expect(untouched.error).toBeUndefined();
  expect(await outcome(REPLACE_EVERYTHING)).toEqual(untouched);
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
