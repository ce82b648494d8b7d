/** Whether `value` is a `Uint8Array` or a `Buffer`, of any realm. */
export function isBytes(value: unknown): value is Uint8Array {
  return ArrayBuffer.isView(value) && (value as Uint8Array)[Symbol.toStringTag] === "Uint8Array";
}

/** Bytes as they are, or a string as UTF-8 in an array of this realm. */
export function toBytes(content: string | Uint8Array): Uint8Array {
  return typeof content === "string" ? new Uint8Array(new TextEncoder().encode(content).buffer) : content;
}

export function concatBytes(chunks: readonly Uint8Array[], length: number): Uint8Array {
  const joined = new Uint8Array(length);
  let offset = 0;
  for (const chunk of chunks) {
    joined.set(chunk, offset);
    offset += chunk.length;
  }
  return joined;
}

/** As much of the start of `text` as fits in `maxBytes` of UTF-8, cut between characters. */
export function startWithin(text: string, maxBytes: number): string {
  if (Buffer.byteLength(text) <= maxBytes) return text;
  return text.slice(0, new TextEncoder().encodeInto(text, new Uint8Array(maxBytes)).read);
}

/** A run's value for a reader of JSON: each byte array in it becomes an array of numbers. */
export function withoutBytes<Value>(value: Value): Value {
  if (typeof value !== "object" || value === null) return value;
  if (isBytes(value)) return Array.from(value) as Value;
  if (Array.isArray(value)) return value.map(withoutBytes) as Value;
  if ("toJSON" in value && typeof value.toJSON === "function") return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, withoutBytes(item)])) as Value;
}

/** The same memory, with no copy. */
export function asBuffer({ buffer, byteOffset, length }: Uint8Array): Buffer {
  return Buffer.from(buffer, byteOffset, length);
}
