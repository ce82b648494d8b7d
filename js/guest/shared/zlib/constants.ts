/** Numbers the names in a list from `first`, by `step`. A dash stands for a number with no name. */
function numbered(prefix: string, first: number, step: number, names: string): Record<string, number> {
  const pairs = names.split(/\s+/).map((name, index) => [prefix + name, first + index * step] as const);
  return Object.fromEntries(pairs.filter(([name]) => !name.endsWith("-")));
}

const RESULTS = {
  ...numbered("Z_", 0, 1, "OK STREAM_END NEED_DICT"),
  ...numbered("Z_", -1, -1, "ERRNO STREAM_ERROR DATA_ERROR MEM_ERROR BUF_ERROR VERSION_ERROR"),
};

/** From name to number, and back. */
export const codes = Object.freeze({
  ...RESULTS,
  ...Object.fromEntries(Object.entries(RESULTS).map(([name, code]) => [code, name])),
});

export const constants: Readonly<Record<string, number>> = Object.freeze({
  __proto__: null as never,
  ...numbered("Z_", 0, 1, "NO_FLUSH PARTIAL_FLUSH SYNC_FLUSH FULL_FLUSH FINISH BLOCK"),
  ...RESULTS,
  ...numbered("Z_", -1, 1, "DEFAULT_COMPRESSION NO_COMPRESSION BEST_SPEED"),
  Z_BEST_COMPRESSION: 9,
  ...numbered("Z_", 0, 1, "DEFAULT_STRATEGY FILTERED HUFFMAN_ONLY RLE FIXED"),
  ZLIB_VERNUM: 0x1310,
  ...numbered(
    "",
    1,
    1,
    "DEFLATE INFLATE GZIP GUNZIP DEFLATERAW INFLATERAW UNZIP BROTLI_DECODE BROTLI_ENCODE",
  ),
  Z_MIN_WINDOWBITS: 8,
  Z_MAX_WINDOWBITS: 15,
  Z_DEFAULT_WINDOWBITS: 15,
  Z_MIN_CHUNK: 64,
  Z_MAX_CHUNK: Number.POSITIVE_INFINITY,
  Z_DEFAULT_CHUNK: 16384,
  Z_MIN_MEMLEVEL: 1,
  Z_MAX_MEMLEVEL: 9,
  Z_DEFAULT_MEMLEVEL: 8,
  Z_MIN_LEVEL: -1,
  Z_MAX_LEVEL: 9,
  Z_DEFAULT_LEVEL: -1,
  ...numbered("BROTLI_OPERATION_", 0, 1, "PROCESS FLUSH FINISH EMIT_METADATA"),
  ...numbered(
    "BROTLI_PARAM_",
    0,
    1,
    "MODE QUALITY LGWIN LGBLOCK DISABLE_LITERAL_CONTEXT_MODELING SIZE_HINT LARGE_WINDOW NPOSTFIX NDIRECT",
  ),
  ...numbered("BROTLI_MODE_", 0, 1, "GENERIC TEXT FONT"),
  BROTLI_DEFAULT_MODE: 0,
  BROTLI_MIN_QUALITY: 0,
  BROTLI_MAX_QUALITY: 11,
  BROTLI_DEFAULT_QUALITY: 11,
  BROTLI_MIN_WINDOW_BITS: 10,
  BROTLI_MAX_WINDOW_BITS: 24,
  BROTLI_LARGE_MAX_WINDOW_BITS: 30,
  BROTLI_DEFAULT_WINDOW: 22,
  BROTLI_MIN_INPUT_BLOCK_BITS: 16,
  BROTLI_MAX_INPUT_BLOCK_BITS: 24,
  ...numbered("BROTLI_DECODER_RESULT_", 0, 1, "ERROR SUCCESS NEEDS_MORE_INPUT NEEDS_MORE_OUTPUT"),
  ...numbered("BROTLI_DECODER_PARAM_", 0, 1, "DISABLE_RING_BUFFER_REALLOCATION LARGE_WINDOW"),
  ...numbered("BROTLI_DECODER_", 0, 1, "NO_ERROR SUCCESS NEEDS_MORE_INPUT NEEDS_MORE_OUTPUT"),
  ...numbered(
    "BROTLI_DECODER_ERROR_FORMAT_",
    -1,
    -1,
    `EXUBERANT_NIBBLE RESERVED EXUBERANT_META_NIBBLE SIMPLE_HUFFMAN_ALPHABET SIMPLE_HUFFMAN_SAME CL_SPACE
     HUFFMAN_SPACE CONTEXT_MAP_REPEAT BLOCK_LENGTH_1 BLOCK_LENGTH_2 TRANSFORM DICTIONARY WINDOW_BITS
     PADDING_1 PADDING_2 DISTANCE`,
  ),
  ...numbered(
    "BROTLI_DECODER_ERROR_",
    -19,
    -1,
    `DICTIONARY_NOT_SET INVALID_ARGUMENTS ALLOC_CONTEXT_MODES ALLOC_TREE_GROUPS - - ALLOC_CONTEXT_MAP
     ALLOC_RING_BUFFER_1 ALLOC_RING_BUFFER_2 - - ALLOC_BLOCK_TYPE_TREES UNREACHABLE`,
  ),
});
