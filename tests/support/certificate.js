// Just enough X.509 to make an authority and a server's certificate with `node:crypto`.
const { generateKeyPairSync, sign } = require("node:crypto");

const hex = (text) => Buffer.from(text, "hex");

function der(tag, ...parts) {
  const content = Buffer.concat(parts.map((part) => Buffer.from(part)));
  const size = content.length;
  const length = size < 128 ? [size] : size < 256 ? [0x81, size] : [0x82, size >> 8, size & 0xff];
  return Buffer.concat([Buffer.from([tag, ...length]), content]);
}

const sequence = (...parts) => der(0x30, ...parts);
const oid = (text) => der(0x06, hex(text));
const commonName = (name) => sequence(der(0x31, sequence(oid("550403"), der(0x0c, name))));

const ECDSA_WITH = { sha256: "2a8648ce3d040302", sha384: "2a8648ce3d040303", sha512: "2a8648ce3d040304" };
const IS_AUTHORITY = sequence(oid("551d13"), der(0x04, sequence(hex("0101ff"))));
const NAMES_LOOPBACK = sequence(oid("551d11"), der(0x04, sequence(der(0x87, [127, 0, 0, 1]))));

function issue(name, extension, { namedCurve = "P-256", hash = "sha256" }, issuer) {
  const algorithm = sequence(oid(ECDSA_WITH[hash]));
  const { publicKey, privateKey } = generateKeyPairSync("ec", { namedCurve });
  const signed = sequence(
    der(0xa0, hex("020102")),
    hex("020101"),
    algorithm,
    commonName(issuer?.name ?? name),
    sequence(der(0x17, "200101000000Z"), der(0x18, "29990101000000Z")),
    commonName(name),
    publicKey.export({ type: "spki", format: "der" }),
    der(0xa3, sequence(extension)),
  );
  const signature = sign(hash, signed, issuer?.key ?? privateKey);
  const lines = sequence(signed, algorithm, der(0x03, [0], signature))
    .toString("base64")
    .match(/.{1,64}/g);
  const cert = ["-----BEGIN CERTIFICATE-----", ...lines, "-----END CERTIFICATE-----\n"].join("\n");
  return { name, cert, key: privateKey.export({ type: "pkcs8", format: "pem" }) };
}

/** PEM text: a certificate for 127.0.0.1, its key, and the authority that signed it. */
function loopbackCertificate(options = {}) {
  const authority = issue(options.authorityName ?? "Test authority", IS_AUTHORITY, options);
  const { cert, key } = issue("Test server", NAMES_LOOPBACK, options, authority);
  return { cert, key, authority: authority.cert };
}

module.exports = { loopbackCertificate };
