const crypto = require("node:crypto");
const { matchesNode } = require("../support/differential.js");
const { evaluate } = require("../support/guest.js");
const { KEY_RECIPES, privatePems } = require("../support/keys.js");

const pems = privatePems();
const prelude = `
  const pem = ${JSON.stringify(pems)}, peer = ${JSON.stringify(privatePems())};
  const { createPrivateKey: priv, createPublicKey: pub, sign, verify, constants } = crypto;
  const data = Buffer.from("message");
  const both = (key, type) => ["pem", "der"].map((format) => {
    const encoded = key.export({ type, format });
    return [encoded, (key.type === "public" ? pub : priv)({ key: encoded, type, format }).equals(key)];
  });
  const ecdh = (curve, seed) => { const side = crypto.createECDH(curve); side.setPrivateKey(Buffer.alloc(20, seed)); return side; };
  const locked = (type) => priv(pem.p256).export({ type, format: "pem", cipher: "aes-128-cbc", passphrase: "open" });
`;

matchesNode(
  "node:crypto",
  [
    ...Object.keys(pems).flatMap((name) => [
      `[priv(pem.${name}), pub(pem.${name})].map((key) => [key.type, key.asymmetricKeyType, { ...key.asymmetricKeyDetails }, key.export({ format: "jwk" })])`,
      ...["pkcs8", "pkcs1", "sec1", "spki"].flatMap((type) => [
        `both(priv(pem.${name}), "${type}")`,
        `both(pub(pem.${name}), "${type}")`,
      ]),
      `[priv, pub].map((make) => make({ key: priv(pem.${name}).export({ format: "jwk" }), format: "jwk" }).equals(make(pem.${name})))`,
      `priv(pem.${name}).equals(priv(peer.${name}))`,
    ]),
    ...["p256", "p384", "p521", "x25519", "ed25519"].map(
      (name) => `crypto.diffieHellman({ privateKey: priv(pem.${name}), publicKey: pub(peer.${name}) })`,
    ),
    "crypto.diffieHellman({ privateKey: priv(pem.p256), publicKey: pub(pem.x25519) })",
    ...["prime256v1", "secp384r1", "secp521r1"].flatMap((curve) => [
      `["compressed", "uncompressed", "hybrid"].map((form) => [ecdh("${curve}", 1).getPublicKey("hex", form), ecdh("${curve}", 2).computeSecret(ecdh("${curve}", 1).getPublicKey(null, form))])`,
      `[ecdh("${curve}", 1).getPrivateKey(), crypto.createECDH("${curve}").generateKeys().length]`,
    ]),
    `crypto.ECDH.convertKey(ecdh("prime256v1", 1).getPublicKey(), "prime256v1", null, "base64", "compressed")`,
    `ecdh("prime256v1", 1).computeSecret(Buffer.alloc(65, 4))`,
    `ecdh("prime256v1", 0)`,
    `crypto.createECDH("nope")`,
    `crypto.createECDH("prime256v1").getPublicKey()`,
    ...["null", `"md5"`, `"sha1"`, `"RSA-SHA512"`, `"sha3-256"`, `"nope"`].map(
      (hash) => `sign(${hash}, data, pem.rsa)`,
    ),
    `sign("sha256", data, { key: pem.rsa, padding: constants.RSA_PKCS1_PSS_PADDING, saltLength: 0 })`,
    `sign("sha256", data, { key: pem.rsa, padding: constants.RSA_PKCS1_PSS_PADDING, saltLength: 300 })`,
    "sign(null, data, pem.ed25519)",
    "sign(null, data, pem.x25519)",
    `sign("sha256", data, pem.ed25519)`,
    "sign(null, data, pub(pem.rsa))",
    "sign(null, data)",
    `sign(null, data, { key: pem.p256, dsaEncoding: "nope" })`,
    `["rsa", "p256", "ed25519"].flatMap((name) => [0, 64, 256].map((length) => verify(null, data, pem[name], Buffer.alloc(length, 255))))`,
    "new Promise((resolve) => sign(null, data, pem.ed25519, (_, signature) => verify(null, data, pem.ed25519, signature, (...args) => resolve(args))))",
    `crypto.createSign("sha256").update("mes").update("sage").sign(pem.rsa, "base64")`,
    `((signer) => { signer.write("mes"); signer.end("sage"); return signer.sign(pem.rsa); })(crypto.createSign("sha256"))`,
    `crypto.createVerify("sha256").update(data).verify(pem.p384, sign("sha256", data, pem.p384).toString("hex"), "hex")`,
    `((signer) => [signer.sign(pem.rsa), signer.sign(pem.rsa)])(crypto.createSign("sha1"))`,
    `crypto.createSign("sha256").sign(pem.ed25519)`,
    `crypto.createSign("nope")`,
    "[crypto.privateEncrypt(pem.rsa, data), crypto.publicDecrypt(pem.rsa, crypto.privateEncrypt(pem.rsa, data))]",
    "crypto.publicEncrypt({ key: pem.rsa, padding: constants.RSA_NO_PADDING }, Buffer.alloc(256, 1))",
    "crypto.privateDecrypt({ key: pem.rsa, padding: constants.RSA_NO_PADDING }, Buffer.alloc(256, 1))",
    "crypto.publicEncrypt(pem.rsa, Buffer.alloc(215))",
    "crypto.privateDecrypt(pem.rsa, Buffer.alloc(256, 1))",
    `crypto.publicEncrypt({ key: pem.rsa, oaepHash: "nope" }, data)`,
    "crypto.publicEncrypt(pem.p256, data)",
    ...[
      `"nope"`,
      "5",
      "pub(pem.rsa)",
      `pub(pem.rsa).export({ type: "spki", format: "pem" })`,
      `{ key: pem.rsa, format: "nope" }`,
      `{ key: data, format: "der" }`,
    ].map((key) => `priv(${key})`),
    // Node 26 has one code for every bad JWK.
    `failsAsOneOf(["ERR_INVALID_ARG_VALUE", "ERR_CRYPTO_INVALID_JWK"], () => priv({ key: { kty: "oct" }, format: "jwk" }))`,
    `failsAsOneOf(["ERR_INVALID_ARG_TYPE", "ERR_CRYPTO_INVALID_JWK"], () => priv({ key: { kty: "RSA" }, format: "jwk" }))`,
    `pub({ key: { kty: "EC", crv: "P-256", x: "AQ", y: "AQ" }, format: "jwk" })`,
    "pub(pub(pem.rsa))",
    ...["pkcs8", "sec1"].flatMap((type) => [
      `priv({ key: locked("${type}"), passphrase: "open" }).equals(priv(pem.p256))`,
      `messageOf(() => priv({ key: locked("${type}"), passphrase: "shut" })).then(Boolean)`,
    ]),
    `priv(pem.rsa).export({ type: "pkcs8", format: "pem", cipher: "aes-128-cbc" })`,
    "priv(pem.rsa).export()",
    `((key) => [key.type, key.symmetricKeySize, key.export(), key.export({ format: "jwk" }), String(key), key instanceof crypto.KeyObject])(crypto.createSecretKey("abc"))`,
    "structuredClone(priv(pem.p256)).equals(priv(pem.p256))",
    `[["aes", 192], ["hmac", 100]].map(([type, length]) => crypto.generateKeySync(type, { length }).symmetricKeySize)`,
    `crypto.generateKeySync("aes", { length: 100 })`,
    ...[
      `"nope"`,
      `"rsa"`,
      `"rsa", {}`,
      `"ec", { namedCurve: "nope" }`,
      `"ed25519", { publicKeyEncoding: { type: "pkcs1", format: "pem" } }`,
    ].map((args) => `crypto.generateKeyPairSync(${args})`),
    `crypto.generateKeyPairSync("rsa", { modulusLength: 1025, publicExponent: 3 }).publicKey.asymmetricKeyDetails`,
    `new Promise((resolve) => crypto.generateKeyPair("ed25519", (error, ...keys) => resolve([error, keys.map((key) => key.type)])))`,
  ],
  { prelude },
);

