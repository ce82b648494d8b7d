const { matchesNode, runGuest } = require("../support/differential.js");

const ENCODINGS = ["utf8", "UTF-16LE", "latin1", "ascii", "hex", "base64", "base64url"];
const TEXTS = [
  "",
  "plain",
  "héllo €😀",
  "a\ud800b",
  "YW Jj\nZA==YQ",
  "-_+/9",
  "c0ffee1",
  "12zz34",
  "é€".repeat(99),
];

const prelude = `
  const attempt = (act) => { try { return act(); } catch (error) { return [error.name, error.code]; } };
  const counting = (length) => Buffer.from(Array.from({ length }, (_, index) => index * 37 + 200));
  const texts = ${JSON.stringify(TEXTS)};
  const positions = [undefined, null, 0, 1, 2.5, 4, -1, -3, -99, 99, NaN, Infinity, "2"];
  const pairs = (act) => positions.map((a) => positions.map((b) => attempt(() => act(a, b))));`;

const integers = ["Int", "UInt"].flatMap((sign) =>
  ["8", "16LE", "16BE", "32LE", "32BE"].map((size) => sign + size),
);
const variable = ["IntLE", "IntBE", "UIntLE", "UintBE"];
const big = ["BigInt64LE", "BigInt64BE", "BigUInt64LE", "BigUint64BE"];
const floats = ["FloatLE", "FloatBE", "DoubleLE", "DoubleBE"];

