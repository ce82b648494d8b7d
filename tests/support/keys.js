// Key pairs that the host's Node makes, for guests to import.
const { generateKeyPairSync } = require("node:crypto");

const KEY_RECIPES = {
  rsa: ["rsa", { modulusLength: 2048 }],
  p256: ["ec", { namedCurve: "P-256" }],
  p384: ["ec", { namedCurve: "secp384r1" }],
  p521: ["ec", { namedCurve: "P-521" }],
  ed25519: ["ed25519", {}],
  x25519: ["x25519", {}],
};

/** A new private key of each kind, as PKCS#8 in PEM. */
function privatePems() {
  const pemOf = (recipe) =>
    generateKeyPairSync(...recipe).privateKey.export({ type: "pkcs8", format: "pem" });
  return Object.fromEntries(Object.entries(KEY_RECIPES).map(([name, recipe]) => [name, pemOf(recipe)]));
}

module.exports = { KEY_RECIPES, privatePems };