/** The guest's `crypto`, as far as one call goes. Buffers cross as hex. */
async function inGuest(method, ...args) {
  const source = args.map((arg) =>
    Buffer.isBuffer(arg) ? `Buffer.from("${arg.toString("hex")}", "hex")` : JSON.stringify(arg),
  );
  const value = await evaluate(
    `const result = crypto.${method}(${source}); return Buffer.isBuffer(result) ? { hex: result.toString("hex") } : result;`,
    `import crypto from "node:crypto";`,
  );
  return value.hex === undefined ? value : Buffer.from(value.hex, "hex");
}

describe("a guest and the host's Node understand each other", () => {
  const data = Buffer.from("message");
  const pss = crypto.constants.RSA_PKCS1_PSS_PADDING;

  test.each([
    ["rsa", "sha256", { padding: pss }],
    ["rsa", "sha512", { padding: pss, saltLength: -1 }],
    ["rsa", "sha1", { padding: pss, saltLength: 7 }],
    ["p256", "sha256", {}],
    ["p256", "sha512", { dsaEncoding: "ieee-p1363" }],
    ["p384", "sha384", {}],
    ["p521", "sha1", {}],
    ["p521", "sha512", { dsaEncoding: "ieee-p1363" }],
    ["ed25519", null, {}],
  ])("signatures: %s, %s, %j", async (name, hash, options) => {
    const key = { key: pems[name], ...options };
    expect(crypto.verify(hash, data, key, await inGuest("sign", hash, data, key))).toBe(true);
    const signature = crypto.sign(hash, data, key);
    expect(await inGuest("verify", hash, data, key, signature)).toBe(true);
    expect(await inGuest("verify", hash, Buffer.from("massage"), key, signature)).toBe(false);
  });

  test.each([{}, { oaepHash: "sha256", oaepLabel: "label" }])("RSA-OAEP: %j", async (options) => {
    const key = { key: pems.rsa, ...options };
    expect(crypto.privateDecrypt(key, await inGuest("publicEncrypt", key, data))).toEqual(data);
    expect(await inGuest("privateDecrypt", key, crypto.publicEncrypt(key, data))).toEqual(data);
  });

  test("RSA encryption with PKCS#1 v1.5", async () => {
    const key = { key: pems.rsa, padding: crypto.constants.RSA_PKCS1_PADDING };
    expect(await inGuest("privateDecrypt", key, crypto.publicEncrypt(key, data))).toEqual(data);
    // Node 20 refuses to remove this padding.
    const block = crypto.privateDecrypt(
      { ...key, padding: crypto.constants.RSA_NO_PADDING },
      await inGuest("publicEncrypt", key, data),
    );
    expect(block.toString("latin1")).toMatch(/^\0.[^\0]{246}\0message$/);
  });

  test.each(Object.entries(KEY_RECIPES))("a new %s key, under a passphrase", async (_, [type, options]) => {
    const { publicKey, privateKey } = await inGuest("generateKeyPairSync", type, {
      ...options,
      publicKeyEncoding: { type: "spki", format: "pem" },
      privateKeyEncoding: { type: "pkcs8", format: "pem", cipher: "aes-256-cbc", passphrase: "open" },
    });
    const key = crypto.createPrivateKey({ key: privateKey, passphrase: "open" });
    expect(crypto.createPublicKey(key).export({ type: "spki", format: "pem" })).toBe(publicKey);
    if (type !== "x25519")
      expect(crypto.verify(null, data, publicKey, crypto.sign(null, data, key))).toBe(true);
  });

  test.each(["pkcs8", "pkcs1"])("the host's %s key, under a passphrase", async (type) => {
    const key = crypto
      .createPrivateKey(pems.rsa)
      .export({ type, format: "pem", cipher: "aes-192-cbc", passphrase: "open" });
    expect(await inGuest("sign", "sha256", data, { key, passphrase: "open" })).toEqual(
      crypto.sign("sha256", data, pems.rsa),
    );
    await expect(inGuest("sign", "sha256", data, key)).rejects.toThrow("Passphrase required");
  });

  test("the key in a certificate", async () => {
    const certificates = require("node:tls").rootCertificates.slice(0, 25);
    const keys = await evaluate(
      `return ${JSON.stringify(certificates)}.map((pem) => createPublicKey(pem).export({ format: "jwk" }));`,
      `import { createPublicKey } from "node:crypto";`,
    );
    expect(keys).toEqual(certificates.map((pem) => crypto.createPublicKey(pem).export({ format: "jwk" })));
  });
});
