// Assembles small WebAssembly modules. The function uses nothing outside itself, so guests get it as text.

/** Each part is hex, or a list of entries in hex. A function is `[type, body]`, and is exported as f0, f1, … */
function assemble({ types = ["600000"], functions = [], start, exports = [], ...parts }) {
  const byte = (value) => value.toString(16).padStart(2, "0");
  const number = (value) => (value < 128 ? byte(value) : byte((value & 127) | 128) + number(value >>> 7));
  const sized = (hex) => number(hex.length / 2) + hex;
  const name = (text) => sized(Buffer.from(text).toString("hex"));
  const list = (id, entries = []) =>
    entries.length ? byte(id) + sized(number(entries.length) + entries.join("")) : "";
  const imports = Object.entries(parts.imports ?? {});
  const first = imports.filter(([, type]) => type.startsWith("00")).length;
  const named = [
    ...functions.map((_, at) => [`f${at}`, `00${number(first + at)}`]),
    ...Object.entries(exports),
  ];
  const sections = [
    list(1, types),
    list(
      2,
      imports.map(([key, type]) => name("env") + name(key) + type),
    ),
    list(
      3,
      functions.map(([type]) => number(type)),
    ),
    list(4, parts.tables),
    list(5, parts.memories),
    list(
      7,
      named.map(([key, what]) => name(key) + what),
    ),
    start === undefined ? "" : `08${sized(number(start))}`,
    list(
      10,
      functions.map(([, body]) => sized(`${body.replaceAll(" ", "")}0b`)),
    ),
  ];
  return Buffer.from(`0061736d01000000${sections.join("")}`, "hex");
}

/** Guest source that defines `assemble`, `instanceOf` and the parts of some modules. */
const WASM = `${assemble}
  const instanceOf = (parts, env) => new WebAssembly.Instance(new WebAssembly.Module(assemble(parts)), { env });
  const types = ["600000", "60017f017f"];
  // f0 grows the memory, f1 loads from it, and f2 fills so many bytes of it.
  const functions = [[1, "00 2000 4000"], [1, "00 2000 280200"], [1, "00 4100 4101 2000 fc0b00 4100"]];
  const GROWER = { types, functions, memories: ["0001"], exports: { memory: "0200" } };
  const BORROWER = { types, functions, imports: { memory: "020001" } };
  const TABLE_GROWER = { types, functions: [[1, "00 d070 2000 fc0f00"]], tables: ["700001"], exports: { table: "0100" } };
  const LOOP = { functions: [[0, "00 0340 0c00 0b"]] };`;

module.exports = { WASM };
