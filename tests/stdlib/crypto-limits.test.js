const { evaluate, main, open, returned, run } = require("../support/guest.js");

const IMPORT = `import crypto from "node:crypto";`;
const SMALL = { maxMemoryMb: 32 };

const refusalOf = (expression, options) =>
  evaluate(
    `try { ${expression}; } catch (error) { return error.name + ": " + error.message; }`,
    IMPORT,
    options,
  );

test.each([
  `crypto.pbkdf2Sync("p", "s", 2e9, 32, "sha256")`,
  `await new Promise((resolve) => crypto.pbkdf2("p", "s", 2e9, 32, "sha3-512", resolve))`,
  `await crypto.subtle.deriveBits({ name: "PBKDF2", hash: "SHA-1", salt: new Uint8Array(1), iterations: 4e9 },
     await crypto.subtle.importKey("raw", new Uint8Array(1), "PBKDF2", false, ["deriveBits"]), 8)`,
  `for (;;) crypto.generateKeyPairSync("rsa", { modulusLength: 8192 })`,
])("long work fails only its own run: %s", async (body) => {
  const workspace = open();
  const result = await run(workspace, main(body, IMPORT), { timeoutMs: 300 });
  expect(result.error.message).toMatch(/timed out/i);
  expect(await returned(workspace, main("return crypto.randomBytes(3).length", IMPORT))).toBe(3);
});

test.each([
  `crypto.scryptSync("p", "s", 8, { N: 2 ** 17, maxmem: 2 ** 30 })`,
  `crypto.pbkdf2Sync("p", "s", 1, 2 ** 30, "sha1")`,
  `crypto.createHash("shake128", { outputLength: 2 ** 30 }).digest()`,
  "crypto.randomBytes(2 ** 30)",
])("memory is counted before it is taken: %s", async (expression) => {
  expect(await refusalOf(expression, SMALL)).toMatch(/^RangeError: .*(memory|allocation)/i);
});

const rsaKey = (n, e) => `crypto.createPublicKey({ format: "jwk", key: { kty: "RSA",
  n: Buffer.alloc(${n}, 255).toString("base64url"), e: Buffer.alloc(${e}, 255).toString("base64url") } })`;

test.each([
  [`crypto.scryptSync("p", "s", 8, { N: 1024, p: 4096 })`, /N \* r \* p must not be above 1048576/],
  [`crypto.scryptSync("p", Buffer.alloc(1e6), 8, { N: 2, p: 1000 })`, /too long/],
  [`crypto.generateKeyPairSync("rsa", { modulusLength: 16384 })`, /512 to 8192 bits/],
  [`crypto.generateKeyPairSync("rsa", { modulusLength: 1024, publicExponent: 4 })`, /must be odd/],
  [rsaKey(1025, 3), /512 to 8192 bits/],
  [rsaKey(0, 3), /512 to 8192 bits/],
  [rsaKey(256, 200), /exponent/],
  [
    `crypto.createPrivateKey({ key: Buffer.alloc(1e5, 48), format: "der", type: "pkcs1" })`,
    /longer than 65536/,
  ],
  [
    `crypto.sign(null, Buffer.alloc(2 ** 26 + 1), crypto.generateKeyPairSync("ed25519").privateKey)`,
    /at most/,
  ],
  [`crypto.generateKeyPairSync("ed448")`, /ed448 is not supported/],
])("what costs too much is refused: %s", async (expression, message) => {
  expect(await refusalOf(expression, { maxMemoryMb: 512 })).toMatch(message);
});

test.each([
  [200_000, `crypto.createHash("sha256").update("a" + count).digest()`],
  [200_000, `crypto.createHmac("sha256", key).update(key)`],
  [50_000, `crypto.createCipheriv("aes-128-ctr", key, key).update(key)`],
])("%d objects in one synchronous loop fit in little memory: %s", async (total, expression) => {
  const body = `const key = Buffer.alloc(16); let count = 0; for (; count < ${total}; count++) ${expression}; return count;`;
  expect(await returned(open(SMALL), main(body, IMPORT), { timeoutMs: 25_000 })).toBe(total);
});

test("a damaged key is refused, or is still a key, wherever the damage is", async () => {
  const codes = await evaluate(
    `const codes = new Set();
     for (const recipe of [["rsa", { modulusLength: 512 }], ["ec", { namedCurve: "P-256" }], ["ed25519"]]) {
       const der = crypto.generateKeyPairSync(...recipe).privateKey.export({ type: "pkcs8", format: "der" });
       for (let index = 0; index < der.length; index++) {
         for (const key of [der.subarray(0, index), der.with(index, 0), der.with(index, der[index] ^ 0x81)]) {
           try { crypto.createPrivateKey({ key, type: "pkcs8", format: "der" }); } catch (error) { codes.add(error.code); }
         }
       }
     }
     return [...codes];`,
    IMPORT,
  );
  expect(codes).toContain("ERR_OSSL_UNSUPPORTED");
  expect(codes).not.toContain("ERR_INTERNAL");
});

test("long hashes that are dropped give their memory back", async () => {
  const body = `const long = crypto.createHash("md5").update(Buffer.alloc(20_000));
    let count = 0;
    for (; count < 100_000; count++) {
      long.copy();
      if (count % 500 === 0) await new Promise(setImmediate);
    }
    return count;`;
  expect(await returned(open(SMALL), main(body, IMPORT), { timeoutMs: 25_000 })).toBe(100_000);
});