matchesNode(
  "node:buffer",
  [
    ...ENCODINGS.flatMap((encoding) => [
      `texts.map((text) => Buffer.from(text, "${encoding}"))`,
      `texts.map((text) => Buffer.byteLength(text, "${encoding}"))`,
      `[0, 1, 2, 3, 7, 300].map((length) => counting(length).toString("${encoding}"))`,
      `["aé€😀", "c0ffee00"].flatMap((text) => [0, 1, 2, 5, 9].map((room) => {
        const b = Buffer.alloc(12); return [b.write(text, 1, room, "${encoding}"), b]; }))`,
      `Buffer.alloc(11, "61e9", "${encoding}")`,
    ]),
    ...[...integers, ...floats, ...big].flatMap((type) => [
      `positions.map((offset) => attempt(() => counting(10).read${type}(offset)))`,
      `[0, -1, 1.9, -1.9, 127, 128, 256, -32769, 2 ** 31, 2 ** 32, NaN, "7", 5n, -5n, 2n ** 63n].map((value) =>
        attempt(() => { const b = Buffer.alloc(9); return [b.write${type}(value, 1), b]; }))`,
      `Buffer.alloc(0).read${type}()`,
    ]),
    ...variable.flatMap((type) => [
      `[0, 1, 2, 3, 5, 6, 7, 1.5, undefined].map((size) => attempt(() => counting(8).read${type}(1, size)))`,
      `[1, 3, 5, 6].flatMap((size) => [1, -2, 2 ** 23, -(2 ** 39), 2 ** 47 - 3].map((value) =>
        attempt(() => { const b = Buffer.alloc(7); return [b.write${type}(value, 1, size), b]; })))`,
    ]),
    ...["indexOf", "lastIndexOf", "includes"].flatMap((method) => [
      `["ab", "b", "", "é", "zz", 98, 354, Buffer.from("ca")].map((needle) =>
        positions.map((from) => Buffer.from("abcabéab").${method}(needle, from)))`,
      `Buffer.from("abcab").${method}("6162", "hex")`,
      `["b", "\\u6200"].map((needle) => Buffer.from("abab", "utf16le").${method}(needle, "utf16le"))`,
      `Buffer.from("a").${method}({})`,
    ]),
    "pairs((a, b) => counting(5).subarray(a, b))",
    "pairs((a, b) => counting(5).toString('hex', a, b))",
    "pairs((a, b) => Buffer.alloc(5).fill('xy', a, b))",
    "pairs((a, b) => Buffer.alloc(5).write('xyz', a, b))",
    "pairs((a, b) => counting(5).compare(counting(4), a, b))",
    "pairs((a, b) => counting(5).compare(counting(4), 1, 3, a, b))",
    "pairs((a, b) => Buffer.from(counting(5).buffer.slice(0, 5), a === 2.5 ? 2 : a, b).length)",
    "[[], [2], [0, 2], [1, 1, 3], [9], [-1], [0, 9], [0, 0, 99], ['1', 1.5]].map((args) => attempt(() => { const b = Buffer.alloc(4); return [counting(5).copy(b, ...args), b]; }))",
    "(() => { const b = counting(6); b.copy(b, 2); b.slice(0, 1)[0] = 1; return b; })()",
    "[[1, 256, -1, '3'], new Uint16Array([1, 258]), { length: 2, 0: 7 }, { type: 'Buffer', data: [1] }, new String('a'), { [Symbol.toPrimitive]: () => 'b' }, new DataView(new ArrayBuffer(2)), new SharedArrayBuffer(2), 5, null, undefined, {}].map((value) => attempt(() => Buffer.from(value)))",
    "[-1, '1', NaN, 1.5, undefined, 2 ** 53].map((size) => attempt(() => Buffer.alloc(size)))",
    "[257, true, '', 'é', Buffer.from([1, 2]), Buffer.alloc(0), null].map((value) => attempt(() => Buffer.alloc(3, value)))",
    "Buffer.alloc(2, 'zz', 'hex')",
    "[undefined, 0, 2, 9, -1].map((length) => attempt(() => Buffer.concat([counting(2), new Uint8Array([1])], length)))",
    "messageOf(() => Buffer.concat([counting(1), 'a']))",
    "messageOf(() => Buffer.from(1))",
    "messageOf(() => Buffer.from('a', 'nope'))",
    "messageOf(() => Buffer.alloc(4).readUInt32BE(1))",
    "messageOf(() => Buffer.alloc(8).writeInt16BE(40000))",
    "messageOf(() => Buffer.alloc(8).writeBigInt64BE(2n ** 63n))",
    "Buffer.copyBytesFrom(new Uint16Array([1, 2, 3]), 1, 1)",
    "[Buffer.of(1, 2), new Buffer(2), Buffer('a'), Buffer.allocUnsafe(3).length, Buffer.allocUnsafeSlow(1).length]",
    "[Buffer === buffer.Buffer, Buffer.isBuffer(counting(1).map((x) => x)), Buffer.isBuffer(new Uint8Array()), counting(1).constructor === Buffer]",
    "['utf8', 'UCS-2', 'binary', '', 'toString', undefined].map(Buffer.isEncoding)",
    "[counting(3), counting(1), Buffer.from('a')].sort(Buffer.compare)",
    "[counting(2).equals(counting(2)), counting(2).equals(counting(3)), attempt(() => counting(2).equals('a'))]",
    "[counting(8).swap16(), counting(8).swap32(), counting(8).swap64(), attempt(() => counting(3).swap16())]",
    "[JSON.stringify(counting(2)), counting(60).inspect(), Buffer.alloc(0).inspect(), String(Buffer.from('a'))]",
    "[counting(3).hexSlice(1), counting(3).latin1Slice(0, 2), Buffer.alloc(4).utf8Write('é', 1)]",
    "Object.keys(Buffer).filter((name) => name !== 'stringLength').sort()",
    "Object.keys(Buffer.prototype).sort()",
    "[[0xc3, 0xa9], [0xc3], [65], [0xed, 0xa0, 0x80]].map((b) => [buffer.isUtf8(Buffer.from(b)), buffer.isAscii(Buffer.from(b)), Buffer.from(b).toString()])",
    "buffer.isUtf8('a')",
    "['ascii', 'latin1', 'utf16le', 'utf8', 'hex'].map((to) => attempt(() => buffer.transcode(Buffer.from('aé€'), 'utf8', to)))",
    "['latin1', 'utf16le'].map((from) => buffer.transcode(Buffer.from('aé', from), from, 'utf8'))",
    "['', 'aGk', 'aGk=', ' a G\\nk= ', 'aGk==', 'a', '*', '/w==', 'YR', 'é', null].map((text) => attempt(() => atob(text)))",
    "['', 'ÿ\\0a', '€', 12].map((text) => attempt(() => btoa(text)))",
  ],
  { prelude },
);

test("isLatin1 and stringLength, which Node 26 adds", async () => {
  const { value } = await runGuest(`import { isLatin1 } from "node:buffer";
    const lengths = ["utf8", "utf16le", "hex", "base64", "base64url"].map((as) => Buffer.stringLength(Buffer.from("a😀"), as));
    export default [isLatin1("é"), isLatin1("€"), lengths];`);
  expect(value).toEqual([true, false, [3, 2, 10, 8, 7]]);
});

test("the global Buffer comes with the Node modules", async () => {
  const source = "export default [typeof Buffer, typeof TextDecoder];";
  expect((await runGuest(source, { compatibilityFlags: [] })).value).toEqual(["undefined", "function"]);
});

test("a conversion that would pass the memory limit fails, and the run goes on", async () => {
  const source = `export default () => {
    try { Buffer.alloc(24 << 20).toString("hex"); } catch (error) { return [error.code, Buffer.from("a").toString("hex")]; }
  };`;
  expect((await runGuest(source, { maxMemoryMb: 64 })).value).toEqual(["ERR_MEMORY_LIMIT", "61"]);
});
