const { createPrivateKey } = require("node:crypto");
const { matchesNode } = require("../support/differential.js");
const { evaluate } = require("../support/guest.js");
const { privatePems } = require("../support/keys.js");

const jwks = () =>
  JSON.stringify(
    Object.fromEntries(
      Object.entries(privatePems()).map(([name, pem]) => [
        name,
        createPrivateKey(pem).export({ format: "jwk" }),
      ]),
    ),
  );

const prelude = `
  import { KeyObject } from "node:crypto";
  const { subtle } = crypto, jwk = ${jwks()}, peer = ${jwks()};
  const bytes = (length, seed = 1) => Uint8Array.from({ length }, (_, index) => index * 31 + seed);
  const show = (key) => [key.type, key.extractable, key.algorithm, [...key.usages].sort()];
  const secret = (algorithm, usages, length = 16) => subtle.importKey("raw", bytes(length), algorithm, !/KDF/.test(algorithm), usages);
  const open = ({ d, p, q, dp, dq, qi, ...rest }) => rest;
  const load = (key, algorithm, ...usages) => subtle.importKey("jwk", key, algorithm, true, usages);
  const hmac = { name: "HMAC", hash: "SHA-256" };
  async function roundTrip(algorithm, length = 50) {
    const key = await secret(algorithm.name, ["encrypt", "decrypt"]);
    const sealed = await subtle.encrypt(algorithm, key, bytes(length));
    return [sealed, await subtle.decrypt(algorithm, key, sealed)];
  }
  async function reimport(format, key) {
    // Node's majors disagree on the error for a format that does not suit the key.
    const isLacking = format === "spki" ? key.type !== "public" : format === "raw" && /^RSA/.test(key.algorithm.name);
    if (isLacking) return failsAsOneOf(["InvalidAccessError", "NotSupportedError"], () => subtle.exportKey(format, key));
    const exported = await subtle.exportKey(format, key);
    const copy = await subtle.importKey(format, exported, key.algorithm, true, key.usages);
    // Only newer versions of Node give an Ed25519 key an "alg".
    if (key.algorithm.name === "Ed25519") delete exported.alg;
    return [exported, show(copy)];
  }
`;

const PAIRS = [
  ["rsa", `{ name: "RSASSA-PKCS1-v1_5", hash: "SHA-384" }`, "sign", "verify"],
  ["rsa", `{ name: "RSA-PSS", hash: "SHA-256", saltLength: 20 }`, "sign", "verify"],
  ["rsa", `{ name: "RSA-OAEP", hash: "SHA-1" }`, "decrypt", "encrypt"],
  ["p256", `{ name: "ECDSA", namedCurve: "P-256", hash: "SHA-256" }`, "sign", "verify"],
  ["p521", `{ name: "ECDSA", namedCurve: "P-521", hash: "SHA-512" }`, "sign", "verify"],
  ["p384", `{ name: "ECDH", namedCurve: "P-384" }`, "deriveBits"],
  ["ed25519", `{ name: "Ed25519" }`, "sign", "verify"],
  ["x25519", `{ name: "X25519" }`, "deriveBits"],
];

function pairExpressions([name, algorithm, privateUsage, publicUsage]) {
  const ours = `await load(jwk.${name}, ${algorithm}, "${privateUsage}")`;
  const publicOf = (owner) =>
    `await load(open(${owner}.${name}), ${algorithm}${publicUsage ? `, "${publicUsage}"` : ""})`;
  const uses = {
    sign: [1, 2].map(
      (seed) =>
        `subtle.verify(${algorithm}, ${publicOf("jwk")}, await subtle.sign(${algorithm}, ${ours}, bytes(9)), bytes(9, ${seed}))`,
    ),
    decrypt: [
      `subtle.decrypt(${algorithm}, ${ours}, await subtle.encrypt(${algorithm}, ${publicOf("jwk")}, bytes(9)))`,
    ],
    deriveBits: [null, 128, 800].map(
      (bits) => `subtle.deriveBits({ ...${algorithm}, public: ${publicOf("peer")} }, ${ours}, ${bits})`,
    ),
  };
  const size = "modulusLength: 1024, publicExponent: new Uint8Array([1, 0, 1])";
  return [
    ...uses[privateUsage],
    ...["jwk", "pkcs8", "spki"].map((format) => `reimport("${format}", ${ours})`),
    ...["jwk", "spki", "raw"].map((format) => `reimport("${format}", ${publicOf("jwk")})`),
    `Object.values(await subtle.generateKey({ ...${algorithm}, ${size} }, false, ["${privateUsage}"])).map(show).sort()`,
    `load(open(jwk.${name}), ${algorithm}, "${privateUsage}")`,
    `load(jwk.${name}, ${algorithm})`,
    `subtle.importKey("spki", bytes(40), ${algorithm}, true, [])`,
  ];
}

