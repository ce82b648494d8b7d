// Arguments, results and errors as bytes: JSON, with what JSON lacks marked, and then the byte arrays.

import { isBytes } from "../base/bytes.js";

const MARK = "\0";

export function encode(value: unknown): Buffer {
  const arrays: Uint8Array[] = [];
  const marked = (part: unknown): unknown => {
    if (part === undefined) return [MARK];
    if (isBytes(part)) return [MARK, "bytes", arrays.push(part) && part.length];
    if (Array.isArray(part)) return [null, ...part.map(marked)];
    if (typeof part !== "object" || part === null) return part;
    const fields = Object.fromEntries(Object.entries(part).map(([name, field]) => [name, marked(field)]));
    return part instanceof Error
      ? [MARK, "error", { ...fields, name: part.name, message: part.message }]
      : fields;
  };
  const text = Buffer.from(JSON.stringify(marked(value)));
  const header = Buffer.alloc(4);
  header.writeUInt32BE(text.length);
  return Buffer.concat([header, text, ...arrays]);
}

export function decode(bytes: Buffer): unknown {
  let end = 4 + bytes.readUInt32BE();
  return JSON.parse(bytes.toString("utf8", 4, end), (_, part) => {
    if (!Array.isArray(part)) return part;
    const [mark, kind, detail] = part;
    if (mark !== MARK) return Array.from(part.slice(1));
    if (kind === "error") return Object.assign(new Error(), detail);
    if (kind !== "bytes") return undefined;
    end += detail;
    return new Uint8Array(bytes.subarray(end - detail, end));
  });
}
