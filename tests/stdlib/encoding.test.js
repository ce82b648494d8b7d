const { matchesNode, runGuest } = require("../support/differential.js");

matchesNode(
  null,
  [
    "[undefined, '', 'plain', 'a😀\\ud800', 12, 'é'.repeat(80)].map((text) => new TextEncoder().encode(text))",
    "[0, 1, 3, 6, 9, 10, 20].map((size) => { const b = new Uint8Array(size); return [new TextEncoder().encodeInto('aé€😀z', b), b]; })",
    "new TextEncoder().encodeInto('a', [])",
    "[new TextEncoder().encoding, String(new TextEncoder()), String(new TextDecoder())]",
    "['utf8', ' UTF-16 ', 'latin1', 'ascii', 'sjis', 'euc-kr', 'koi8-r', 'gb18030', 'big5'].map((label) => new TextDecoder(label).encoding)",
    "new TextDecoder('nope')",
    "new TextDecoder('replacement')",
    "new TextDecoder('utf-8', 1)",
    "new TextDecoder().decode('text')",
    "[undefined, hex('6162').buffer, new DataView(hex('616263').buffer, 1), new Uint16Array([0x6261])].map((input) => new TextDecoder().decode(input))",
    "[false, true].map((ignoreBOM) => new TextDecoder('utf-8', { ignoreBOM }).decode(hex('efbbbf41ff')))",
    "[false, true].map((ignoreBOM) => new TextDecoder('utf-16le', { ignoreBOM }).decode(hex('fffe4100')))",
    "new TextDecoder('utf-8').decode(hex('fffe4100'))",
    "new TextDecoder('utf-8', { fatal: true }).decode(hex('ff'))",
    "new TextDecoder('utf-16le', { fatal: true }).decode(hex('00d8'))",
    "byByte('utf-8', '61f09f9880e282')",
    "byByte('utf-16be', '0061d83dde00')",
    "byByte('shift_jis', '93fa967b')",
    "byByte('iso-2022-jp', '1b2442467c1b284261').join('')",
    "(() => { const d = new TextDecoder(); d.decode(hex('e2'), { stream: true }); return [d.decode(), d.decode(hex('efbbbf61'))]; })()",
    "new TextDecoder().decode(new TextEncoder().encode('a€'.repeat(200000))) === 'a€'.repeat(200000)",
  ],
  {
    prelude: `
      const hex = (text) => new Uint8Array(Buffer.from(text, "hex"));
      const byByte = (label, text) => {
        const decoder = new TextDecoder(label);
        return [...Array.from(hex(text), (byte) => decoder.decode(Uint8Array.of(byte), { stream: true })), decoder.decode()];
      };`,
  },
);

// Some releases of Node decode Windows-1252 as Latin-1, so these answers come from the standard.
test.each([
  ["windows-1252", [0x80, 0x93, 0xe9, 0x94], "€“é”"],
  ["shift_jis", [0x93, 0xfa, 0x96, 0x7b, 0xb1], "日本ｱ"],
  ["utf-16le", [0xff, 0xfe, 0x3d, 0xd8, 0x00, 0xde], "😀"],
  ["utf-16be", [0xfe, 0xff, 0x00, 0xe9], "é"],
  ["x-user-defined", [0x41, 0x80], "A\uf780"],
])("TextDecoder reads %s", async (label, bytes, text) => {
  const { value } = await runGuest(
    `export default new TextDecoder("${label}").decode(Uint8Array.of(${bytes}));`,
  );
  expect(value).toBe(text);
});
