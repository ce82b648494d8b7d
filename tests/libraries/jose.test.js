// Tokens pass both ways between jose in a guest, on our crypto.subtle, and jose in Node.
const { inGuest, inNode, openWithLibrary } = require("../support/libraries.js");

async function sign(jose, alg) {
  const secret = alg.startsWith("HS") && (await jose.generateSecret(alg, { extractable: true }));
  const { privateKey, publicKey } = secret
    ? { privateKey: secret, publicKey: secret }
    : await jose.generateKeyPair(alg);
  const token = new jose.SignJWT({ city: "Tromsø" }).setProtectedHeader({ alg }).setExpirationTime("1h");
  return { alg, token: await token.sign(privateKey), jwk: await jose.exportJWK(publicKey) };
}

async function verify(jose, { alg, token, jwk }) {
  const key = await jose.importJWK(jwk, alg);
  const forged = token.replace(/\..*\./, `.${jose.base64url.encode('{"city":"Oslo"}')}.`);
  const refusal = await jose.jwtVerify(forged, key).catch((error) => error.code);
  return [(await jose.jwtVerify(token, key)).payload.city, refusal];
}

test.each(["HS256", "RS256", "PS384", "ES256", "ES512", "EdDSA"])(
  "jose signs and verifies with %s",
  async (alg) => {
    const workspace = openWithLibrary("jose");
    const expected = ["Tromsø", "ERR_JWS_SIGNATURE_VERIFICATION_FAILED"];
    expect(inNode("jose", verify, await inGuest(workspace, "jose", sign, alg))).toEqual(expected);
    expect(await inGuest(workspace, "jose", verify, inNode("jose", sign, alg))).toEqual(expected);
  },
);

async function encrypt(jose, header) {
  const { privateKey, publicKey } = await jose.generateKeyPair(header.alg, { extractable: true });
  const token = await new jose.EncryptJWT({ city: "Tromsø" }).setProtectedHeader(header).encrypt(publicKey);
  return { alg: header.alg, token, pem: await jose.exportPKCS8(privateKey) };
}

async function decrypt(jose, { alg, token, pem }) {
  return (await jose.jwtDecrypt(token, await jose.importPKCS8(pem, alg))).payload;
}

test.each([
  { alg: "RSA-OAEP-256", enc: "A256GCM" },
  { alg: "ECDH-ES+A128KW", enc: "A128CBC-HS256" },
])("jose encrypts and decrypts with $alg and $enc", async (header) => {
  const workspace = openWithLibrary("jose");
  const expected = { city: "Tromsø" };
  expect(inNode("jose", decrypt, await inGuest(workspace, "jose", encrypt, header))).toEqual(expected);
  expect(await inGuest(workspace, "jose", decrypt, inNode("jose", encrypt, header))).toEqual(expected);
});
