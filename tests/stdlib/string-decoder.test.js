const { matchesNode } = require("../support/differential.js");

const prelude = `
  const { StringDecoder } = string_decoder;
  const inPieces = (encoding, bytes, size) => {
    const decoder = new StringDecoder(encoding), parts = [];
    for (let at = 0; at < bytes.length; at += size) parts.push(decoder.write(bytes.subarray(at, at + size)));
    return [...parts, decoder.end()];
  };`;

matchesNode(
  "node:string_decoder",
  [
    ...["utf8", "latin1", "ascii", "hex", "base64", "base64url"].flatMap((encoding) =>
      [1, 2, 5].map((size) => `inPieces("${encoding}", Buffer.from("aé€😀z😀").subarray(0, -1), ${size})`),
    ),
    ...[1, 2, 3, 4].map(
      (size) => `inPieces("utf16le", Buffer.from("a😀é😀", "utf16le").subarray(0, -1), ${size}).join("")`,
    ),
    ...["e241", "f09f41", "80bf", "c3c3a9", "f8ff", "eda080", "e282"].map(
      (bytes) => `inPieces("utf8", Buffer.from("${bytes}", "hex"), 1)`,
    ),
    "[undefined, null, 'UTF-8', 'ucs2', 'binary'].map((name) => new StringDecoder(name).encoding)",
    "new StringDecoder('nope')",
    "new StringDecoder().write(1)",
    "new StringDecoder().end('text')",
    "new StringDecoder().write(new Uint16Array([0x6261]))",
    "(() => { const d = new StringDecoder(); d.write(Buffer.from([0xe2, 0x82])); return [d.lastNeed, d.lastTotal, d.lastChar]; })()",
    "(() => { const d = Object.create(StringDecoder.prototype); StringDecoder.call(d, 'hex'); return d.end(Buffer.from('a')); })()",
  ],
  { prelude },
);

// Each of the 128 ways to cut these eight bytes into chunks.
matchesNode("node:string_decoder", [
  `Array.from({ length: 128 }, (_, cuts) => {
    const decoder = new string_decoder.StringDecoder("utf16le"), bytes = Buffer.from("3dd83dd84ddc3dd8", "hex"), texts = [];
    for (let start = 0, end = 1; end <= 8; end++) {
      if (end < 8 && !(cuts & (1 << (end - 1)))) continue;
      texts.push(decoder.write(bytes.subarray(start, end)));
      start = end;
    }
    return [...texts, decoder.end()];
  })`,
]);
