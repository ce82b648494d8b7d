import { define, defineProperty, load, op } from "../core/index.js";
import { bytesOf } from "../shared/bytes.js";
import { encodeUtf8 } from "../shared/utf8.js";
import { errors, validateFunction, validateUint32 } from "../shared/validate.js";
import { Codec } from "../shared/zlib/codec.js";
import { codes, constants } from "../shared/zlib/constants.js";
import { MODES, type Mode, type Options, type Settings, settingsOf } from "../shared/zlib/options.js";
import { convertAll } from "./zlib/convert-all.js";

type Engine = import("./zlib/stream.js").ZlibBase;
type StreamClass = (options?: Options) => Engine;
type Result = Uint8Array | { buffer: Uint8Array; engine: Engine };
type Done = (error: unknown, result?: Result) => void;

const ZSTD =
  "ZstdCompress ZstdDecompress createZstdCompress createZstdDecompress zstdCompress zstdCompressSync zstdDecompress zstdDecompressSync";
const ZIP =
  "ZipBuffer ZipEntry ZipFile createZipArchive createZipArchiveSync getMaxZipContentSize setMaxZipContentSize zipFiles";

/** It is joined to its base when first called, so that importing this module does not load the streams. */
function streamClass(mode: Mode): StreamClass {
  function Class(this: unknown, options?: Options): Engine {
    const { ZlibBase } = load<typeof import("./zlib/stream.js")>("node/zlib/stream");
    Object.setPrototypeOf(Class, ZlibBase);
    Object.setPrototypeOf(Class.prototype, ZlibBase.prototype);
    return new ZlibBase(this instanceof Class ? this : Object.create(Class.prototype), mode, options);
  }
  return defineProperty(Class, "name", { value: mode });
}

function inputOf(data: unknown): Uint8Array {
  const bytes = typeof data === "string" ? encodeUtf8(data) : bytesOf(data);
  if (bytes) return bytes;
  throw errors().invalidArgType(
    "buffer",
    ["string", "Buffer", "TypedArray", "DataView", "ArrayBuffer"],
    data,
  );
}

function convertOnce(settings: Settings, input: Uint8Array): [output: Uint8Array, bytesRead: number] {
  const codec = new Codec(settings);
  try {
    return convertAll(codec, input, settings.finishFlush, settings.maxOutputLength);
  } finally {
    codec.close();
  }
}

/** The class for a mode, its factory, and its synchronous and callback functions. */
function exportsFor(mode: Mode): Record<string, unknown> {
  const Class = streamClass(mode);
  const name = mode.charAt(0).toLowerCase() + mode.slice(1);

  /** Checks the arguments now, and gives the work that is left. */
  function prepare(data: unknown, options?: Options): () => Result {
    const [settings, input] = [settingsOf(mode, options), inputOf(data)];
    return () => {
      const [buffer, bytesWritten] = convertOnce(settings, input);
      return options?.info
        ? { buffer, engine: Object.assign(Class(options).destroy(), { bytesWritten }) }
        : buffer;
    };
  }

  return {
    [mode]: Class,
    [`create${mode}`]: (options?: Options) => Class(options),
    [`${name}Sync`]: (data: unknown, options?: Options) => prepare(data, options)(),
    [name](data: unknown, options?: Options | Done, callback?: Done): void {
      const done = typeof options === "function" ? options : callback;
      const work = prepare(data, typeof options === "function" ? undefined : options);
      validateFunction(done, "callback");
      load<typeof import("../web/timers.js")>("web/timers").reportSoon(() => {
        let result: Result;
        try {
          result = work();
        } catch (error) {
          return done(error);
        }
        return done(null, result);
      });
    },
  };
}

function crc32(data: string | ArrayBufferView, value = 0): number {
  if (typeof data !== "string" && !ArrayBuffer.isView(data)) {
    throw errors().invalidArgType("data", ["Buffer", "TypedArray", "DataView", "string"], data);
  }
  validateUint32(value, "value");
  return op("zlib.crc32", value, data);
}

const zlib: Record<string, unknown> = Object.assign({ crc32, constants, codes }, ...MODES.map(exportsFor));

for (const name of `${ZSTD} ${ZIP} crc32c`.split(" ")) {
  zlib[name] = function refuse(): never {
    throw errors().notSupported(`zlib.${name}`);
  };
}

// Old programs read zlib's constants from the module itself.
for (const name in constants) if (!name.startsWith("BROTLI")) define(zlib, name, constants[name], false);

export default zlib;