matchesNode(
  null,
  [
    "[crypto, subtle, await secret(hmac, ['sign'])].map(String)",
    "[crypto instanceof Crypto, subtle instanceof SubtleCrypto, (await secret(hmac, ['sign'])) instanceof CryptoKey]",
    ...["Crypto", "SubtleCrypto", "CryptoKey"].map((name) => `new ${name}()`),
    "crypto.getRandomValues(new BigInt64Array(8)).every(Boolean)",
    ...["new Float32Array(1)", "new DataView(new ArrayBuffer(1))", ""].map(
      (array) => `crypto.getRandomValues(${array})`,
    ),
    // Node 26 checks the argument's type first.
    `failsAsOneOf(["TypeMismatchError", "TypeError"], () => crypto.getRandomValues([]))`,
    "(() => { try { crypto.getRandomValues(new Uint8Array(65537)); } catch (error) { return error.name; } })()",
    "(0, crypto.randomUUID)()",
    `(0, subtle.digest)("SHA-1", bytes(1))`,
    ...[`"sha-1"`, `"SHA-256"`, `{ name: "SHA-384" }`, `"SHA-512"`, `"MD5"`, "{}"].map(
      (name) => `subtle.digest(${name}, bytes(9).buffer)`,
    ),
    `subtle.digest("SHA-1", "text")`,
    `subtle.digest("SHA-1")`,
    ...[
      `"AES-CBC", iv: bytes(16)`,
      `"AES-CBC", iv: bytes(15)`,
      `"AES-CBC"`,
      `"AES-GCM", iv: bytes(12)`,
      `"AES-GCM", iv: bytes(20), additionalData: bytes(3), tagLength: 96`,
      `"AES-GCM", iv: bytes(12), tagLength: 8`,
      ...[0, 1, 2, 9, 64, 128].map(
        (length) => `"AES-CTR", counter: new Uint8Array(16).fill(255), length: ${length}`,
      ),
    ].map((algorithm) => `roundTrip({ name: ${algorithm} })`),
    ...["CBC", "GCM"].flatMap((mode) =>
      [3, 32].map(
        (length) =>
          `subtle.decrypt({ name: "AES-${mode}", iv: bytes(16) }, await secret("AES-${mode}", ["decrypt"]), bytes(${length}))`,
      ),
    ),
    `subtle.encrypt({ name: "AES-CBC", iv: bytes(16) }, await secret("AES-CBC", ["decrypt"]), bytes(1))`,
    `subtle.encrypt({ name: "AES-CBC", iv: bytes(16) }, await secret("AES-GCM", ["encrypt"]), bytes(1))`,
    `subtle.sign("HMAC", {}, bytes(1))`,
    `subtle.sign("HMAC", await secret(hmac, ["sign"]), bytes(9))`,
    `subtle.verify("HMAC", await secret(hmac, ["verify"]), bytes(3), bytes(9))`,
    ...[`"AES-GCM", ["encrypt"]`, `"AES-KW", ["wrapKey"], 32`, `hmac, ["sign"]`].flatMap((args) =>
      ["raw", "jwk", "spki"].map((format) => `reimport("${format}", await secret(${args}))`),
    ),
    ...[
      `"AES-GCM", []`,
      `"AES-GCM", ["sign"]`,
      `"AES-GCM", ["nope"]`,
      `"AES-GCM", ["encrypt"], 5`,
      `"HMAC", ["sign"]`,
      `hmac, ["sign"], 0`,
      `"nope", []`,
    ].map((args) => `secret(${args})`),
    ...[`alg: "HS512"`, "ext: false", `key_ops: ["verify"]`, `use: "enc"`, `kty: "RSA"`].map(
      (field) => `load({ kty: "oct", k: "AAAA", ${field} }, hmac, "sign")`,
    ),
    `subtle.importKey("raw", bytes(3), "PBKDF2", true, ["deriveBits"])`,
    ...["hmac", `{ name: "HMAC", hash: "SHA-512", length: 64 }`].map(
      (algorithm) => `show(await subtle.generateKey(${algorithm}, true, ["sign"]))`,
    ),
    ...[192, 100].map(
      (length) =>
        `show(await subtle.generateKey({ name: "AES-CTR", length: ${length} }, false, ["encrypt"]))`,
    ),
    `subtle.generateKey({ name: "ECDSA", namedCurve: "P-1" }, true, ["sign"])`,
    ...["PBKDF2", "HKDF"].flatMap((name) => {
      const start = `{ name: "${name}", hash: "SHA-256", salt: bytes(4), info: bytes(2), iterations: 5 }, await secret("${name}", ["deriveBits", "deriveKey"])`;
      return [
        ...[264, 7, null].map((bits) => `subtle.deriveBits(${start}, ${bits})`),
        `subtle.exportKey("jwk", await subtle.deriveKey(${start}, hmac, true, ["sign"]))`,
      ];
    }),
    `subtle.wrapKey("raw", await secret(hmac, ["sign"], 24), await secret("AES-KW", ["wrapKey"]), "AES-KW")`,
    `subtle.unwrapKey("raw", bytes(24), await secret("AES-KW", ["unwrapKey"]), "AES-KW", hmac, true, ["sign"])`,
    ...["AES-KW", "AES-GCM"].map(
      (name) =>
        `(async (wrapper, how) => subtle.exportKey("raw", await subtle.unwrapKey("jwk", await subtle.wrapKey("jwk", await secret(hmac, ["sign"]), wrapper, how), wrapper, how, hmac, true, ["sign"])))(await secret("${name}", ["wrapKey", "unwrapKey"]), { name: "${name}", iv: bytes(12) })`,
    ),
    `KeyObject.from(await secret(hmac, ["sign"])).export()`,
    `show(structuredClone(await secret(hmac, ["sign"])))`,
    `load(jwk.p256, { name: "ECDSA", namedCurve: "P-384" }, "sign")`,
    ...PAIRS.flatMap(pairExpressions),
  ],
  { prelude },
);

test("changing what a key shows does not change what it may do", async () => {
  const body = `const key = await crypto.subtle.generateKey({ name: "HMAC", hash: "SHA-1" }, false, ["verify"]);
    key.usages.push("sign");
    return crypto.subtle.sign("HMAC", key, new Uint8Array(1)).catch((error) => error.name);`;
  expect(await evaluate(body)).toBe("InvalidAccessError");
});
